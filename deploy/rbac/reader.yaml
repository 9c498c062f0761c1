# What every role reads: VPAs, the workloads that they target, and LimitRanges.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: plumb-reader}
rules:
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [limitranges, replicationcontrollers]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [get, list, watch]
  - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [get, list, watch]}
  - {apiGroups: ["*"], resources: ["*/scale"], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: plumb-reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: plumb-reader}
subjects:
  - {kind: ServiceAccount, name: vpa-recommender, namespace: kube-system}
  - {kind: ServiceAccount, name: vpa-updater, namespace: kube-system}
  - {kind: ServiceAccount, name: vpa-admission-controller, namespace: kube-system}
  - {kind: ServiceAccount, name: plumb, namespace: kube-system}
