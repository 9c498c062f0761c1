{{- if not .Values.priorityClassName }}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  {{- include "plumb.metadata" (dict "chart" . "clusterWide" true) | nindent 2 }}
value: 1000000
description: Plumb sizes other pods, so it is scheduled before them.
{{- end }}
{{- if gt (include "plumb.replicas" . | int) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "plumb.metadata" (dict "chart" .) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "plumb.labels" . | nindent 6 }}
{{- end }}
