# Karpenter keeps every node and pod in memory. The rule sets a minimum, so usage and OOM kills can
# still raise the requests. To get a rule from your usage: plumb explain karpenter -n kube-system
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
        # This must fit on the nodes that Karpenter itself runs on.
        maxAllowed: {cpu: "4", memory: 12Gi}
