# Interchangeable with upstream's definition: a cluster that already has that one can keep it.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: verticalpodautoscalers.autoscaling.k8s.io
  annotations:
    api-approved.kubernetes.io: https://github.com/kubernetes/kubernetes/pull/63797
    # Deleting the definition would delete every object of its kind.
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
spec:
  group: autoscaling.k8s.io
  scope: Namespaced
  names:
    kind: VerticalPodAutoscaler
    listKind: VerticalPodAutoscalerList
    plural: verticalpodautoscalers
    singular: verticalpodautoscaler
    shortNames: [vpa]
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Mode, type: string, jsonPath: .spec.updatePolicy.updateMode}
        - name: CPU
          type: string
          jsonPath: .status.recommendation.containerRecommendations[0].target.cpu
        - name: Mem
          type: string
          jsonPath: .status.recommendation.containerRecommendations[0].target.memory
        - name: Provided
          type: string
          jsonPath: .status.conditions[?(@.type=='RecommendationProvided')].status
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: MinReplicas, type: integer, priority: 1, jsonPath: .spec.updatePolicy.minReplicas}
        - name: OOMSeconds
          type: integer
          priority: 1
          jsonPath: .spec.updatePolicy.evictAfterOOMSeconds
      schema: &schema
        openAPIV3Schema:
          description: Keeps the CPU and memory requests of a workload's pods in step with their use.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              description: Which pods to size, within what bounds, and how to apply a new size.
              type: object
              required: [targetRef]
              properties:
                targetRef:
                  description: The workload, in this namespace, that owns the pods.
                  type: object
                  x-kubernetes-map-type: atomic
                  required: [kind, name]
                  properties:
                    apiVersion: {type: string}
                    kind: {type: string}
                    name: {type: string}
                recommenders:
                  description: The one recommender that serves this object. None means `default`.
                  type: array
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                updatePolicy:
                  description: How a recommendation reaches the pods.
                  type: object
                  properties:
                    updateMode:
                      description: >-
                        Off only recommends. Initial sizes new pods. Recreate, the default, also
                        evicts pods of the wrong size. InPlaceOrRecreate resizes them, and evicts
                        if that fails. InPlace never evicts. Auto is the old name of Recreate.
                      type: string
                      enum: ["Off", Initial, Recreate, InPlaceOrRecreate, InPlace, Auto]
                    minReplicas:
                      description: With fewer live pods none is disrupted. Overrides --min-replicas.
                      type: integer
                      format: int32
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
                          resources: {type: array, items: {type: string}}
                          changeRequirement:
                            type: string
                            enum: [TargetHigherThanRequests, TargetLowerThanRequests]
                resourcePolicy:
                  description: Bounds and settings for each container.
                  type: object
                  properties:
                    containerPolicies:
                      description: A container takes the entry with its name, else the one named `*`.
                      type: array
                      items:
                        type: object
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
                            items: {type: string}
                          controlledValues:
                            description: Whether limits keep their ratio to requests, as by default.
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
                          startupBoost: &boost
                            description: Extra CPU while a pod starts. A container's own setting wins.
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
                startupBoost: *boost
            status:
              description: Written by the autoscaler.
              type: object
              properties:
                observedGeneration: &generation {type: integer, format: int64, minimum: 0}
                recommendation:
                  type: object
                  properties:
                    containerRecommendations:
                      type: array
                      items:
                        type: object
                        required: [target]
                        properties:
                          containerName: {type: string}
                          target:
                            description: What a new pod requests.
                            type: object
                            additionalProperties: *quantity
                          lowerBound:
                            description: A pod that requests less is updated.
                            type: object
                            additionalProperties: *quantity
                          upperBound:
                            description: A pod that requests more is updated.
                            type: object
                            additionalProperties: *quantity
                          uncappedTarget:
                            description: The target before minAllowed and maxAllowed.
                            type: object
                            additionalProperties: *quantity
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
    # The API server refuses to drop a version in which an older cluster once stored objects.
    - {name: v1beta2, served: false, storage: false, deprecated: true, schema: *schema}
