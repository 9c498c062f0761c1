# Interchangeable with upstream's definition: a cluster that already has that one can keep it.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: verticalpodautoscalercheckpoints.autoscaling.k8s.io
  annotations:
    api-approved.kubernetes.io: https://github.com/kubernetes/kubernetes/pull/63797
    # Deleting the definition would delete every object of its kind.
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
spec:
  group: autoscaling.k8s.io
  scope: Namespaced
  names:
    kind: VerticalPodAutoscalerCheckpoint
    listKind: VerticalPodAutoscalerCheckpointList
    plural: verticalpodautoscalercheckpoints
    singular: verticalpodautoscalercheckpoint
    shortNames: [vpacheckpoint]
  versions:
    - name: v1
      served: true
      storage: true
      schema: &schema
        openAPIV3Schema:
          description: The saved usage history of one container of one VerticalPodAutoscaler.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              description: Whose history this is.
              type: object
              properties:
                vpaObjectName: {type: string}
                containerName: {type: string}
            status:
              description: The history, from which a recommender resumes.
              type: object
              properties:
                version: {type: string, description: The format of this status.}
                lastUpdateTime: &time {type: string, format: date-time, nullable: true}
                firstSampleStart: *time
                lastSampleStart: *time
                totalSamplesCount: {type: integer}
                cpuHistogram: &histogram
                  type: object
                  properties:
                    referenceTimestamp: *time
                    totalWeight: {type: number}
                    bucketWeights:
                      description: From bucket index to weight, scaled so that the largest is 10000.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                memoryHistogram: *histogram
    # The API server refuses to drop a version in which an older cluster once stored objects.
    - {name: v1beta2, served: false, storage: false, schema: *schema}
