{{- if include "plumb.hasNetworkPolicy" . -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "plumb.metadata" (dict "chart" .) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "plumb.labels" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- if include "plumb.certificates" . }}
    # No selector can name the API server.
    - ports: [{protocol: TCP, port: {{ .Values.webhook.port }}}]
    {{- end }}
    # The kubelet's probes need no rule: a pod's own node can always reach it.
    - ports: [{protocol: TCP, port: {{ .Values.metrics.port }}}]
      from:
        - namespaceSelector:
            matchExpressions:
              - key: kubernetes.io/metadata.name
                operator: In
                values: {{ prepend (include "plumb.scrapers" . | splitList ",") .Release.Namespace | compact | uniq | toJson }}
{{- end }}
