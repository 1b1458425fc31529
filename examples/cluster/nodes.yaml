# Two machines. Each signs in as the user system:node:NAME in the group system:nodes, and needs no role:
# what a node may read follows from the pods that are bound to it.
apiVersion: v1
kind: Node
metadata:
  name: node-a
---
apiVersion: v1
kind: Node
metadata:
  name: node-b
