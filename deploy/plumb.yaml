# Made from the chart by `make manifest`. The CRDs are apart, so that deleting this keeps your VPAs.
apiVersion: v1
kind: Namespace
metadata:
  name: plumb
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: plumb
  namespace: "plumb"
  labels:
    app.kubernetes.io/instance: plumb
    app.kubernetes.io/name: plumb
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: plumb-workloads
  labels:
    app.kubernetes.io/instance: plumb
    app.kubernetes.io/name: plumb
rules:
  - {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [pods, replicationcontrollers], verbs: [get, list, watch]}
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [get, list, watch]
  - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [get, list, watch]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, watch]}
  - {apiGroups: [metrics.k8s.io], resources: [pods], verbs: [get, list]}
  # A kubelet records an event when it evicts a pod under memory pressure.
  - {apiGroups: [""], resources: [events], verbs: [watch]}
  - {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalercheckpoints], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [limitranges, resourcequotas], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: ["*"], resources: ["*/scale"], verbs: [get]}
  - {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalercheckpoints], verbs: [create, patch, delete]}
  - {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  # The VPAs of SizingPolicies. Plumb changes no other VPA.
  - {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers], verbs: [create, patch, delete]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [""], resources: [pods/resize], verbs: [patch]}
  # Only ever as a dry run, to prove that the API server reaches the webhook.
  - {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: plumb-cluster
  labels:
    app.kubernetes.io/instance: plumb
    app.kubernetes.io/name: plumb
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  - {apiGroups: [plumb.vpa], resources: [sizingpolicies], verbs: [list, watch]}
  - {apiGroups: [plumb.vpa], resources: [sizingpolicies/status], verbs: [patch]}
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  # If this ConfigMap exists in kube-system, the cluster autoscaler adds nodes on demand.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-autoscaler-status]
    verbs: [list, watch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [plumb]
    verbs: [get, watch, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: plumb-view
  labels:
    app.kubernetes.io/instance: plumb
    app.kubernetes.io/name: plumb
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers, verticalpodautoscalercheckpoints]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: plumb-workloads
  labels:
    app.kubernetes.io/instance: plumb
    app.kubernetes.io/name: plumb
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: plumb-workloads
subjects:
  - {kind: ServiceAccount, name: plumb, namespace: "plumb"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: plumb-cluster
  labels:
    app.kubernetes.io/instance: plumb
    app.kubernetes.io/name: plumb
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: plumb-cluster
subjects:
  - {kind: ServiceAccount, name: plumb, namespace: "plumb"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: plumb-own
  namespace: "plumb"
  labels:
    app.kubernetes.io/instance: plumb
    app.kubernetes.io/name: plumb
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [plumb, "vpa-admission-controller"]
    verbs: [get, watch, update]
  # Plumb creates it by a server-side apply, which RBAC can confine to a name.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [plumb-certificates]
    verbs: [get, watch, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: plumb-own
  namespace: "plumb"
  labels:
    app.kubernetes.io/instance: plumb
    app.kubernetes.io/name: plumb
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: plumb-own
subjects:
  - {kind: ServiceAccount, name: plumb, namespace: "plumb"}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: plumb
  labels:
    app.kubernetes.io/instance: plumb
    app.kubernetes.io/name: plumb
spec:
  # Before kube-system-service-accounts, which has 900.
  matchingPrecedence: 850
  priorityLevelConfiguration: {name: plumb}
  distinguisherMethod: {type: ByNamespace}
  rules:
    - subjects: [{"kind":"ServiceAccount","serviceAccount":{"name":"plumb","namespace":"plumb"}}]
      resourceRules:
        - {verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}
      nonResourceRules:
        - {verbs: ["*"], nonResourceURLs: ["*"]}
---
# Plumb's Leases never wait behind its other requests.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: plumb-leases
  labels:
    app.kubernetes.io/instance: plumb
    app.kubernetes.io/name: plumb
spec:
  matchingPrecedence: 250
  priorityLevelConfiguration: {name: leader-election}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects: [{"kind":"ServiceAccount","serviceAccount":{"name":"plumb","namespace":"plumb"}}]
      resourceRules:
        - {verbs: ["*"], apiGroups: [coordination.k8s.io], resources: [leases], namespaces: ["*"]}
---
# A busy API server queues Plumb's requests here, apart from those of the cluster's own controllers.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: plumb
  labels:
    app.kubernetes.io/instance: plumb
    app.kubernetes.io/name: plumb
spec:
  type: Limited
  limited:
    # The built-in level workload-high has 40.
    nominalConcurrencyShares: 10
    lendablePercent: 0
    limitResponse:
      type: Queue
      queuing: {queues: 64, handSize: 6, queueLengthLimit: 50}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: plumb
  labels:
    app.kubernetes.io/instance: plumb
    app.kubernetes.io/name: plumb
value: 1000000
description: Plumb sizes other pods, so it is scheduled before them.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: plumb
  namespace: "plumb"
  labels:
    app.kubernetes.io/instance: plumb
    app.kubernetes.io/name: plumb
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: plumb
      app.kubernetes.io/instance: "plumb"
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: plumb
  namespace: "plumb"
  labels:
    app.kubernetes.io/instance: plumb
    app.kubernetes.io/name: plumb
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: plumb
      app.kubernetes.io/instance: "plumb"
  policyTypes: [Ingress]
  ingress:
    # No selector can name the API server.
    - ports: [{protocol: TCP, port: 8000}]
    # The kubelet's probes need no rule: a pod's own node can always reach it.
    - ports: [{protocol: TCP, port: 8942}]
      from:
        - namespaceSelector:
            matchExpressions:
              - key: kubernetes.io/metadata.name
                operator: In
                values: ["plumb"]
---
apiVersion: v1
kind: Secret
metadata:
  name: plumb-certificates
  namespace: "plumb"
  labels:
    app.kubernetes.io/instance: plumb
    app.kubernetes.io/name: plumb
---
# These two are empty on purpose. The installer decides whether they exist, and Plumb what is in
# them, so neither ever undoes the other's work.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: plumb
  labels:
    app.kubernetes.io/instance: plumb
    app.kubernetes.io/name: plumb
  # AKS would otherwise keep rewriting the selectors.
  annotations: {admissions.enforcer/disabled: "true"}
---
apiVersion: v1
kind: Service
metadata:
  name: plumb
  namespace: "plumb"
  labels:
    app.kubernetes.io/instance: plumb
    app.kubernetes.io/name: plumb
spec:
  selector:
    app.kubernetes.io/name: plumb
    app.kubernetes.io/instance: "plumb"
  ports:
    - {name: metrics, port: 8942, targetPort: metrics}
    - {name: webhook, port: 8000, targetPort: webhook, appProtocol: https}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: plumb
  namespace: "plumb"
  labels:
    app.kubernetes.io/instance: plumb
    app.kubernetes.io/name: plumb
spec:
  replicas: 3
  selector:
    matchLabels:
      app.kubernetes.io/name: plumb
      app.kubernetes.io/instance: "plumb"
  # A new replica is in the Service for a while before an old one goes.
  minReadySeconds: 5
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: plumb
        app.kubernetes.io/name: plumb
        plumb.vpa/skip-webhook: "true"
    spec:
      serviceAccountName: plumb
      priorityClassName: "plumb"
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsGroup: 65534
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          # Nodes that the pods cannot use do not count, so one node is still enough.
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: plumb
              app.kubernetes.io/instance: "plumb"
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: plumb
              app.kubernetes.io/instance: "plumb"
      containers:
        - name: plumb
          image: "plumb:0.2.0"
          imagePullPolicy: IfNotPresent
          args:
            - run
            - "--address=:8942"
            - "--certificate-secret=plumb-certificates"
            - "--debug-address=127.0.0.1:8945"
            - "--leader-elect=true"
            - "--leader-elect-resource-name=plumb"
            - "--leader-elect-resource-namespace=plumb"
            - "--port=8000"
            - "--webhook-configuration-name=plumb"
            - "--webhook-service=plumb"
            - "--webhook-service-port=8000"
            - "--webhook-timeout-seconds=5"
          env:
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
          ports:
            - {name: metrics, containerPort: 8942}
            - {name: webhook, containerPort: 8000}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests:
              cpu: 100m
              memory: 320Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
