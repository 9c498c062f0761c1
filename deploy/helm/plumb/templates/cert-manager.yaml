{{- if eq (include "plumb.certificates" .) "cert-manager" -}}
{{- $name := include "plumb.name" . -}}
# What Plumb itself would register, except that cert-manager adds the CA bundle.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "plumb.metadata" (dict "chart" . "clusterWide" true) | nindent 2 }}
  annotations:
    admissions.enforcer/disabled: "true"
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $name }}
webhooks:
  - name: vpa.k8s.io
    admissionReviewVersions: [v1]
    sideEffects: None
    reinvocationPolicy: IfNeeded
    failurePolicy: Ignore
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
    clientConfig:
      service: {namespace: {{ quote .Release.Namespace }}, name: {{ $name }}, port: {{ .Values.webhook.port }}}
    {{- $covered := .Values.namespaces | default (compact (list .Values.onlyNamespace)) }}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: {{ empty $covered | ternary "NotIn" "In" }}
          values: {{ coalesce $covered .Values.ignoredNamespaces (list "") | toJson }}
    objectSelector:
      matchExpressions:
        - {key: plumb.vpa/skip-webhook, operator: DoesNotExist}
    # Without the default scope spelled out, a server-side apply conflicts with what Plumb registered.
    rules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods], scope: "*"}
      - operations: [CREATE, UPDATE]
        apiGroups: [autoscaling.k8s.io]
        apiVersions: ["*"]
        resources: [verticalpodautoscalers]
        scope: "*"
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "plumb.metadata" (dict "chart" .) | nindent 2 }}
spec:
  secretName: {{ $name }}-tls
  dnsNames: [{{ $name }}.{{ .Release.Namespace }}.svc]
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef: {{ .Values.certManager.issuerRef | default (dict "name" $name) | toJson }}
{{- if not .Values.certManager.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "plumb.metadata" (dict "chart" .) | nindent 2 }}
spec:
  ca: {secretName: {{ $name }}-ca}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "plumb.metadata" (dict "chart" . "suffix" "-ca") | nindent 2 }}
spec:
  secretName: {{ $name }}-ca
  commonName: {{ $name }}-ca
  isCA: true
  duration: 87600h
  # With the same key, certificates from before and after a renewal both verify.
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: {{ $name }}-root}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "plumb.metadata" (dict "chart" . "suffix" "-root") | nindent 2 }}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
