{{/* Of every object. Some belong to the whole cluster, so releases must differ in name. */}}
{{- define "plumb.name" -}}
{{- ternary .Release.Name (printf "plumb-%s" .Release.Name) (hasPrefix "plumb" .Release.Name) | trunc 54 | trimSuffix "-" -}}
{{- end -}}

{{/* They hold no version, so an upgrade changes no object that it need not. */}}
{{- define "plumb.labels" -}}
app.kubernetes.io/name: plumb
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* Takes the chart's context, and optionally a suffix for the name and further labels. */}}
{{- define "plumb.metadata" -}}
name: {{ include "plumb.name" .chart }}{{ .suffix | default "" }}
{{- if not .clusterWide }}
namespace: {{ .namespace | default .chart.Release.Namespace | quote }}
{{- end }}
labels:
  {{- include "plumb.labels" .chart | fromYaml | mergeOverwrite (deepCopy (.labels | default dict)) | toYaml | nindent 2 }}
{{- end -}}

{{/* Where the webhook's certificate comes from: own, cert-manager, or nothing without a webhook. */}}
{{- define "plumb.certificates" -}}
{{- if eq .Values.mode "full" }}{{ ternary "cert-manager" "own" (eq .Values.certManager.enabled true) }}{{ end -}}
{{- end -}}

{{- define "plumb.replicas" -}}
{{- ternary (min 1 .Values.replicas) (int64 .Values.replicas) (eq .Values.mode "dry-run") -}}
{{- end -}}

{{/* Not empty if there is a NetworkPolicy. `helm upgrade --reuse-values` may leave its values out. */}}
{{- define "plumb.hasNetworkPolicy" -}}
{{- if dig "enabled" true (.Values.networkPolicy | default dict) }}true{{ end -}}
{{- end -}}

{{/* The namespaces that may scrape, besides Plumb's own, separated by commas. */}}
{{- define "plumb.scrapers" -}}
{{- $chosen := get (.Values.networkPolicy | default dict) "metricsNamespaces" -}}
{{- $chosen | default (ternary (list "monitoring") list (eq .Values.metrics.serviceMonitor.enabled true)) | join "," -}}
{{- end -}}

{{/*
Where metrics and probes are served. Empty for every interface. Most CNIs apply no NetworkPolicy to
the host's network, so there the port stays on loopback until somebody is to scrape it.
*/}}
{{- define "plumb.metricsHost" -}}
{{- if and .Values.hostNetwork (include "plumb.hasNetworkPolicy" .) (not (include "plumb.scrapers" .)) }}127.0.0.1{{ end -}}
{{- end -}}
