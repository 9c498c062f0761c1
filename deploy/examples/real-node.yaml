# Two undersized workloads for `make sandbox NODE=real`. Only that node has the image load:1. Its
# argument is the container's name. It uses the CPU and memory that /pod/annotations specifies.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: large
spec:
  selector:
    matchLabels: {app: large}
  template:
    metadata:
      labels: {app: large}
      annotations:
        # More memory than its limit, so it is OOM-killed as it starts.
        sandbox.plumb.vpa/usage: cpu=10m,memory=100Mi
    spec:
      containers:
        - name: app
          image: load:1
          args: [app]
          resources:
            requests: {cpu: 25m, memory: 50Mi}
            limits: {memory: 50Mi}
          volumeMounts:
            - {name: pod, mountPath: /pod}
      volumes:
        - name: pod
          downwardAPI:
            items:
              - {path: annotations, fieldRef: {fieldPath: metadata.annotations}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: busy
spec:
  selector:
    matchLabels: {app: busy}
  template:
    metadata:
      labels: {app: busy}
      annotations:
        # More CPU than its limit, so it is throttled.
        sandbox.plumb.vpa/usage: cpu=300m,memory=20Mi
    spec:
      containers:
        - name: app
          image: load:1
          args: [app]
          resources:
            requests: {cpu: 100m, memory: 50Mi}
            limits: {cpu: 200m}
          volumeMounts:
            - {name: pod, mountPath: /pod}
      volumes:
        - name: pod
          downwardAPI:
            items:
              - {path: annotations, fieldRef: {fieldPath: metadata.annotations}}
