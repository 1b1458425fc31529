// What the endpoints and the configurations that `webhook-config` prints must agree on.

export const TOKEN_WEBHOOK_PATH = "/webhooks/token";
export const AUTHORIZATION_WEBHOOK_PATH = "/webhooks/authorization";

/** Stands before each of this server's users and groups in another cluster, where `system:` names are somebody else. */
export const NAME_PREFIX = "kubevouch:";
