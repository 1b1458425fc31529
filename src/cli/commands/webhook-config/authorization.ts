import { AUTHORIZATION_WEBHOOK_PATH } from "../../../server/api/webhooks/names.ts";
import type { Webhook } from "./command.ts";

export const authorizationWebhook: Webhook = {
  path: AUTHORIZATION_WEBHOOK_PATH,
  instructions: [
    "For kube-apiserver 1.34 or later: give this file as --authorization-config, in place of --authorization-mode.",
    "Keep the webhook last, after the authorizers that the cluster has now.",
    "It also needs:",
    "  a credential:      kubevouch kubeconfig --user kube-apiserver --duration 8760h > FILE",
    "  kubeConfigFile:    kubevouch webhook-config authorization --print kubeconfig --credentials FILE",
    "  at kubevouch:      kubevouch webhook-config authorization --print role",
    "Every binding at kubevouch then grants in the cluster too, so kubevouch's administrators are the cluster's.",
    "The condition keeps kubevouch's nodes, pods and service accounts from granting to their namesakes there.",
  ],
  configuration: (kubeConfigFile) => ({
    apiVersion: "apiserver.config.k8s.io/v1",
    kind: "AuthorizationConfiguration",
    authorizers: [
      { type: "Node", name: "node" },
      { type: "RBAC", name: "rbac" },
      {
        type: "Webhook",
        name: "kubevouch",
        webhook: {
          timeout: "3s",
          subjectAccessReviewVersion: "v1",
          failurePolicy: "Deny",
          // A TTL of 0s stands for the defaults, by which a deleted binding would grant for 5 more minutes.
          cacheAuthorizedRequests: false,
          cacheUnauthorizedRequests: false,
          connectionInfo: { type: "KubeConfigFile", kubeConfigFile },
          matchConditionSubjectAccessReviewVersion: "v1",
          matchConditions: [{ expression: "!request.user.startsWith('system:')" }],
        },
      },
    ],
  }),
};
