# The neighbour, on node-b. Nothing here is within node-a's reach.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: db
---
apiVersion: v1
kind: Secret
metadata:
  name: db-secret
stringData:
  password: example-for-db
---
apiVersion: v1
kind: Pod
metadata:
  name: db
spec:
  nodeName: node-b
  serviceAccountName: db
  terminationGracePeriodSeconds: 0
  containers:
    - name: db
      image: example.com/db
      envFrom:
        - secretRef:
            name: db-secret
