# Four pods that have 1Gi of memory and use 100Mi, with a VPA that lowers them without waiting for a
# day of history.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: squirrel
spec:
  replicas: 4
  selector:
    matchLabels: {app: squirrel}
  template:
    metadata:
      labels: {app: squirrel}
      annotations:
        # The sandbox runs no containers, and simulates this behavior instead. Real nodes ignore it.
        sandbox.plumb.vpa/usage: cpu=10m,memory=100Mi
    spec:
      securityContext: {runAsNonRoot: true, runAsUser: 65534}
      containers:
        - name: squirrel
          image: busybox:1.37
          command: [sleep, infinity]
          resources:
            requests: {cpu: 25m, memory: 1Gi}
            limits: {memory: 1Gi}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: squirrel
  annotations:
    plumb.vpa/min-history: 0s
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: squirrel}
  updatePolicy:
    updateMode: InPlaceOrRecreate
