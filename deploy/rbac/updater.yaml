# For `plumb updater`, and the same part of `plumb run`.
apiVersion: v1
kind: ServiceAccount
metadata: {name: vpa-updater, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: plumb-updater}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [""], resources: [pods/resize], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: plumb-updater}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: plumb-updater}
subjects:
  - {kind: ServiceAccount, name: vpa-updater, namespace: kube-system}
  - {kind: ServiceAccount, name: plumb, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: plumb-updater-election, namespace: kube-system}
rules:
  # RBAC cannot narrow `create` to a name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [vpa-updater]
    verbs: [get, watch, update]
  # The updater evicts pods only while the webhook renews this Lease.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [vpa-admission-controller]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: plumb-updater-election, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: plumb-updater-election}
subjects:
  - {kind: ServiceAccount, name: vpa-updater, namespace: kube-system}
