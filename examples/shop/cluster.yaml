# A small shop's cluster, with mistakes in it for docs/guides/review.md to find. Do not apply it to a real one.
apiVersion: v1
kind: Node
metadata: { name: web-1 }
---
apiVersion: v1
kind: Node
metadata: { name: web-2 }
---
apiVersion: v1
kind: Node
metadata: { name: data-1, labels: { pool: data } }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: platform-team }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: platform-team }
