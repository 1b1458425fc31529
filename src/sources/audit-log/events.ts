// An event of audit.k8s.io, and the check that a record is one.
import { isJsonObject, type JsonObject } from "../../base/json.ts";

export interface LoggedUser {
  readonly username?: string;
  readonly uid?: string;
  readonly groups?: readonly string[] | null;
  readonly extra?: Readonly<Record<string, readonly string[]>> | null;
}

export interface AuditEvent {
  readonly auditID: string;
  readonly level?: string;
  readonly stage?: string;
  readonly verb: string;
  readonly requestURI: string;
  readonly requestReceivedTimestamp?: string;
  readonly user: LoggedUser;
  readonly impersonatedUser?: LoggedUser | null;
  readonly responseStatus?: { readonly code?: number; readonly message?: string };
  readonly annotations?: Readonly<Record<string, string>>;
  /** These are as the log has them, unchecked. */
  readonly authenticationMetadata?: unknown;
  readonly objectRef?: unknown;
  readonly requestObject?: unknown;
  readonly responseObject?: unknown;
  readonly userAgent?: unknown;
}

/** How a server starts each event. The group is the level. */
export const EVENT_START = /^\{"kind":"Event","apiVersion":"audit\.k8s\.io\/\w+","level":"(\w+)"/;

/** Undefined if a field is missing or malformed, or if a name has a byte that could not be decoded. */
export function toAuditEvent(record: JsonObject): AuditEvent | undefined {
  const event = record as unknown as AuditEvent;
  const isValid =
    [record.auditID, record.verb, record.requestURI, record.requestReceivedTimestamp ?? ""].every(isText) &&
    isUser(record.user) &&
    isUser(record.impersonatedUser ?? {}) &&
    hasNumericCode(record.responseStatus);
  return isValid ? event : undefined;
}

function isText(value: unknown): boolean {
  return typeof value === "string" && !value.includes("\ufffd");
}

function hasNumericCode(status: unknown): boolean {
  return !isJsonObject(status) || typeof (status.code ?? 0) === "number";
}

function isUser(user: unknown): boolean {
  if (!isJsonObject(user)) return false;
  const lists = [[user.uid ?? ""], user.groups ?? [], ...Object.values(user.extra ?? {})];
  return (
    isText(user.username ?? "") &&
    lists.every((list) => Array.isArray(list) && list.every((word) => typeof word === "string"))
  );
}
