apiVersion: v1
kind: ConfigMap
metadata: {name: metrics-server-config, namespace: kube-system}
data:
  NannyConfiguration: |-
    apiVersion: nannyconfig/v1alpha1
    kind: NannyConfiguration
    baseMemory: 100Mi
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: metrics-server, namespace: kube-system}
spec:
  template:
    spec:
      containers:
        - name: metrics-server
          image: metrics-server:v0.7.2
          resources:
            requests: {cpu: 48m, memory: 104Mi}
            limits: {cpu: 48m, memory: 104Mi}
        - name: nanny
          image: addon-resizer:1.8.23
          env:
            - {name: TARGET, value: metrics-server}
            - name: MY_POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          command:
            - /pod_nanny
            - --config-dir=/etc/config/
            - --cpu=40m
            - --extra-cpu=0.5m
            - --memory=40Mi
            - --extra-memory=4Mi
            - --threshold=5
            - --deployment=$(TARGET)
            - --container=metrics-server
            - --poll-period=30000
            - --estimator=exponential
          volumeMounts:
            - {name: config, mountPath: /etc/config}
      volumes:
        - name: config
          configMap: {name: metrics-server-config}
