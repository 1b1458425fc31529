// What the endpoints and the configurations that `webhook-config` prints must agree on.

export const TOKEN_WEBHOOK_PATH = "/webhooks/token";
export const AUTHORIZATION_WEBHOOK_PATH = "/webhooks/authorization";

/** Prefixes this server's users and groups in another cluster, so that none can pass for one of its own. */
export const NAME_PREFIX = "kubevouch:";
