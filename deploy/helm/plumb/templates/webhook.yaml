{{- if eq (include "plumb.certificates" .) "own" -}}
# These two are empty on purpose. The installer decides whether they exist, and Plumb what is in
# them, so neither ever undoes the other's work.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "plumb.metadata" (dict "chart" . "clusterWide" true) | nindent 2 }}
  # AKS would otherwise keep rewriting the selectors.
  annotations: {admissions.enforcer/disabled: "true"}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "plumb.metadata" (dict "chart" . "suffix" "-certificates") | nindent 2 }}
{{- end }}
