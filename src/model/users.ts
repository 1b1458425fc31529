// Who a caller is, and the names and groups to which Kubernetes gives a meaning.
// Upstream: k8s.io/apiserver/pkg/authentication/user/user.go.
import { dnsLabel, dnsSubdomain } from "./names.ts";

export interface UserInfo {
  readonly username: string;
  readonly uid?: string;
  readonly groups: readonly string[];
  readonly extra?: Readonly<Record<string, readonly string[]>>;
}

export const ANONYMOUS = "system:anonymous";
export const SERVER_USERNAME = "system:apiserver";
export const AUTHENTICATED = "system:authenticated";
export const UNAUTHENTICATED = "system:unauthenticated";
export const MASTERS = "system:masters";
export const NODES_GROUP = "system:nodes";
export const SERVICE_ACCOUNTS_GROUP = "system:serviceaccounts";
export const CREDENTIAL_ID = "authentication.kubernetes.io/credential-id";

const NODE_PREFIX = "system:node:";
const SERVICE_ACCOUNT_PREFIX = "system:serviceaccount:";

export function nodeUsername(node: string): string {
  return NODE_PREFIX + node;
}

/** The node that this user is, or undefined. It can be "": such a user is confined like a node and owns nothing. */
export function nodeNameOf({ username, groups }: UserInfo): string | undefined {
  return username.startsWith(NODE_PREFIX) && groups.includes(NODES_GROUP)
    ? username.slice(NODE_PREFIX.length)
    : undefined;
}

export function serviceAccountUsername(namespace: string, name: string): string {
  return `${SERVICE_ACCOUNT_PREFIX}${namespace}:${name}`;
}

export function serviceAccountGroups(namespace: string): string[] {
  return [SERVICE_ACCOUNTS_GROUP, `${SERVICE_ACCOUNTS_GROUP}:${namespace}`];
}

export function parseServiceAccountUsername(username: string): { namespace: string; name: string } | undefined {
  if (!username.startsWith(SERVICE_ACCOUNT_PREFIX)) return undefined;
  const [namespace = "", name = "", ...rest] = username.slice(SERVICE_ACCOUNT_PREFIX.length).split(":");
  return rest.length > 0 || dnsLabel(namespace) || dnsSubdomain(name) ? undefined : { namespace, name };
}

/** The user that `--as` and `--as-group` stand for. A service account gets its own groups only if none are given. */
export function withImpliedGroups(username: string, given: readonly string[]): UserInfo {
  const serviceAccount = given.length === 0 ? parseServiceAccountUsername(username) : undefined;
  const groups = serviceAccount ? serviceAccountGroups(serviceAccount.namespace) : given;
  const implied = username === ANONYMOUS ? UNAUTHENTICATED : AUTHENTICATED;
  return {
    username,
    groups: groups.includes(UNAUTHENTICATED) || groups.includes(implied) ? groups : [...groups, implied],
  };
}

/** A user as reviews and audit events show one: without its empty fields. */
export function userJson({ username, uid, groups, extra }: UserInfo): Partial<UserInfo> {
  return {
    username: username || undefined,
    uid: uid || undefined,
    groups: groups.length > 0 ? groups : undefined,
    extra: extra && Object.keys(extra).length > 0 ? extra : undefined,
  };
}
