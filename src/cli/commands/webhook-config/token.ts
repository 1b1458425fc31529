import { NAME_PREFIX, TOKEN_WEBHOOK_PATH } from "../../../server/api/webhooks/names.ts";
import type { Webhook } from "./command.ts";

export const tokenWebhook: Webhook = {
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
