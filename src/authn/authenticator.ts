// What an authenticator is given, and what it answers.
// Upstream: k8s.io/apiserver/pkg/authentication/authenticator/interfaces.go.
import type { X509Certificate } from "node:crypto";
import type { Awaitable } from "../base/async.ts";
import type { RequestWebhookCache } from "../base/request-webhook-cache.ts";
import type { Annotate } from "../model/annotate.ts";
import type { UserInfo } from "../model/users.ts";
import type { Issuance } from "../pki/issuance.ts";

/** What a request presents. */
export interface Credentials {
  /** Every value of a header, in order. The name is in lower case. */
  header(name: string): readonly string[];
  headerNames(): Iterable<string>;
  /** The client's chain as sent, leaf first and unverified. The same array for every request of a connection. */
  readonly certificates: readonly X509Certificate[];
  /** The decoded path of the request. */
  readonly path: string;
  readonly webhookCache?: RequestWebhookCache;
  warn(text: string): void;
  readonly annotate: Annotate;
}

export interface Accepted {
  readonly outcome: "accepted";
  readonly user: UserInfo;
  /** For a token: those of the requested audiences for which it is valid. */
  readonly audiences?: readonly string[];
  /** Without it, any Revocation of the user's name ends the credential. */
  readonly issuance?: Issuance;
}

export type Authentication =
  | Accepted
  /** `reason` reaches whoever reviews the token, and never quotes the credential. */
  | { readonly outcome: "failed"; readonly reason: string }
  /** The credential is not of this authenticator's kind, so the next one is asked. */
  | { readonly outcome: "passed" };

export const PASSED: Authentication = { outcome: "passed" };

/** Asked again after every wait and while a watch is open, so it must be cheap and cache nothing that can go stale. */
export interface Authenticator {
  authenticate(credentials: Credentials): Awaitable<Authentication>;
}

export interface TokenAuthenticator {
  /** `audiences` are the requested ones, never empty. */
  authenticateToken(
    token: string,
    audiences: readonly string[],
    warn: (text: string) => void,
    webhookCache?: RequestWebhookCache,
    annotate?: Annotate,
  ): Awaitable<Authentication>;
}

/**
 * A user's extra fields from headers. The key is what follows a prefix, percent-decoded if it can be.
 * Header names and prefixes are in lower case.
 */
export function readExtraHeaders(
  prefixes: readonly string[],
  names: () => Iterable<string>,
  valuesOf: (name: string) => readonly string[],
): Map<string, string[]> {
  const extra = new Map<string, string[]>();
  for (const prefix of prefixes) {
    for (const name of names()) {
      if (!name.startsWith(prefix)) continue;
      const key = tryPercentDecode(name.slice(prefix.length));
      extra.set(key, [...(extra.get(key) ?? []), ...valuesOf(name)]);
    }
  }
  return extra;
}

function tryPercentDecode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
