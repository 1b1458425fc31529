// Builds the Webhook authorizer from the --authorization-webhook-* flags. It is loaded only when that mode is on.
import {
  DEFAULT_AUTHORIZED_TTL,
  DEFAULT_UNAUTHORIZED_TTL,
  MAX_WEBHOOK_TIMEOUT_MS,
  type Webhook,
  WebhookAuthorizer,
} from "../../../authz/webhook/webhook-authorizer.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { readKubeconfig } from "../../../outbound/kubeconfig.ts";
import type { ServerDeps } from "../server-deps.ts";

export function buildWebhookFromFlags(deps: ServerDeps): WebhookAuthorizer {
  const { options } = deps;
  if (!options.authorizationWebhookConfigFile)
    throw new UsageError("the Webhook authorizer needs --authorization-webhook-config-file");
  const webhook: Webhook = {
    name: "default",
    endpoint: readKubeconfig(options.authorizationWebhookConfigFile),
    version: options.authorizationWebhookVersion ?? "v1beta1",
    timeout: MAX_WEBHOOK_TIMEOUT_MS,
    failurePolicy: "NoOpinion",
    authorizedTtl: options.authorizationWebhookCacheAuthorizedTtl ?? DEFAULT_AUTHORIZED_TTL,
    unauthorizedTtl: options.authorizationWebhookCacheUnauthorizedTtl ?? DEFAULT_UNAUTHORIZED_TTL,
  };
  return new WebhookAuthorizer(webhook, deps);
}
