// The objects of kubevouch's own API group.

import { MINUTE, SECOND, timestamp } from "../../base/clock.ts";
import type { KubeObject, ResourceId } from "../objects.ts";

export const OWN_GROUP = "kubevouch.io";
export const OWN_VERSION = "v1";

export interface Revocation extends KubeObject {
  spec: {
    /** Ends every credential of this user that is older than the object. It excludes the next three fields. */
    username?: string;
    credentialIDs?: string[];
    /** PEM. It proves its own expiry, and gives the ids of all its forms. */
    certificate?: string;
    /** When the author says that the last of the credentials expires. */
    expirationTimestamp?: string;
    /** With `username`: credentials that are newer but cannot show it. */
    exceptCredentialIDs?: string[];
    reason?: string;
  };
  status?: {
    /** What the server has read in the credentials themselves. */
    confirmed?: { credentialID: string; expirationTimestamp: string }[];
    /** With `username`: when the object was made, to the millisecond. */
    revokedAt?: string;
    /** For a node: the bootstrap tokens of that time. Those that had joined it are `ended`. */
    bootstrapTokens?: { id: string; tag: string; ended?: boolean }[];
  };
}

export const REVOCATIONS: ResourceId<Revocation> = "revocations.kubevouch.io";

/** Why a revoked credential is refused, in a TokenReview and in the webhook's answer. */
export const REVOKED = "the credential has been revoked";
/** Where another API server asks whether a caller's credential is revoked. */
export const REVOCATION_WEBHOOK_PATH = "/webhooks/revocation";
/** More than any verifier allows after an expiry, with room for a clock that lags. */
export const REVOCATION_LEEWAY = 5 * MINUTE;

/** What a newer credential names the Revocation by: the last group of its uid. */
export function markOf({ metadata: { uid = "" } }: Revocation): string {
  return uid.slice(uid.lastIndexOf("-") + 1);
}

/**
 * When a Revocation is no longer needed, or undefined for never. The stated expiry may be wrong, and a token that the
 * server saw may be another with the same id, so it takes both, and the later counts.
 */
export function removalTime({ spec, status }: Revocation): number | undefined {
  const confirmed = new Map(status?.confirmed?.map((each) => [each.credentialID, each.expirationTimestamp]));
  const times = [spec?.expirationTimestamp, ...(spec?.credentialIDs ?? []).map((id) => confirmed.get(id))];
  const latest = Math.max(...times.map((time) => Date.parse(time ?? "")));
  return Number.isNaN(latest) ? undefined : latest + REVOCATION_LEEWAY;
}

/** The time as a timestamp, rounded up, and at most the last one that can be written with the leeway added. */
export function expiryTimestamp(milliseconds: number): string {
  return timestamp(Math.min(Math.ceil(milliseconds / SECOND) * SECOND, Date.UTC(9999, 11, 31)));
}

// The two requests about the keys that sign tokens. Neither is stored, and neither shows any key itself.

export const KEY_ROTATIONS = "keyrotations.kubevouch.io";
export const KEY_REVIEWS = "keyreviews.kubevouch.io";

export interface KeyStatus {
  /** The `kid`. */
  id: string;
  algorithm: string;
  use: "sign" | "verify";
  source: "generated" | "file";
  creationTimestamp?: string;
  /** For a retired key: when its last token has expired, leeway included. */
  verifiesUntil?: string;
  /** Such tokens keep a retired key beyond that time. */
  signedLegacyTokens?: boolean;
}

export interface KeyReview extends KubeObject {
  status?: { keys: KeyStatus[] };
}

export interface KeyRotation extends KeyReview {
  spec?: { dropOld?: boolean };
}
