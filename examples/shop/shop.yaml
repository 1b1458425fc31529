# The storefront faces the internet, on web-1 and web-2. The database has data-1 to itself.
apiVersion: v1
kind: Namespace
metadata: { name: shop }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: developer, namespace: shop }
rules:
  - apiGroups: [""]
    resources: [pods, pods/*]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: developers, namespace: shop }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: developer }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: developers }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: storefront, namespace: shop }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: database, namespace: shop }
---
apiVersion: v1
kind: Secret
metadata: { name: session-key, namespace: shop }
stringData: { key: example }
---
apiVersion: v1
kind: Secret
metadata: { name: database-password, namespace: shop }
stringData: { password: example }
---
apiVersion: v1
kind: Pod
metadata: { name: storefront-1, namespace: shop }
spec:
  nodeName: web-1
  serviceAccountName: storefront
  containers:
    - name: storefront
      image: example.com/storefront
      envFrom: [{ secretRef: { name: session-key } }]
---
apiVersion: v1
kind: Pod
metadata: { name: storefront-2, namespace: shop }
spec:
  nodeName: web-2
  serviceAccountName: storefront
  containers:
    - name: storefront
      image: example.com/storefront
      envFrom: [{ secretRef: { name: session-key } }]
---
apiVersion: v1
kind: Pod
metadata: { name: database, namespace: shop }
spec:
  nodeName: data-1
  serviceAccountName: database
  containers:
    - name: database
      image: example.com/database
      envFrom: [{ secretRef: { name: database-password } }]
