apiVersion: v1
kind: ServiceAccount
metadata: { name: greeter, namespace: greetings }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: greeter, namespace: greetings }
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create, get, update]
  - apiGroups: [example.com]
    resources: [greetings]
    verbs: [list, watch]
  - apiGroups: [example.com]
    resources: [greetings/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: greeter, namespace: greetings }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: greeter }
subjects:
  - { kind: ServiceAccount, name: greeter, namespace: greetings }
