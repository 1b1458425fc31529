// The webhooks that kubevouch serves to a kube-apiserver, each with the configuration that calls it.
import { REVOCATION_WEBHOOK_PATH } from "../../../model/types/kubevouch.ts";
import { ANONYMOUS } from "../../../model/users.ts";
import { AUTHORIZATION_WEBHOOK_PATH, NAME_PREFIX, TOKEN_WEBHOOK_PATH } from "../../../server/api/webhooks/names.ts";

/** One of the endpoints that a kube-apiserver can ask. */
export interface Webhook {
  readonly path: string;
  /** Lines for the operator, printed as comments. */
  readonly instructions: readonly string[];
  /** The content of kube-apiserver's configuration file, or its flags where it has no such file. */
  configuration(kubeconfigPath: string): unknown;
}

const revocationWebhook: Webhook = {
  path: REVOCATION_WEBHOOK_PATH,
  instructions: [
    "For kube-apiserver 1.34 or later: give this file as --authorization-config, in place of --authorization-mode.",
    "Keep the webhook first, and follow it with the authorizers that the cluster has now.",
    "It also needs:",
    "  a credential:      kubevouch kubeconfig --user kube-apiserver --duration 8760h > FILE",
    "  kubeConfigFile:    kubevouch webhook-config --print kubeconfig --credentials FILE",
    "  at kubevouch:      kubevouch webhook-config --print role",
    "While kubevouch does not answer, every authenticated caller outside system:masters is refused.",
    "Not covered: system:masters, TokenReview and open watches.",
    "A certificate's holder can give it a new id there, so revoke its user: kubevouch revoke --user NAME",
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
          matchConditions: [{ expression: `request.user != '${ANONYMOUS}'` }],
        },
      },
      { type: "Node", name: "node" },
      { type: "RBAC", name: "rbac" },
    ],
  }),
};

const tokenWebhook: Webhook = {
  path: TOKEN_WEBHOOK_PATH,
  instructions: [
    "For kube-apiserver: add these flags to its command.",
    "Its --api-audiences must hold one that is not kubevouch's. Only tokens for such an audience are accepted.",
    "It also needs:",
    "  a credential:      kubevouch kubeconfig --user kube-apiserver --duration 8760h > FILE",
    "  the config file:   kubevouch webhook-config token --print kubeconfig --credentials FILE",
    "  at kubevouch:      kubevouch webhook-config token --print role",
    `Users and groups arrive with the prefix "${NAME_PREFIX}".`,
    "kube-apiserver remembers a good token for 10 seconds, whatever its flags say.",
  ],
  configuration: (kubeconfigPath) => [
    `--authentication-token-webhook-config-file=${kubeconfigPath}`,
    "--authentication-token-webhook-version=v1",
    "--authentication-token-webhook-cache-ttl=0s",
  ],
};

const authorizationWebhook: Webhook = {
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

export const WEBHOOKS = { revocation: revocationWebhook, token: tokenWebhook, authorization: authorizationWebhook };
