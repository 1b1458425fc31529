# A dashboard of builds, which happens to run on web-1.
apiVersion: v1
kind: Namespace
metadata: { name: monitoring }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: dashboard, namespace: monitoring }
---
apiVersion: v1
kind: Secret
metadata: { name: dashboard-login, namespace: monitoring }
stringData: { password: example }
---
apiVersion: v1
kind: Pod
metadata: { name: dashboard, namespace: monitoring }
spec:
  nodeName: web-1
  serviceAccountName: dashboard
  containers:
    - name: dashboard
      image: example.com/dashboard
      envFrom: [{ secretRef: { name: dashboard-login } }]
