// The Secrets in kube-system that hold bootstrap tokens.
// Upstream: k8s.io/kubernetes/plugin/pkg/auth/authenticator/token/bootstrap/bootstrap.go.
import { own } from "../base/json.ts";
import type { Secret } from "../model/types/core.ts";
import { SCALARS } from "../wire/scalars.ts";

export const BOOTSTRAP_NAMESPACE = "kube-system";
export const BOOTSTRAP_PREFIX = "bootstrap-token-";
export const BOOTSTRAP_TYPE = "bootstrap.kubernetes.io/token";
export const BOOTSTRAP_USER_PREFIX = "system:bootstrap:";

export interface BootstrapToken {
  readonly id: string;
  readonly secret: string;
  /** As written: separated by commas, and unchecked. */
  readonly extraGroups: string;
}

/** The token of a Secret that is well-formed, in date, not being deleted, and meant for this use. */
export function usableToken(
  stored: Secret,
  use: "authentication" | "signing",
  now: number,
): BootstrapToken | undefined {
  const { name, deletionTimestamp } = stored.metadata;
  const [id, secret] = [decodeValue(stored, "token-id"), decodeValue(stored, "token-secret")];
  if (stored.type !== BOOTSTRAP_TYPE || deletionTimestamp || now >= expiryOf(stored)) return undefined;
  if (!/^[a-z0-9]{6}$/.test(id) || name !== BOOTSTRAP_PREFIX + id || secret === "") return undefined;
  if (decodeValue(stored, `usage-bootstrap-${use}`) !== "true") return undefined;
  return { id, secret, extraGroups: decodeValue(stored, "auth-extra-groups") };
}

/** Infinity for a token without an expiration. An expiration that cannot be parsed counts as long past. */
export function expiryOf(stored: Secret): number {
  const text = decodeValue(stored, "expiration");
  if (text === "") return Number.POSITIVE_INFINITY;
  const time = SCALARS.time.canonical(text);
  return typeof time === "string" ? Date.parse(time) : Number.NEGATIVE_INFINITY;
}

export function decodeValue({ data }: Secret, key: string): string {
  return Buffer.from(own(data, key) ?? "", "base64").toString();
}
