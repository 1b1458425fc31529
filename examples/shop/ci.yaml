# The pipeline signs in as the deployer. The dashboard is meant to read one Secret here.
apiVersion: v1
kind: Namespace
metadata: { name: ci }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: build-status, namespace: ci }
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceName: [status-api-key]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: dashboard, namespace: ci }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: build-status }
subjects:
  - { kind: ServiceAccount, name: dashboard, namespace: monitoring }
---
apiVersion: v1
kind: Secret
metadata: { name: status-api-key, namespace: ci }
stringData: { key: example }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: deployer, namespace: ci }
---
apiVersion: v1
kind: Secret
metadata:
  name: deployer-token
  namespace: ci
  annotations: { kubernetes.io/service-account.name: deployer }
type: kubernetes.io/service-account-token
