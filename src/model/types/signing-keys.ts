// The two requests about the keys that sign tokens. Neither is stored, and neither shows any key itself.
import type { KubeObject } from "../objects.ts";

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
