{{- $certificates := include "plumb.certificates" . -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "plumb.metadata" (dict "chart" .) | nindent 2 }}
spec:
  replicas: {{ include "plumb.replicas" . }}
  selector:
    matchLabels:
      {{- include "plumb.labels" . | nindent 6 }}
  # A new replica is in the Service for a while before an old one goes.
  minReadySeconds: 5
  strategy:
    {{- if .Values.hostNetwork }}
    # There may be no further node with the ports free.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
    {{- else }}
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  template:
    metadata:
      labels:
        {{- $own := set (include "plumb.labels" . | fromYaml) "plumb.vpa/skip-webhook" "true" }}
        {{- merge $own (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "plumb.name" . }}
      priorityClassName: {{ .Values.priorityClassName | default (include "plumb.name" .) | quote }}
      enableServiceLinks: false
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $field, $value := dict "securityContext" .Values.podSecurityContext "nodeSelector" .Values.nodeSelector "tolerations" .Values.tolerations "affinity" .Values.affinity }}
      {{- with $value }}
      {{ $field }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          # Nodes that the pods cannot use do not count, so one node is still enough.
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "plumb.labels" . | nindent 14 }}
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "plumb.labels" . | nindent 14 }}
      containers:
        - name: plumb
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            {{- include "plumb.args" . | nindent 12 }}
          env:
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: {{ .Values.metrics.port }}}
            {{- if $certificates }}
            - {name: webhook, containerPort: {{ .Values.webhook.port }}}
            {{- end }}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics{{ with include "plumb.metricsHost" . }}, host: {{ . }}{{ end }}}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: metrics{{ with include "plumb.metricsHost" . }}, host: {{ . }}{{ end }}}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
      {{- if eq $certificates "cert-manager" }}
          volumeMounts:
            - {name: tls, mountPath: /etc/plumb/tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: {{ include "plumb.name" . }}-tls}
      {{- end }}
