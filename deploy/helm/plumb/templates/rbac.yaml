apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "plumb.metadata" (dict "chart" .) | nindent 2 }}
---
{{- $work := include "plumb.workRules" . }}
{{- $rules := list (include "plumb.watchRules" .) (ternary $work "" (empty .Values.namespaces)) | compact | join "\n" }}
{{ include "plumb.grant" (dict "chart" . "suffix" "-workloads" "rules" $rules "clusterWide" (empty .Values.onlyNamespace) "namespace" .Values.onlyNamespace) }}
{{- range .Values.namespaces }}
---
{{ include "plumb.grant" (dict "chart" $ "suffix" "-workloads" "rules" $work "clusterWide" false "namespace" .) }}
{{- end }}
---
{{ include "plumb.grant" (dict "chart" . "suffix" "-cluster" "rules" (include "plumb.clusterRules" .) "clusterWide" true) }}
{{- if ne .Values.mode "dry-run" }}
---
{{ include "plumb.grant" (dict "chart" . "suffix" "-own" "rules" (include "plumb.ownRules" .) "clusterWide" false) }}
{{- end }}
{{- $leaseNamespace := include "plumb.statusLease" (list . "namespace" .Release.Namespace) }}
{{- if and (eq .Values.mode "full") (ne $leaseNamespace .Release.Namespace) }}
---
{{ include "plumb.grant" (dict "chart" . "suffix" "-lease" "rules" (include "plumb.statusLeaseRules" .) "clusterWide" false "namespace" $leaseNamespace) }}
{{- end }}
{{- if .Values.aggregateToView }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- $labels := dict "rbac.authorization.k8s.io/aggregate-to-view" "true" }}
  {{- include "plumb.metadata" (dict "chart" . "suffix" "-view" "clusterWide" true "labels" $labels) | nindent 2 }}
rules:
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers, verticalpodautoscalercheckpoints]
    verbs: [get, list, watch]
{{- end }}
{{- if .Values.aggregateToEdit }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- $labels := dict "rbac.authorization.k8s.io/aggregate-to-edit" "true" }}
  {{- include "plumb.metadata" (dict "chart" . "suffix" "-edit" "clusterWide" true "labels" $labels) | nindent 2 }}
rules:
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers]
    verbs: [get, list, watch, patch]
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalercheckpoints]
    verbs: [get, list, watch]
{{- end }}
