apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sizingpolicies.plumb.vpa
  annotations:
    # Deleting the definition would delete every object of its kind.
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
spec:
  group: plumb.vpa
  scope: Cluster
  names:
    kind: SizingPolicy
    listKind: SizingPolicyList
    plural: sizingpolicies
    singular: sizingpolicy
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Priority, type: integer, jsonPath: .spec.priority}
        - {name: Mode, type: string, jsonPath: .spec.updatePolicy.updateMode}
        - {name: Covered, type: integer, jsonPath: .status.covered}
        - {name: Acting, type: integer, jsonPath: .status.acting}
        - {name: Lost-To-Policies, type: integer, jsonPath: .status.lostToPolicies}
        - {name: Lost-To-VPAs, type: integer, jsonPath: .status.lostToVpas}
        - {name: Opted-Out, type: integer, priority: 1, jsonPath: .status.optedOut}
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=='Ready')].status
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - name: Problem
          type: string
          jsonPath: .status.conditions[?(@.status=='False')].message
      schema:
        openAPIV3Schema:
          description: Gives a VerticalPodAutoscaler to every workload that it selects.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              description: Which workloads to cover, and what their VPAs say.
              type: object
              default: {}
              properties:
                priority:
                  description: >-
                    Of the policies that select a workload, the one with the highest priority wins
                    whole. Of equal ones, the first by name wins.
                  type: integer
                  format: int32
                  default: 0
                namespaceSelector:
                  <<: &selector
                    type: object
                    x-kubernetes-map-type: atomic
                    properties:
                      matchLabels: {type: object, additionalProperties: {type: string}}
                      matchExpressions:
                        type: array
                        maxItems: 100
                        items:
                          type: object
                          required: [key, operator]
                          properties:
                            key: {type: string}
                            operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                            values: {type: array, items: {type: string}}
                          x-kubernetes-validations:
                            - rule: (has(self.values) && size(self.values) > 0) == (self.operator in ['In', 'NotIn'])
                              message: set values when the operator is In or NotIn, and only then
                  description: If absent, all namespaces but kube-system and Plumb's own.
                workloadSelector:
                  <<: *selector
                  description: Matches the labels of the workload itself. If absent, all workloads.
                kinds:
                  description: If absent, Deployment, StatefulSet, DaemonSet and CronJob.
                  type: array
                  minItems: 1
                  x-kubernetes-list-type: set
                  items:
                    type: string
                    enum: [Deployment, StatefulSet, DaemonSet, CronJob, Job, ReplicaSet, ReplicationController]
                percent:
                  description: >-
                    This share of the covered workloads gets the update mode, and the rest get Off.
                    Raising it only adds workloads. If absent, 100.
                  type: integer
                  minimum: 0
                  maximum: 100
                updatePolicy:
                  description: As in a VPA, but the default mode is Off.
                  type: object
                  default: {}
                  properties:
                    updateMode:
                      description: >-
                        Off, the default, only recommends. Initial sizes new pods. Recreate also
                        evicts pods of the wrong size. InPlaceOrRecreate resizes them, and evicts
                        if that fails. InPlace never evicts. Auto is the old name of Recreate.
                      type: string
                      enum: ["Off", Initial, Recreate, InPlaceOrRecreate, InPlace, Auto]
                      default: "Off"
                    minReplicas:
                      description: With fewer live pods none is disrupted. Overrides --min-replicas.
                      type: integer
                      format: int32
                      minimum: 1
                    evictAfterOOMSeconds:
                      description: A pod that runs out of memory sooner than this is updated at once.
                      type: integer
                      format: int32
                      minimum: 1
                    evictionRequirements:
                      description: A pod is updated only if every entry holds for one of its resources.
                      type: array
                      items:
                        type: object
                        required: [resources, changeRequirement]
                        properties:
                          resources: {type: array, items: {type: string, enum: [cpu, memory]}}
                          changeRequirement:
                            type: string
                            enum: [TargetHigherThanRequests, TargetLowerThanRequests]
                resourcePolicy:
                  description: As in a VPA.
                  type: object
                  properties:
                    containerPolicies:
                      description: A container takes the entry with its name, else the one named `*`.
                      type: array
                      items:
                        type: object
                        required: [containerName]
                        properties:
                          containerName: {type: string}
                          mode:
                            description: Off leaves the container alone.
                            type: string
                            enum: [Auto, "Off"]
                          minAllowed:
                            description: The least to recommend.
                            type: object
                            additionalProperties: &quantity
                              x-kubernetes-int-or-string: true
                              anyOf: [{type: integer}, {type: string}]
                              pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+\.?[0-9]*|\.[0-9]+))?$'
                          maxAllowed:
                            description: The most to recommend.
                            type: object
                            additionalProperties: *quantity
                          controlledResources:
                            description: Which of cpu and memory to size. Both, if absent.
                            type: array
                            items: {type: string, enum: [cpu, memory]}
                          controlledValues:
                            description: RequestsOnly leaves limits alone, whatever `limits` says.
                            type: string
                            enum: [RequestsAndLimits, RequestsOnly]
                          oomBumpUpRatio:
                            <<: *quantity
                            description: The factor by which memory grows after an OOM kill.
                          oomMinBumpUp:
                            <<: *quantity
                            description: The least by which memory grows after an OOM kill.
                          memoryAggregationIntervalSeconds:
                            description: The length of the window that gives one memory peak.
                            type: integer
                            format: int32
                            minimum: 1
                          memoryAggregationIntervalCount:
                            description: After this many windows without a sample, history expires.
                            type: integer
                            format: int64
                            minimum: 1
                          startupBoost:
                            description: Extra CPU while a pod starts.
                            type: object
                            properties:
                              cpu:
                                type: object
                                required: [type]
                                properties:
                                  type: {type: string, enum: [Factor, Quantity]}
                                  factor:
                                    description: Multiplies the request.
                                    type: integer
                                    format: int32
                                  quantity:
                                    <<: *quantity
                                    description: Is added to the request.
                                  durationSeconds:
                                    description: How long the boost lasts once the pod is Ready.
                                    type: integer
                                    format: int32
                                x-kubernetes-validations:
                                  - rule: has(self.factor) == (self.type == 'Factor')
                                    message: set factor when the type is Factor, and only then
                                  - rule: has(self.quantity) == (self.type == 'Quantity')
                                    message: set quantity when the type is Quantity, and only then
                estimator:
                  description: How usage becomes a recommendation. If absent, as --estimator says.
                  type: string
                  enum: [histogram, adaptive]
                minHistory:
                  <<: &duration
                    type: string
                    maxLength: 40
                    pattern: '^(0|([0-9]+(\.[0-9]+)?(ms|s|m|h))+)$'
                  description: How much history a decrease needs, such as 168h.
                trialDuration:
                  <<: *duration
                  description: How long the first pod tries a smaller size, such as 30m.
                hpa:
                  description: What to do about a resource that a HorizontalPodAutoscaler scales on.
                  type: string
                  enum: [Fit, Yield, Ignore]
                limits:
                  description: >-
                    For each resource Ratio (the default), Keep, None, a multiple of the request
                    such as 1.5x, or an amount above it such as +256Mi.
                  type: object
                  properties:
                    cpu: &limit
                      type: string
                      maxLength: 40
                      pattern: '^(Ratio|Keep|None|[1-9][0-9]*(\.[0-9]+)?x|\+[0-9]+(\.[0-9]+)?([KMGT]i|[mkMGT])?)$'
                    memory: *limit
                decreaseWindows:
                  description: >-
                    When decreases may begin and spread, each as [DAYS] FROM-TO ZONE, such as
                    Mon-Fri 22:00-05:00 Europe/Berlin. If absent, at any time.
                  type: array
                  minItems: 1
                  maxItems: 32
                  items:
                    type: string
                    maxLength: 200
                    pattern: '^((Mon|Tue|Wed|Thu|Fri|Sat|Sun)([-,] ?(Mon|Tue|Wed|Thu|Fri|Sat|Sun))* +)?([01]?[0-9]|2[0-3]):[0-5][0-9]-(([01]?[0-9]|2[0-3]):[0-5][0-9]|24:00) +[A-Z][-+_/A-Za-z0-9]*$'
            status:
              description: Written by Plumb. The counts are workloads that the policy selects.
              type: object
              properties:
                observedGeneration: &generation {type: integer, format: int64, minimum: 0}
                <<: &counts
                  covered: {type: integer, description: They get their VPA from this policy.}
                  acting: {type: integer, description: The covered ones whose VPA changes pods.}
                  lostToPolicies: {type: integer, description: Another policy wins them.}
                  lostToVpas: {type: integer, description: A hand-written VPA covers them.}
                  optedOut: {type: integer, description: They or their namespace opt out.}
                installations:
                  description: The same for each installation of Plumb that shares the cluster.
                  type: array
                  items:
                    type: object
                    required: [name]
                    properties:
                      <<: *counts
                      name: {type: string}
                      reason: {type: string}
                      problem: {type: string}
                conditions:
                  type: array
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                      lastTransitionTime: {type: string, format: date-time}
                      observedGeneration: *generation
