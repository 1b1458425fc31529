// The --authorization-* options.
export const AUTHORIZATION_MODES = ["Node", "RBAC", "ABAC", "Webhook", "AlwaysAllow", "AlwaysDeny"] as const;
export type AuthorizationMode = (typeof AUTHORIZATION_MODES)[number];
/** A mode that decides in this process. */
export type LocalMode = Exclude<AuthorizationMode, "Webhook">;

export interface AuthorizationOptions {
  readonly authorizationMode: readonly AuthorizationMode[];
  /** Its authorizers take the place of `authorizationMode`. */
  readonly authorizationConfig?: string;
  readonly authorizationPolicyFile?: string;
  readonly authorizationWebhookConfigFile?: string;
  readonly authorizationWebhookVersion?: "v1" | "v1beta1";
  readonly authorizationWebhookCacheAuthorizedTtl?: number;
  readonly authorizationWebhookCacheUnauthorizedTtl?: number;
}
