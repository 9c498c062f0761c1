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
  # For certificates of its own making. It creates by a server-side apply, which names the object.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [plumb-certificates]
    verbs: [get, watch, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: plumb-election, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: plumb-election}
subjects:
  - {kind: ServiceAccount, name: plumb, namespace: kube-system}
---
# What the safeguards need beyond upstream's rights. Bind it to the single roles' accounts as well
# if they should have them; without it, each says at the start what it does without.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: plumb-safeguards}
rules:
  - {apiGroups: [""], resources: [namespaces, nodes, resourcequotas], verbs: [list, watch]}
  # Its existence shows that nodes are added on demand.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-autoscaler-status]
    verbs: [list, watch]
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  # Only ever as a dry run, to prove that the API server reaches the webhook.
  - {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers], verbs: [create]}
  - {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers/status], verbs: [patch]}
  - {apiGroups: [metrics.k8s.io], resources: [pods], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: plumb-safeguards}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: plumb-safeguards}
subjects:
  - {kind: ServiceAccount, name: plumb, namespace: kube-system}
