# Karpenter keeps every node and pod in memory. The rule is a floor: usage and OOM kills can still
# raise the size. Check the amounts against your own usage with `plumb explain karpenter`.
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: karpenter
  namespace: kube-system
  annotations:
    plumb.vpa/proportional: |
      controller:
        cpu: {base: 250m, perNode: 2m}
        memory: {base: 512Mi, perNode: 16Mi}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: karpenter}
  updatePolicy: {updateMode: InPlaceOrRecreate, minReplicas: 1}
  resourcePolicy:
    containerPolicies:
      - containerName: controller
        # Keep this within the nodes that Karpenter itself runs on.
        maxAllowed: {cpu: "4", memory: 12Gi}
