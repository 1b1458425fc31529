// From an audit event to what the authorizer was asked.
import { parseImpersonation } from "../../authn/impersonation.ts";
import { isJsonObject } from "../../base/json.ts";
import { type Attributes, type ResourceAttributes, resourceAttributesFor } from "../../model/attributes.ts";
import { booleanParameter, parseRequestInfo } from "../../model/request-info.ts";
import { StatusError } from "../../model/status.ts";
import { AUTHENTICATED, NODES_GROUP, nodeNameOf, UNAUTHENTICATED, withImpliedGroups } from "../../model/users.ts";
import type { AuditEvent, LoggedUser } from "./events.ts";

const METHODS = new Map(
  Object.entries({ create: "POST", update: "PUT", patch: "PATCH", delete: "DELETE", deletecollection: "DELETE" }),
);
const REFUSED_IMPERSONATION = / cannot impersonate(?: |:|-on:)/;
const OBJECT_VERB = /^(?:impersonate-on:[^:]+:)?(?:get|list|watch|create|update|patch|delete|deletecollection)$/;

/** Whether authorization refused the request. One that admission refused still needed its permission. */
export function wasRefused({ annotations, responseStatus }: AuditEvent): boolean {
  const decision = annotations?.["authorization.k8s.io/decision"];
  return decision ? decision !== "allow" : [401, 403].includes(responseStatus?.code ?? 0);
}

/** What the user who acted needed. Empty if the event does not say what was asked, or for whom. */
export function parseEventAttributes(event: AuditEvent): Attributes[] {
  const { verb, responseStatus } = event;
  const sent = parseSentRequests(event);
  const created = responseStatus?.code === 201 && (verb === "update" || verb === "patch");
  return created && sent[0] && sent[0].path === undefined ? [...sent, { ...sent[0], verb: "create" }] : sent;
}

/** Read from the URL, because `objectRef` takes a name and a namespace from the body, which the authorizer never saw. */
function parseSentRequests(event: AuditEvent): Attributes[] {
  const { verb, requestURI, responseStatus } = event;
  if (REFUSED_IMPERSONATION.test(String(responseStatus?.message)) && wasRefused(event)) return [];
  try {
    const { attributes, query } = parseRequestInfo(
      METHODS.get(verb) ?? "GET",
      requestURI.replace(/^https?:\/\/[^/]*/, ""),
    );
    if (attributes.path !== undefined) return [{ ...attributes, verb }];
    const asked = { ...attributes, verb, version: "", fieldSelector: undefined, labelSelector: undefined };
    // A client that uses `sendInitialEvents` falls back to a list on a server that lacks the feature.
    const mayList = verb === "watch" && booleanParameter(query, "sendInitialEvents");
    return mayList ? [asked, { ...asked, verb: "list" }] : [asked];
  } catch (thrown) {
    if (thrown instanceof StatusError) return [];
    throw thrown;
  }
}

/**
 * What the caller needed to act as somebody else. A constrained impersonation keeps its own verbs, since plain
 * `impersonate` would allow every request of that user.
 * Upstream: k8s.io/apiserver/pkg/endpoints/filters/impersonation/mode.go.
 */
export function impersonationAttributes(event: AuditEvent): readonly Attributes[] {
  const { impersonatedUser, authenticationMetadata } = event;
  if (!impersonatedUser?.username) return [];
  const verb = isJsonObject(authenticationMetadata) && authenticationMetadata.impersonationConstraint;
  if (!verb || typeof verb !== "string" || verb === "impersonate") return identityChecks(impersonatedUser);
  const mode = verb.replace(/^impersonate:/, "");
  const node = nodeNameOf({ username: impersonatedUser.username, groups: [NODES_GROUP] });
  const identity = node
    ? [resourceAttributesFor(verb, "nodes", { name: mode === "associated-node" ? "*" : node })]
    : identityChecks(impersonatedUser);
  return [
    ...identity.map((each) => ({ ...each, verb, group: "authentication.k8s.io" })),
    ...parseSentRequests(event).map((each) => ({ ...each, verb: `impersonate-on:${mode}:${each.verb}` })),
  ];
}

/** Leaves out the name of the object that a request is for. Whom one may impersonate, or what one may bind, stays named. */
export function withoutObjectName(attributes: Attributes): Attributes {
  return attributes.path === undefined && OBJECT_VERB.test(attributes.verb) ? { ...attributes, name: "" } : attributes;
}

/** The log also has the groups that the server added, which the caller did not have to ask for. */
function identityChecks({ username = "", uid = "", groups, extra }: LoggedUser): readonly ResourceAttributes[] {
  const logged = (groups ?? []).filter((group) => group !== AUTHENTICATED && group !== UNAUTHENTICATED);
  const implied = withImpliedGroups(username, []).groups.slice(0, -1);
  const headers = new Map<string, readonly string[]>([
    ["impersonate-user", [username]],
    ["impersonate-uid", [uid]],
    ["impersonate-group", logged.join("\n") === implied.join("\n") ? [] : logged],
  ]);
  for (const [key, values] of Object.entries(extra ?? {}))
    headers.set(`impersonate-extra-${key.replaceAll("%", "%25")}`, values);
  return parseImpersonation(headers)?.requiredPermissions ?? [];
}
