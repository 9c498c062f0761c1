# For `plumb run`. The other files here bind this account to the rights of all three roles.
apiVersion: v1
kind: ServiceAccount
metadata: {name: plumb, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: plumb-election, namespace: kube-system}
rules:
  # RBAC cannot narrow `create` to a name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [plumb]
    verbs: [get, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: plumb-election, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: plumb-election}
subjects:
  - {kind: ServiceAccount, name: plumb, namespace: kube-system}
