{{/* These rules follow the table in config/kind_table.cpp. The test ChartRbac compares the two. */}}

{{/* What Plumb lists and watches. That is across the cluster, unless `onlyNamespace` is set. */}}
{{- define "plumb.watchRules" -}}
{{- $flags := .Values.flags | default dict -}}
- {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [pods, replicationcontrollers], verbs: [get, list, watch]}
- apiGroups: [apps]
  resources: [daemonsets, deployments, replicasets, statefulsets]
  verbs: [get, list, watch]
- {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [get, list, watch]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, watch]}
{{- if not (include "plumb.isTrue" (get $flags "use-external-metrics")) }}
- {apiGroups: [metrics.k8s.io], resources: [pods], verbs: [get, list]}
{{- else if eq .Values.mode "full" }}
- {apiGroups: [metrics.k8s.io], resources: [pods], verbs: [get]}
{{- end }}
# A kubelet records an event when it evicts a pod under memory pressure.
- {apiGroups: [""], resources: [events], verbs: [watch]}
{{- if or (ne (toString $flags.storage) "prometheus") (ne .Values.mode "recommend") }}
- {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalercheckpoints], verbs: [get, list, watch]}
{{- end }}
{{- if ne .Values.mode "recommend" }}
- {apiGroups: [""], resources: [limitranges, resourcequotas], verbs: [list, watch]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
{{- end }}
{{- end -}}

{{/* The other permissions, which Plumb needs only in the namespaces that it works in. */}}
{{- define "plumb.workRules" -}}
{{- $flags := .Values.flags | default dict -}}
- {apiGroups: ["*"], resources: ["*/scale"], verbs: [get]}
{{- if include "plumb.isTrue" (get $flags "use-external-metrics") }}
- {apiGroups: [external.metrics.k8s.io], resources: ["*"], verbs: [list]}
{{- end }}
{{- if ne .Values.mode "dry-run" }}
{{- if or (ne (toString $flags.storage) "prometheus") (ne .Values.mode "recommend") }}
- {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalercheckpoints], verbs: [create, patch, delete]}
{{- end }}
- {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers/status], verbs: [patch]}
- {apiGroups: [""], resources: [events], verbs: [create, patch]}
{{- end }}
{{- if include "plumb.appliesPolicies" . }}
# The VPAs of SizingPolicies. Plumb changes no other VPA.
- {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers], verbs: [create, patch, delete]}
{{- end }}
{{- if eq .Values.mode "full" }}
- {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
- {apiGroups: [""], resources: [pods/resize], verbs: [patch]}
{{- if include "plumb.boostsCpu" . }}
# To end a startup boost, Plumb removes an annotation from the pod.
- {apiGroups: [""], resources: [pods], verbs: [patch]}
{{- end }}
{{- if include "plumb.isTrue" (dig "probe-webhook" (dig "use-admission-controller-status" true $flags) $flags) }}
# Only ever as a dry run, to prove that the API server reaches the webhook.
- {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers], verbs: [create]}
{{- end }}
{{- end }}
{{- end -}}

{{/* The permissions for cluster-scoped objects. */}}
{{- define "plumb.clusterRules" -}}
- {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
{{- if include "plumb.appliesPolicies" . }}
- {apiGroups: [plumb.vpa], resources: [sizingpolicies], verbs: [list, watch]}
- {apiGroups: [plumb.vpa], resources: [sizingpolicies/status], verbs: [patch]}
{{- end }}
{{- if or (ne .Values.mode "recommend") (include "plumb.appliesPolicies" .) }}
- apiGroups: [""]
  resources: [namespaces]
  {{- with .Values.onlyNamespace }}
  resourceNames: [{{ quote . }}{{ if and (ne . "kube-system") (ne $.Values.mode "recommend") }}, kube-system{{ end }}]
  {{- end }}
  verbs: [list, watch]
{{- end }}
{{- if ne .Values.mode "recommend" }}
{{- if eq (toString (dig "nodes-on-demand" "auto" (.Values.flags | default dict))) "auto" }}
# If this ConfigMap exists in kube-system, the cluster autoscaler adds nodes on demand.
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [cluster-autoscaler-status]
  verbs: [list, watch]
{{- end }}
{{- end }}
{{- if eq (include "plumb.certificates" .) "own" }}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations]
  resourceNames: [{{ include "plumb.name" . }}]
  verbs: [get, watch, create, patch]
{{- end }}
{{- end -}}

{{/* The permissions in Plumb's own namespace. */}}
{{- define "plumb.ownRules" -}}
{{- $name := include "plumb.name" . -}}
{{- $hasStatusLease := and (eq .Values.mode "full") (eq (include "plumb.statusLease" (list . "namespace" .Release.Namespace)) .Release.Namespace) -}}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ $name }}{{ if $hasStatusLease }}, {{ include "plumb.statusLease" (list . "name" "vpa-admission-controller") | quote }}{{ end }}]
  verbs: [get, watch, update]
{{- if eq (include "plumb.certificates" .) "own" }}
# Plumb creates it by a server-side apply, which RBAC can confine to a name.
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ $name }}-certificates]
  verbs: [get, watch, create, patch]
{{- end }}
{{- end -}}

{{/* The name or the namespace of the webhook's Lease. Takes the chart's context, which of the two, and its default. */}}
{{- define "plumb.statusLease" -}}
{{- $flags := (first .).Values.flags | default dict -}}
{{- $flag := printf "status-lease-%s" (index . 1) -}}
{{- coalesce (get $flags $flag) (get $flags (printf "admission-controller-%s" $flag)) (last .) -}}
{{- end -}}

{{/* The permissions for that Lease, if it is in another namespace than Plumb. */}}
{{- define "plumb.statusLeaseRules" -}}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ include "plumb.statusLease" (list . "name" "vpa-admission-controller") | quote }}]
  verbs: [get, update]
{{- end -}}

{{/* A role and its binding. Takes `rules`, and what plumb.metadata takes. */}}
{{- define "plumb.grant" -}}
{{- $kind := ternary "ClusterRole" "Role" .clusterWide -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- include "plumb.metadata" . | nindent 2 }}
rules:
  {{- .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- include "plumb.metadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ include "plumb.name" .chart }}{{ .suffix }}
subjects:
  - {kind: ServiceAccount, name: {{ include "plumb.name" .chart }}, namespace: {{ quote .chart.Release.Namespace }}}
{{- end -}}
