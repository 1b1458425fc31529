// Parses the Impersonate-* headers. The impersonated user keeps nothing of the caller's identity.
// Upstream: k8s.io/apiserver/pkg/endpoints/filters/impersonation.go.
import { type ResourceAttributes, resourceAttributesFor } from "../model/attributes.ts";
import { StatusError } from "../model/status.ts";
import { parseServiceAccountUsername, type UserInfo, withImpliedGroups } from "../model/users.ts";
import { readExtraHeaders } from "./authenticator.ts";

export interface Impersonation {
  readonly user: UserInfo;
  /** The caller must be allowed every one of these. */
  readonly requiredPermissions: readonly ResourceAttributes[];
}

const EXTRA_PREFIXES = ["impersonate-extra-"];
const AUTHENTICATION = { group: "authentication.k8s.io", version: "v1" };

/** Header names are in lower case. */
export function parseImpersonation(headers: ReadonlyMap<string, readonly string[]>): Impersonation | undefined {
  const username = headers.get("impersonate-user")?.[0];
  const groups = headers.get("impersonate-group") ?? [];
  const uid = headers.get("impersonate-uid")?.[0] || undefined;
  const extra = readExtraHeaders(
    EXTRA_PREFIXES,
    () => headers.keys(),
    (name) => headers.get(name) ?? [],
  );
  if (!username) {
    if (groups.length === 0 && !uid && extra.size === 0) return undefined;
    throw new StatusError(
      500,
      undefined,
      "groups, a uid or extra fields can be impersonated only together with a user: add Impersonate-User",
    );
  }
  const serviceAccount = parseServiceAccountUsername(username);
  return {
    user: { ...withImpliedGroups(username, groups), uid, extra: Object.fromEntries(extra) },
    requiredPermissions: [
      serviceAccount
        ? resourceAttributesFor("impersonate", "serviceaccounts", serviceAccount)
        : resourceAttributesFor("impersonate", "users", { name: username }),
      ...groups.map((name) => resourceAttributesFor("impersonate", "groups", { name })),
      ...[...extra].flatMap(([subresource, values]) =>
        values.map((name) =>
          resourceAttributesFor("impersonate", "userextras", { ...AUTHENTICATION, subresource, name }),
        ),
      ),
      ...(uid ? [resourceAttributesFor("impersonate", "uids", { ...AUTHENTICATION, name: uid })] : []),
    ],
  };
}
