# Two pods that request 100m of CPU and use about 500m.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hamster
spec:
  replicas: 2
  selector:
    matchLabels: {app: hamster}
  template:
    metadata:
      labels: {app: hamster}
      annotations:
        # The sandbox runs no containers, and simulates this behavior instead. Real nodes ignore it.
        sandbox.plumb.vpa/usage: cpu=500m,memory=50Mi
        sandbox.plumb.vpa/ready-after: 1s
    spec:
      securityContext: {runAsNonRoot: true, runAsUser: 65534}
      containers:
        - name: hamster
          image: busybox:1.37
          command: [sh, -c, "while true; do timeout 1 yes > /dev/null; sleep 1; done"]
          resources:
            requests: {cpu: 100m, memory: 50Mi}
