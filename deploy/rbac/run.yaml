# For `plumb run`. The other files here bind this account to the permissions of all three roles.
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
  # For the certificates that Plumb generates. A server-side apply creates the Secret by name.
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
# The permissions that Plumb's safeguards need beyond upstream's. To enable the safeguards in a
# single role, bind its account too. Otherwise the role logs `feature_off` for each one.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: plumb-safeguards}
rules:
  - {apiGroups: [""], resources: [namespaces, nodes, resourcequotas], verbs: [list, watch]}
  # If this ConfigMap exists, the cluster autoscaler adds nodes on demand.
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
---
# For SizingPolicies. To use them with `plumb recommender --sizing-policies`, bind its account too.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: plumb-policies}
rules:
  - {apiGroups: [plumb.vpa], resources: [sizingpolicies], verbs: [list, watch]}
  - {apiGroups: [plumb.vpa], resources: [sizingpolicies/status], verbs: [patch]}
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers]
    verbs: [create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: plumb-policies}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: plumb-policies}
subjects:
  - {kind: ServiceAccount, name: plumb, namespace: kube-system}
