import { REVOCATION_WEBHOOK_PATH } from "../../../model/types/kubevouch.ts";
import { CREDENTIAL_ID } from "../../../model/users.ts";
import type { Webhook } from "./command.ts";

export const revocationWebhook: Webhook = {
  path: REVOCATION_WEBHOOK_PATH,
  instructions: [
    "For kube-apiserver 1.34 or later: give this file as --authorization-config, in place of --authorization-mode.",
    "Keep the webhook first, and follow it with the authorizers that the cluster has now.",
    "It also needs:",
    "  a credential:      kubevouch kubeconfig --user kube-apiserver --duration 8760h > FILE",
    "  kubeConfigFile:    kubevouch webhook-config --print kubeconfig --credentials FILE",
    "  at kubevouch:      kubevouch webhook-config --print role",
    "While kubevouch does not answer, every caller that has a credential id is refused.",
    "Not covered: system:masters, TokenReview, open watches, and a certificate that its holder encodes anew.",
  ],
  configuration: (kubeConfigFile) => ({
    apiVersion: "apiserver.config.k8s.io/v1",
    kind: "AuthorizationConfiguration",
    authorizers: [
      {
        type: "Webhook",
        name: "kubevouch-revocation",
        webhook: {
          timeout: "3s",
          subjectAccessReviewVersion: "v1",
          failurePolicy: "Deny",
          // No opinion is cached as unauthorized, and an unauthorizedTTL of 0s stands for the default of 30s.
          cacheUnauthorizedRequests: false,
          connectionInfo: { type: "KubeConfigFile", kubeConfigFile },
          matchConditionSubjectAccessReviewVersion: "v1",
          matchConditions: [{ expression: `has(request.extra) && '${CREDENTIAL_ID}' in request.extra` }],
        },
      },
      { type: "Node", name: "node" },
      { type: "RBAC", name: "rbac" },
    ],
  }),
};
