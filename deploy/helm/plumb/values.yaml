image:
  # Build it from the Dockerfile, and push it where your nodes can pull it.
  repository: plumb
  # Defaults to the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of image pull Secrets.
  pullSecrets: []

# full:      write recommendations, and apply them to pods.
# recommend: write recommendations and checkpoints, but change no pod.
# dry-run:   write nothing, and log what Plumb would do. Runs one replica.
mode: full

# Set at most one of these three. With none, Plumb works in every namespace.
# Work only in these namespaces. Each must already exist, because the chart creates a Role in it.
# Plumb can read other namespaces, but cannot change anything there.
namespaces: []
# Work in all namespaces except these.
ignoredNamespaces: []
# Work only in this namespace. Plumb cannot even read the workloads of other namespaces.
onlyNamespace: ""

# SizingPolicies, by name. Each gives a VPA to every workload that it selects. For example:
#   everywhere: {}
#   staging:
#     priority: 10
#     namespaceSelector: {matchLabels: {env: staging}}
#     updatePolicy: {updateMode: InPlaceOrRecreate}
policies: {}

# The URL of a Prometheus, such as http://prometheus-operated.monitoring:9090. A VPA that has no
# checkpoint then starts from its last 8 days there.
seedFromPrometheus: ""

# Extra command-line flags, such as {feature-gates: InPlace=true, eviction-rate-limit: 2}.
# The chart adjusts RBAC to match. For example, the gate CPUStartupBoost adds `patch pods`.
flags: {}
# Extra environment variables, in the format of a container's `env`.
env: []

# Lets the built-in roles view, edit and admin read VPAs and checkpoints, for `plumb explain`.
aggregateToView: true
# Lets the built-in roles edit and admin patch VPAs, for `plumb pause`, `pin`, `undo` and `forget`.
aggregateToEdit: false

replicas: 3

# Enough for 10,000 VPAs. Set no CPU limit: startup needs far more CPU than normal operation.
resources:
  requests: {cpu: 100m, memory: 320Mi}

webhook:
  port: 8000
  timeoutSeconds: 5

# Use cert-manager for the webhook's certificate. Otherwise Plumb generates and rotates its own.
certManager:
  enabled: false
  # For example, {kind: ClusterIssuer, name: internal}. The issuer must fill in ca.crt. If this is
  # empty, the chart creates a self-signed CA.
  issuerRef: {}

# For clusters whose API server cannot reach pods, such as EKS with a custom CNI. The webhook's
# port and the metrics port must then be free on the nodes.
hostNetwork: false

metrics:
  port: 8942
  # The label that tells clusters apart in a shared metrics store. Alerts and the dashboard keep it.
  clusterLabel: cluster
  # These two need the Prometheus Operator. `labels` must match your Prometheus's selectors.
  serviceMonitor: {enabled: false, labels: {}}
  alerts:
    enabled: false
    labels: {}
    # Where your team reads docs/how-to/troubleshoot.md. Each alert links to its section there.
    runbookUrl: ""
  # Creates a ConfigMap for Grafana's dashboard sidecar.
  dashboard: {enabled: false, labels: {grafana_dashboard: "1"}}

# Restricts who can scrape /metrics, which includes the names of VPAs in every namespace. The policy
# does not restrict the webhook's port or egress.
networkPolicy:
  enabled: true
  # Add your Prometheus's namespace here. Plumb's own namespace can always scrape. If this is empty
  # and the ServiceMonitor is enabled, the namespace `monitoring` can too.
  metricsNamespaces: []

# Serves traces for `plumb trace` on the pod's loopback address.
debug:
  # true, false or auto. With auto, the port is open unless hostNetwork is set.
  enabled: auto
  port: 8945

# Gives Plumb a small share of a busy API server, so that it yields to the cluster's own controllers.
# Its Leases get the priority level leader-election.
flowSchema:
  enabled: true

# If empty, the chart creates a PriorityClass above ordinary workloads and below system pods.
priorityClassName: ""

nodeSelector: {kubernetes.io/os: linux}
tolerations: []
affinity: {}
podLabels: {}
podAnnotations: {}

# On OpenShift, set runAsUser and runAsGroup to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65534
  runAsGroup: 65534
  seccompProfile: {type: RuntimeDefault}
