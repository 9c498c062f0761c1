{{/* The flags that follow from other values. */}}
{{- define "plumb.derivedFlags" -}}
{{- $name := include "plumb.name" . }}
{{- $certificates := include "plumb.certificates" . }}
{{- with .Values }}
{{- if gt (len (compact (list .namespaces .ignoredNamespaces .onlyNamespace))) 1 }}
{{- fail "namespaces, ignoredNamespaces and onlyNamespace exclude each other" }}
{{- end }}
{{- $ports := compact (list (int .metrics.port) (and $certificates (int .webhook.port))) }}
{{- $debugs := .debug.enabled }}
{{- if eq (toString $debugs) "auto" }}
{{- /* On the host's network, every process of the node could reach the port. */}}
{{- $debugs = not (or .hostNetwork (has (int .debug.port) $ports) (hasKey (.flags | default dict) "debug-address")) }}
{{- end }}
{{- if $debugs }}
{{- $ports = append $ports (int .debug.port) }}
{{- end }}
{{- if ne (len $ports) (len (uniq $ports)) }}
{{- fail "metrics.port, webhook.port and debug.port must differ" }}
{{- end }}
address: "{{ include "plumb.metricsHost" $ }}:{{ .metrics.port }}"
{{- if $debugs }}
debug-address: "127.0.0.1:{{ .debug.port }}"
{{- end }}
{{- with .namespaces }}
vpa-object-namespaces: {{ join "," . | quote }}
{{- end }}
{{- with .ignoredNamespaces }}
ignored-vpa-object-namespaces: {{ join "," . | quote }}
{{- end }}
{{- with .onlyNamespace }}
vpa-object-namespace: {{ quote . }}
{{- end }}
{{- with .seedFromPrometheus }}
seed-from-prometheus: true
prometheus-address: {{ quote . }}
{{- end }}
{{- if eq .mode "dry-run" }}
dry-run: true
{{- else }}
leader-elect: true
leader-elect-resource-name: {{ $name }}
leader-elect-resource-namespace: {{ quote $.Release.Namespace }}
{{- end }}
{{- if $certificates }}
port: {{ .webhook.port }}
{{- end }}
{{- if eq $certificates "own" }}
certificate-secret: {{ $name }}-certificates
webhook-configuration-name: {{ $name }}
webhook-service: {{ $name }}
webhook-service-port: {{ .webhook.port }}
webhook-timeout-seconds: {{ .webhook.timeoutSeconds }}
{{- else if $certificates }}
register-webhook: false
tls-cert-file: /etc/plumb/tls/tls.crt
tls-private-key: /etc/plumb/tls/tls.key
{{- end }}
{{- end }}
{{- end -}}

{{/* The container's arguments. */}}
{{- define "plumb.args" -}}
{{- $flags := include "plumb.derivedFlags" . | fromYaml }}
{{- $reserved := list "dry-run" "vpa-object-namespace" "vpa-object-namespaces" "ignored-vpa-object-namespaces" }}
{{- range $name, $value := .Values.flags }}
{{- if or (hasKey $flags $name) (has $name $reserved) }}
{{- fail (printf "flags.%s follows from the chart's other values; set those instead" $name) }}
{{- end }}
{{- $_ := set $flags $name $value }}
{{- end }}
{{- if eq .Values.mode "recommend" -}}
- recommender
{{- /* It then recommends what `plumb run` would. */}}
{{- $flags = mergeOverwrite (dict "largest-node" "auto" "oom-floor-duration" "192h" "kube-api-qps" "auto") $flags }}
{{- if include "plumb.appliesPolicies" . }}
{{- $_ := set $flags "sizing-policies" true }}
{{- end }}
{{- else -}}
- run
{{- end }}
{{- range $name, $value := $flags }}
- {{ printf "--%s=%s" $name (ternary $value (toJson $value) (kindIs "string" $value)) | quote }}
{{- end }}
{{- end -}}

{{/* Not empty if Plumb reads that value of a flag as true. */}}
{{- define "plumb.isTrue" -}}
{{- if has (toString .) (list "1" "t" "T" "true" "TRUE" "True") }}true{{ end -}}
{{- end -}}

{{/* Not empty if Plumb writes the VPAs of SizingPolicies. */}}
{{- define "plumb.appliesPolicies" -}}
{{- $flags := .Values.flags | default dict -}}
{{- if and (ne .Values.mode "dry-run") (eq (toString (dig "recommender-name" "default" $flags)) "default") -}}
{{- include "plumb.isTrue" (dig "sizing-policies" true $flags) -}}
{{- end -}}
{{- end -}}

{{/* Not empty if the gate CPUStartupBoost is on. Its own name wins over AllAlpha. */}}
{{- define "plumb.boostsCpu" -}}
{{- $gates := dict -}}
{{- range get (.Values.flags | default dict) "feature-gates" | toString | nospace | splitList "," -}}
{{- $_ := set $gates (splitList "=" . | first) (splitList "=" . | last) -}}
{{- end -}}
{{- include "plumb.isTrue" (dig "CPUStartupBoost" (get $gates "AllAlpha") $gates) -}}
{{- end -}}
