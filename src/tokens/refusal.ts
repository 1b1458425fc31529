// The reasons for which a ServiceAccount token is refused, and their messages.
import { timestamp } from "../base/clock.ts";
import { INVALID_SINCE } from "./legacy-secret.ts";
import type { BoundKind } from "./live-objects.ts";

interface ObjectName {
  readonly kind: BoundKind;
  readonly namespace: string;
  readonly name: string;
}

/** Why a token is refused. Codes are stable. Data comes from a token only after its signature has been checked. */
export type TokenRefusal =
  /** It is not a JWT from one of this server's issuers. Another authenticator may accept it. */
  | { readonly code: "foreign" }
  | { readonly code: "critical-header" | "unknown-key" | "bad-signature" }
  | { readonly code: "malformed-claim"; readonly claim: string }
  | { readonly code: "expired" | "not-yet-valid" | "issued-in-future"; readonly time: number }
  | { readonly code: "wrong-audience"; readonly audiences: readonly string[] }
  | ({ readonly code: "object-gone" | "object-replaced" | "object-deleted" } & ObjectName)
  /** These name a legacy token's Secret. */
  | ({ readonly code: "other-token" | "invalidated" } & ObjectName);

export function explainRefusal(refusal: TokenRefusal): string {
  switch (refusal.code) {
    case "foreign":
      return "the token is not from one of this server's issuers";
    case "critical-header":
      return "the token's header demands an extension that is not supported";
    case "unknown-key":
      return "the token names a signing key that this server does not have";
    case "bad-signature":
      return "the token's signature is not valid";
    case "malformed-claim":
      return `the token's claim "${refusal.claim}" is missing or malformed`;
    case "expired":
      return `the token has expired: it ended at ${timeText(refusal.time)}`;
    case "not-yet-valid":
      return `the token is not valid before ${timeText(refusal.time)}`;
    case "issued-in-future":
      return `the token was issued in the future, at ${timeText(refusal.time)}`;
    case "wrong-audience":
      return `the token's audiences ${JSON.stringify(refusal.audiences)} include none of those wanted`;
    case "object-gone":
      return `the token's ${objectText(refusal)} does not exist`;
    case "object-replaced":
      return `the token's ${objectText(refusal)} has been replaced by one with another uid`;
    case "object-deleted":
      return `the token's ${objectText(refusal)} has been deleted`;
    case "other-token":
      return `the token's ${objectText(refusal)} does not hold this token`;
    case "invalidated":
      return `the token's ${objectText(refusal)} has the label ${INVALID_SINCE}: remove it to use the token again`;
  }
}

function objectText({ kind, namespace, name }: ObjectName): string {
  return `${kind} ${JSON.stringify(namespace === "" ? name : `${namespace}/${name}`)}`;
}

export function timeText(milliseconds: number): string {
  return Number.isNaN(new Date(milliseconds).getTime()) ? "a time out of range" : timestamp(milliseconds);
}
