// What a credential says about its own making, which decides whether a Revocation of a user name ends it.
import { hash } from "node:crypto";

/**
 * Clocks differ and certificates are backdated, so this server does not order its credentials by time. Each one lists
 * the Revocations that existed when it was asked for, by a part of their uids, which nobody can know in advance.
 */
export interface Issuance {
  /** The marks of the Revocations that came before it. */
  readonly after?: readonly string[] | undefined;
  /** The tags of the user who asked for it, then of those from whom that user's credential came. */
  readonly obtainedBy?: readonly string[] | undefined;
  /** The node whose machine holds it. */
  readonly node?: { readonly name: string } | undefined;
  /** For a credential that was made elsewhere: the earliest time at which it can have been. */
  readonly datedAt?: number | undefined;
  /** The tag of a bootstrap token, or of the one with which a signing request was made. */
  readonly bootstrapToken?: string | undefined;
}

export const TAG_LENGTH = 12;
/** The extension that OpenSSL calls nsComment, in which a certificate has its issuance. */
export const COMMENT_EXTENSION = "2.16.840.1.113730.1.13";
const FIRST_WORD = "kubevouch";

/** Stands for a user name or a bootstrap token, in a fixed length and without showing it. */
export function tagOf(text: string): string {
  return hash("sha256", text, "hex").slice(0, TAG_LENGTH);
}

/** The form for a certificate's comment and a signing request's annotation. */
export function formatIssuance({ after, obtainedBy, datedAt, bootstrapToken }: Issuance): string {
  const fields = Object.entries({ after, obtainedBy, datedAt, bootstrapToken });
  const words = fields.map(([name, value = ""]) => `${name}=${value}`).filter((word) => !word.endsWith("="));
  return [FIRST_WORD, ...words].join(" ");
}

/** Undefined for a text of somebody else's. */
export function parseIssuance(text = ""): Issuance | undefined {
  const [first, ...words] = text.split(" ");
  if (first !== FIRST_WORD) return undefined;
  const fields = new URLSearchParams(words.join("&"));
  return {
    after: fields.get("after")?.split(","),
    obtainedBy: fields.get("obtainedBy")?.split(","),
    datedAt: Number(fields.get("datedAt")) || undefined,
    bootstrapToken: fields.get("bootstrapToken") ?? undefined,
  };
}
