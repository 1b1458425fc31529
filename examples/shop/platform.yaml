# The GitOps controller applies everything, so it is cluster-admin. The pipeline rolls out its new versions.
apiVersion: v1
kind: Namespace
metadata: { name: platform }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: rollout, namespace: platform }
rules:
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: deployer, namespace: platform }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: rollout }
subjects:
  - { kind: ServiceAccount, name: deployer, namespace: ci }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: gitops, namespace: platform }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: gitops }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin }
subjects:
  - { kind: ServiceAccount, name: gitops, namespace: platform }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: gitops, namespace: platform }
spec:
  selector: { matchLabels: { app: gitops } }
  template:
    metadata: { labels: { app: gitops } }
    spec:
      serviceAccountName: gitops
      nodeSelector: { pool: data }
      containers: [{ name: gitops, image: example.com/gitops }]
---
apiVersion: v1
kind: Secret
metadata: { name: git-deploy-key, namespace: platform }
stringData: { key: example }
