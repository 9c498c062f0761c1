# Three policies for a whole fleet. docs/how-to/cover-a-fleet.md explains them.
# Label namespaces with env=staging or env=prod, and databases with
# app.kubernetes.io/component=database. New workloads are covered as they appear.

# Recommend everywhere. The default mode is Off, so no pod changes.
apiVersion: plumb.vpa/v1alpha1
kind: SizingPolicy
metadata: {name: everywhere}
spec:
  workloadSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: NotIn, values: [database]}
  limits: {cpu: None, memory: 1x}
---
# Act in staging.
apiVersion: plumb.vpa/v1alpha1
kind: SizingPolicy
metadata: {name: staging}
spec:
  priority: 10
  namespaceSelector: {matchLabels: {env: staging}}
  workloadSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: NotIn, values: [database]}
  updatePolicy: {updateMode: InPlaceOrRecreate}
  limits: {cpu: None, memory: 1x}
---
# Act in production too, but decrease only at night.
apiVersion: plumb.vpa/v1alpha1
kind: SizingPolicy
metadata: {name: production}
spec:
  priority: 10
  namespaceSelector: {matchLabels: {env: prod}}
  workloadSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: NotIn, values: [database]}
  updatePolicy: {updateMode: InPlaceOrRecreate}
  limits: {cpu: None, memory: 1x}
  decreaseWindows: ["22:00-05:00 Europe/Berlin"]
