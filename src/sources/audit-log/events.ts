// From a log's records to audit events, and from an event to what the authorizer was asked.
import { parseImpersonation } from "../../authn/impersonation.ts";
import type { JsonObject } from "../../base/json.ts";
import { isJsonObject } from "../../base/json.ts";
import type { Attributes } from "../../model/attributes.ts";
import { booleanParameter, parseRequestInfo } from "../../model/request-info.ts";
import { StatusError } from "../../model/status.ts";
import { AUTHENTICATED, UNAUTHENTICATED, withImpliedGroups } from "../../model/users.ts";
import { describeUnreadable, FORMAT_ADVICE } from "./records.ts";

interface LoggedUser {
  readonly username?: string;
  readonly uid?: string;
  readonly groups?: readonly string[] | null;
  readonly extra?: Readonly<Record<string, readonly string[]>> | null;
}

export interface AuditEvent {
  readonly auditID: string;
  readonly stage?: string;
  readonly verb: string;
  readonly requestURI: string;
  readonly requestReceivedTimestamp?: string;
  readonly user: LoggedUser;
  readonly impersonatedUser?: LoggedUser | null;
  readonly responseStatus?: { readonly code?: number; readonly message?: string };
  readonly annotations?: Readonly<Record<string, string>>;
}

const MAX_ENVELOPE_DEPTH = 6;
const METHODS = new Map(
  Object.entries({ create: "POST", update: "PUT", patch: "PATCH", delete: "DELETE", deletecollection: "DELETE" }),
);

/** Unwraps lists, and the envelopes of CloudWatch, Azure Monitor and container logs. */
export function extractEvents(value: unknown, refuse: (problem: string) => never, depth = 0): AuditEvent[] {
  if (depth > MAX_ENVELOPE_DEPTH) refuse(`this is not an audit event; ${FORMAT_ADVICE}`);
  if (typeof value === "string") return extractEvents(parseRecord(value, refuse), refuse, depth + 1);
  if (Array.isArray(value)) return value.flatMap((each) => extractEvents(each, refuse, depth + 1));
  const record = isJsonObject(value) ? value : {};
  if ("auditID" in record) return [validateEvent(record, refuse)];
  if ("protoPayload" in record)
    refuse(`this is a Google Cloud audit entry, which lacks the request as it was authorized; ${FORMAT_ADVICE}`);
  const { items, events, records, logEvents, properties, log, message } = record;
  const inner = items ?? events ?? records ?? logEvents ?? properties ?? log ?? message;
  return extractEvents(inner, refuse, depth + 1);
}

function parseRecord(text: string, refuse: (problem: string) => never): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return refuse(describeUnreadable(text));
  }
}

function validateEvent(event: JsonObject, refuse: (problem: string) => never): AuditEvent {
  const faults = [
    ...["auditID", "verb", "requestURI"].filter((field) => typeof event[field] !== "string"),
    ...(isUser(event.user) ? [] : ["user"]),
    ...(isUser(event.impersonatedUser ?? {}) ? [] : ["impersonatedUser"]),
    ...(hasNumericCode(event.responseStatus) ? [] : ["responseStatus.code"]),
  ];
  if (faults.length > 0) refuse(`this event has no valid ${faults.join(" or ")}; give the log as the server wrote it`);
  return event as unknown as AuditEvent;
}

function hasNumericCode(status: unknown): boolean {
  return !isJsonObject(status) || typeof (status.code ?? 0) === "number";
}

function isUser(user: unknown): boolean {
  if (!isJsonObject(user)) return false;
  const lists = [[user.username ?? "", user.uid ?? ""], user.groups ?? [], ...Object.values(user.extra ?? {})];
  return lists.every((list) => Array.isArray(list) && list.every((word) => typeof word === "string"));
}

/** Whether authorization refused the request. One that admission refused still needed its permission. */
export function wasRefused({ annotations, responseStatus }: AuditEvent): boolean {
  const decision = annotations?.["authorization.k8s.io/decision"];
  return decision ? decision !== "allow" : [401, 403].includes(responseStatus?.code ?? 0);
}

/**
 * Read from the URL, because `objectRef` takes a name and a namespace from the body, which the authorizer never saw.
 * Empty if the URL cannot be read, or if an impersonation was refused, since the event does not say for whom it was.
 */
export function parseEventAttributes({ verb, requestURI, responseStatus }: AuditEvent): Attributes[] {
  if (/ cannot impersonate /.test(String(responseStatus?.message))) return [];
  try {
    const { attributes, query } = parseRequestInfo(
      METHODS.get(verb) ?? "GET",
      requestURI.replace(/^https?:\/\/[^/]*/, ""),
    );
    if (attributes.path !== undefined) return [{ ...attributes, verb }];
    const asked = { ...attributes, verb, version: "", fieldSelector: undefined, labelSelector: undefined };
    // A client that uses `sendInitialEvents` falls back to a list on a server that lacks the feature.
    if (verb === "watch" && booleanParameter(query, "sendInitialEvents")) return [asked, { ...asked, verb: "list" }];
    const created = responseStatus?.code === 201 && (verb === "update" || verb === "patch");
    return created ? [asked, { ...asked, verb: "create" }] : [asked];
  } catch (thrown) {
    if (thrown instanceof StatusError) return [];
    throw thrown;
  }
}

/** The log also has the groups that the server added, which the caller did not have to ask for. */
export function impersonationAttributes({ username = "", uid = "", groups, extra }: LoggedUser): readonly Attributes[] {
  const logged = (groups ?? []).filter((group) => group !== AUTHENTICATED && group !== UNAUTHENTICATED);
  const implied = withImpliedGroups(username, []).groups.slice(0, -1);
  const headers = new Map<string, readonly string[]>([
    ["impersonate-user", [username]],
    ["impersonate-uid", [uid]],
    ["impersonate-group", logged.join("\n") === implied.join("\n") ? [] : logged],
  ]);
  for (const [key, values] of Object.entries(extra ?? {}))
    headers.set(`impersonate-extra-${key.replaceAll("%", "%25")}`, values);
  return username ? (parseImpersonation(headers)?.requiredPermissions ?? []) : [];
}
