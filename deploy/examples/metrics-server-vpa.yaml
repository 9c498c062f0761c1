# No usage is available while metrics-server is down. So these rules have `mode: only`, which sets
# the requests from the number of nodes alone.
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: metrics-server
  namespace: kube-system
  annotations:
    plumb.vpa/proportional: |
      metrics-server:
        cpu: {base: 100m, perNode: 1m, ladder: {from: 16}, mode: only}
        memory: {base: 200Mi, perNode: 2Mi, ladder: {from: 16}, mode: only}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: metrics-server}
  updatePolicy: {updateMode: InPlaceOrRecreate, minReplicas: 1}
