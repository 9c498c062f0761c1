# For `plumb admission-controller`, and the same part of `plumb run`.
apiVersion: v1
kind: ServiceAccount
metadata: {name: vpa-admission-controller, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: plumb-webhook-registration}
rules:
  # Plumb creates it by a server-side apply, which RBAC can confine to a name.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [vpa-webhook-config]
    verbs: [get, watch, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: plumb-webhook-registration}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: plumb-webhook-registration}
subjects:
  - {kind: ServiceAccount, name: vpa-admission-controller, namespace: kube-system}
  - {kind: ServiceAccount, name: plumb, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: plumb-webhook-status, namespace: kube-system}
rules:
  # RBAC cannot narrow `create` to a name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [vpa-admission-controller]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: plumb-webhook-status, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: plumb-webhook-status}
subjects:
  - {kind: ServiceAccount, name: vpa-admission-controller, namespace: kube-system}
  - {kind: ServiceAccount, name: plumb, namespace: kube-system}
