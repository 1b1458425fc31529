import {
  DEFAULT_AUTHORIZED_TTL,
  DEFAULT_UNAUTHORIZED_TTL,
  LONGEST_TIMEOUT,
  type Webhook,
  WebhookAuthorizer,
} from "../../../authz/webhook/webhook-authorizer.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { readKubeconfig } from "../../../outbound/kubeconfig-file.ts";
import type { ServerDeps } from "../server-deps.ts";

export function webhookOfFlags(foundation: ServerDeps): WebhookAuthorizer {
  const { options } = foundation;
  if (!options.authorizationWebhookConfigFile)
    throw new UsageError("the Webhook authorizer needs --authorization-webhook-config-file");
  const webhook: Webhook = {
    name: "default",
    endpoint: readKubeconfig(options.authorizationWebhookConfigFile),
    version: options.authorizationWebhookVersion ?? "v1beta1",
    timeout: LONGEST_TIMEOUT,
    failurePolicy: "NoOpinion",
    authorizedTtl: options.authorizationWebhookCacheAuthorizedTtl ?? DEFAULT_AUTHORIZED_TTL,
    unauthorizedTtl: options.authorizationWebhookCacheUnauthorizedTtl ?? DEFAULT_UNAUTHORIZED_TTL,
  };
  return new WebhookAuthorizer(webhook, foundation);
}
