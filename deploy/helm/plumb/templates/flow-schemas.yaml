{{- if dig "enabled" true (.Values.flowSchema | default dict) -}}
{{- $name := include "plumb.name" . -}}
{{- $subjects := list (dict "kind" "ServiceAccount" "serviceAccount" (dict "name" $name "namespace" .Release.Namespace)) -}}
# A busy API server queues Plumb's requests here, apart from those of the cluster's own controllers.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  {{- include "plumb.metadata" (dict "chart" . "clusterWide" true) | nindent 2 }}
spec:
  type: Limited
  limited:
    # The built-in level workload-high has 40.
    nominalConcurrencyShares: 10
    lendablePercent: 0
    limitResponse:
      type: Queue
      queuing: {queues: 64, handSize: 6, queueLengthLimit: 50}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  {{- include "plumb.metadata" (dict "chart" . "clusterWide" true) | nindent 2 }}
spec:
  # Before kube-system-service-accounts, which has 900.
  matchingPrecedence: 850
  priorityLevelConfiguration: {name: {{ $name }}}
  distinguisherMethod: {type: ByNamespace}
  rules:
    - subjects: {{ toJson $subjects }}
      resourceRules:
        - {verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}
      nonResourceRules:
        - {verbs: ["*"], nonResourceURLs: ["*"]}
---
# Plumb's Leases never wait behind its other requests.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  {{- include "plumb.metadata" (dict "chart" . "suffix" "-leases" "clusterWide" true) | nindent 2 }}
spec:
  matchingPrecedence: 250
  priorityLevelConfiguration: {name: leader-election}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects: {{ toJson $subjects }}
      resourceRules:
        - {verbs: ["*"], apiGroups: [coordination.k8s.io], resources: [leases], namespaces: ["*"]}
{{- end }}
