# Only with the feature gate CPUStartupBoost. To end a boost, the updater removes an annotation from
# the pod. RBAC cannot confine a patch to that, so this permission also allows changing any image.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: plumb-startup-boost}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: plumb-startup-boost}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: plumb-startup-boost}
subjects:
  - {kind: ServiceAccount, name: vpa-updater, namespace: kube-system}
  - {kind: ServiceAccount, name: plumb, namespace: kube-system}
