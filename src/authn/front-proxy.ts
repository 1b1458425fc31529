// Authenticates the user whom a trusted front proxy names in request headers.
// Upstream: k8s.io/apiserver/pkg/authentication/request/headerrequest/requestheader.go.
import type { Awaitable } from "../base/async.ts";
import { CREDENTIAL_ID } from "../model/users.ts";
import { type Certificate, certificateId } from "../pki/certificate.ts";
import {
  type Authentication,
  type Authenticator,
  type Credentials,
  PASSED,
  readExtraHeaders,
} from "./authenticator.ts";

/** The headers in which a proxy names the user, in any case. */
export interface ProxyHeaders {
  readonly username: readonly string[];
  readonly uid: readonly string[];
  readonly groups: readonly string[];
  readonly extraPrefixes: readonly string[];
}

const NOT_ALLOWED: Authentication = { outcome: "failed", reason: "the certificate's name is not a front proxy's" };

/** Identifies a proxy by its certificate. With no allowed names, any common name is accepted, even an empty one. */
export function proxyIdentity(allowedNames: readonly string[]): (leaf: Certificate) => Authentication {
  return ({ subject: { commonName }, x509 }) => {
    if (allowedNames.length > 0 && !allowedNames.includes(commonName)) return NOT_ALLOWED;
    const extra = { [CREDENTIAL_ID]: [certificateId(x509)] };
    return { outcome: "accepted", user: { username: commonName, groups: [], extra } };
  };
}

/** The headers count only on a request whose sender `proxies` accepts. */
export function frontProxyAuthenticator(proxies: Authenticator, headers: ProxyHeaders): Authenticator {
  return {
    authenticate(credentials: Credentials): Awaitable<Authentication> {
      const named = (sender: Authentication): Authentication =>
        sender.outcome === "accepted" ? readUser(credentials, headers) : sender;
      const sender = proxies.authenticate(credentials);
      return sender instanceof Promise ? sender.then(named) : named(sender);
    },
  };
}

function readUser(credentials: Credentials, headers: ProxyHeaders): Authentication {
  const valuesOf = (name: string): readonly string[] => credentials.header(name.toLowerCase());
  const firstOf = (names: readonly string[]): string | undefined =>
    names.map((name) => valuesOf(name)[0]).find(Boolean);
  const username = firstOf(headers.username);
  if (!username) return PASSED;
  const uid = firstOf(headers.uid);
  const groups = headers.groups.flatMap(valuesOf).filter(Boolean);
  const prefixes = headers.extraPrefixes.map((prefix) => prefix.toLowerCase());
  const extra = readExtraHeaders(prefixes, () => credentials.headerNames(), valuesOf);
  const user = { username, ...(uid && { uid }), groups, ...(extra.size > 0 && { extra: Object.fromEntries(extra) }) };
  return { outcome: "accepted", user };
}
