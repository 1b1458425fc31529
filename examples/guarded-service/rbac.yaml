# The service's own account, which may ask the two questions and nothing else.
apiVersion: v1
kind: ServiceAccount
metadata: { name: reports, namespace: default }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: reports-guard }
rules:
  - { apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create] }
  - { apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: reports-guard }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reports-guard }
subjects:
  - { kind: ServiceAccount, name: reports, namespace: default }
---
# Every service account of this namespace may read one report. The resource needs no definition.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: read-sales, namespace: default }
rules:
  - { apiGroups: [example.com], resources: [reports], resourceNames: [sales], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: read-sales, namespace: default }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: read-sales }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts:default" }
