# What the shop's team means to allow. `kubevouch check` shows where the cluster gives more.
apiVersion: kubevouch.io/v1
kind: AccessRules
rules:
  - name: admins
    goal: cluster-admin
    allowed:
      - { subject: group/platform-team, reason: runs the cluster }
      - { subject: sa/platform/gitops, reason: applies everything }
      - { subject: sa/ci/deployer, reason: rolls out the GitOps controller }
      - { subject: node/data-1, reason: runs the GitOps controller }
