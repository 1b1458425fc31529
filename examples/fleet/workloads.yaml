# web runs on node-a, and gets a token and its own Secret there. db-password is for a workload elsewhere.
apiVersion: v1
kind: ServiceAccount
metadata: { name: web }
---
apiVersion: v1
kind: Secret
metadata: { name: web-api-key }
stringData: { api-key: "example-for-web\n" }
---
apiVersion: v1
kind: Secret
metadata: { name: db-password }
stringData: { password: "example-for-db\n" }
---
apiVersion: v1
kind: Pod
metadata: { name: web }
spec:
  nodeName: node-a
  serviceAccountName: web
  automountServiceAccountToken: false
  containers: [{ name: web, image: unused }]
  volumes:
    - name: identity
      projected:
        sources:
          - serviceAccountToken: { path: token, expirationSeconds: 600 }
          - secret: { name: web-api-key }
