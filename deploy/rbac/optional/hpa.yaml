# Lets the single roles size workloads that have a HorizontalPodAutoscaler. Upstream's roles may not
# read HPAs. `plumb run` has this permission already.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: plumb-hpa-reader}
rules:
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: plumb-hpa-reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: plumb-hpa-reader}
subjects:
  - {kind: ServiceAccount, name: vpa-recommender, namespace: kube-system}
  - {kind: ServiceAccount, name: vpa-updater, namespace: kube-system}
  - {kind: ServiceAccount, name: vpa-admission-controller, namespace: kube-system}
