# A workload on node-a: an identity, a Secret, and the pod that ties both to the node.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: web
---
apiVersion: v1
kind: Secret
metadata:
  name: web-secret
stringData:
  api-key: example-for-web
---
# kubevouch runs no containers. A pod is the record that says which node acts for which workload.
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  nodeName: node-a
  # node-a may ask for this account's tokens, bound to this pod.
  serviceAccountName: web
  # No kubelet is there to confirm a deletion, so the pod must not wait for one.
  terminationGracePeriodSeconds: 0
  containers:
    - name: web
      image: example.com/web
      envFrom:
        # node-a may read this Secret for as long as the pod exists.
        - secretRef:
            name: web-secret
