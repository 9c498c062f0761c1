# For `plumb recommender`, and the same part of `plumb run`.
apiVersion: v1
kind: ServiceAccount
metadata: {name: vpa-recommender, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: plumb-recommender}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  - {apiGroups: [metrics.k8s.io], resources: [pods], verbs: [get, list]}
  # A kubelet records an event when it evicts a pod under memory pressure.
  - {apiGroups: [""], resources: [events], verbs: [watch, create, patch]}
  - {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers/status], verbs: [patch]}
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalercheckpoints]
    verbs: [get, list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: plumb-recommender}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: plumb-recommender}
subjects:
  - {kind: ServiceAccount, name: vpa-recommender, namespace: kube-system}
  - {kind: ServiceAccount, name: plumb, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: plumb-recommender-election, namespace: kube-system}
rules:
  # RBAC cannot narrow `create` to a name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [vpa-recommender, vpa-recommender-lease]
    verbs: [get, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: plumb-recommender-election, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: plumb-recommender-election}
subjects:
  - {kind: ServiceAccount, name: vpa-recommender, namespace: kube-system}
