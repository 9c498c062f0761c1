image:
  # Build it from the Dockerfile, and push it where your nodes can pull it.
  repository: plumb
  # If empty, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# full:      recommend, and size pods.
# recommend: write recommendations and checkpoints, and touch no pod.
# dry-run:   write nothing, and log what would be done. It runs one replica.
mode: full

# Set at most one of these three. With none, Plumb works in every namespace.
# The namespaces to work in, such as those taken over from upstream so far. Each must exist: it gets
# a Role, and Plumb may change nothing in the others.
namespaces: []
# The namespaces to leave alone.
ignoredNamespaces: []
# The one namespace to work in, with no right to the workloads of any other.
onlyNamespace: ""

# Further flags, by name: {feature-gates: InPlace=true, eviction-rate-limit: 2}.
# The rights follow them: `feature-gates: CPUStartupBoost=true`, for one, adds `patch pods`.
flags: {}
# Further variables, as in a container's `env`.
env: []

# Lets the built-in roles view, edit and admin read VPAs and checkpoints, as `plumb explain` does.
aggregateToView: true

replicas: 3

# Enough for 10,000 VPAs. Set no CPU limit: listing at the start takes far more than the rest.
resources:
  requests: {cpu: 100m, memory: 256Mi}

webhook:
  port: 8000
  timeoutSeconds: 5

# Has cert-manager issue the webhook's certificate. Otherwise Plumb makes and rotates its own.
certManager:
  enabled: false
  # An issuer that fills in ca.crt, such as {kind: ClusterIssuer, name: internal}. If empty, the
  # chart makes an authority.
  issuerRef: {}

# For clusters whose API server cannot reach pods, such as EKS with a custom CNI. The webhook's
# port and the metrics port must then be free on the nodes.
hostNetwork: false

metrics:
  port: 8942
  # These two need the Prometheus Operator. `labels` are those by which it selects them.
  serviceMonitor: {enabled: false, labels: {}}
  alerts: {enabled: false, labels: {}}
  # A ConfigMap for Grafana's sidecar.
  dashboard: {enabled: false, labels: {grafana_dashboard: "1"}}

# The metrics name every namespace's VPAs, so a NetworkPolicy keeps other pods from them. It leaves
# the webhook open, and does not limit egress.
networkPolicy:
  enabled: true
  # The namespaces whose pods may scrape, besides Plumb's own: name that of your Prometheus. If empty,
  # `monitoring` with a ServiceMonitor, and else none.
  metricsNamespaces: []

# Serves the actor tree and traces on the pod's loopback, for `kubectl port-forward`.
debug:
  enabled: false
  port: 8945

# If empty, the chart makes a class above ordinary workloads and below the system's.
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
