{{- with .Values.metrics }}
{{- if .serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "plumb.metadata" (dict "chart" $ "labels" .serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "plumb.labels" $ | nindent 6 }}
  endpoints:
    - port: metrics
{{- end }}
{{- if and .alerts.enabled (ne $.Values.mode "dry-run") }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "plumb.metadata" (dict "chart" $ "labels" .alerts.labels) | nindent 2 }}
spec:
  {{- $job := printf "job=%q, namespace=%q" (include "plumb.name" $) $.Release.Namespace }}
  {{- $.Files.Get "files/alerts.yaml" | replace `job="plumb"` $job | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if .dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "plumb.metadata" (dict "chart" $ "suffix" "-grafana" "labels" .dashboard.labels) | nindent 2 }}
data:
  plumb.json: {{ $.Files.Get "files/dashboard.json" | fromJson | toJson | quote }}
{{- end }}
{{- end }}
