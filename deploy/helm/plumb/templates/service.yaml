apiVersion: v1
kind: Service
metadata:
  {{- include "plumb.metadata" (dict "chart" .) | nindent 2 }}
spec:
  selector:
    {{- include "plumb.labels" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ .Values.metrics.port }}, targetPort: metrics}
    {{- if include "plumb.certificates" . }}
    - {name: webhook, port: {{ .Values.webhook.port }}, targetPort: webhook, appProtocol: https}
    {{- end }}
