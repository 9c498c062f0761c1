{{- range $name, $spec := .Values.policies }}
{{- if not (include "plumb.appliesPolicies" $) }}
{{- fail (printf "policies.%s would have no effect with mode=dry-run, flags.sizing-policies=false or another flags.recommender-name; preview a policy with plumb plan" $name) }}
{{- end }}
{{- /* A later values file removes a policy with null. */}}
{{- if kindIs "map" $spec }}
---
apiVersion: plumb.vpa/v1alpha1
kind: SizingPolicy
metadata:
  name: {{ quote $name }}
  labels:
    {{- include "plumb.labels" $ | nindent 4 }}
spec:
  {{- toYaml $spec | nindent 2 }}
{{- end }}
{{- end }}
