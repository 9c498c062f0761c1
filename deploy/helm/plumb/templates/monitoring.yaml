{{- with .Values.metrics }}
{{- $cluster := .clusterLabel | default "cluster" }}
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
  {{- $file := $.Files.Get "files/alerts.yaml" | replace `job="plumb"` $job | replace "(cluster, " (printf "(%s, " $cluster) | fromYaml }}
  {{- $group := first $file.groups }}
  {{- $rules := list }}
  {{- range $rule := $group.rules }}
  {{- with $.Values.metrics.alerts.runbookUrl }}
  {{- $_ := set $rule.annotations "runbook_url" (printf "%s#%s" . (lower $rule.alert)) }}
  {{- end }}
  {{- if or (ne $rule.alert "PlumbReplicasMissing") (gt (int $.Values.replicas) 1) }}
  {{- $rules = append $rules $rule }}
  {{- end }}
  {{- end }}
  {{- $_ := set $group "rules" $rules }}
  {{- toYaml $file | nindent 2 }}
{{- end }}
{{- if .dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "plumb.metadata" (dict "chart" $ "suffix" "-grafana" "labels" .dashboard.labels) | nindent 2 }}
data:
  plumb.json: {{ $.Files.Get "files/dashboard.json" | replace `cluster=\"` (printf `%s=\"` $cluster) | replace ", cluster)" (printf ", %s)" $cluster) | fromJson | toJson | quote }}
{{- end }}
{{- end }}
