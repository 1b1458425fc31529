// The parts of an audit.k8s.io/v1 Event. What a caller can make long is cut, so that it cannot crowd out other events.
import { isIP } from "node:net";
import { isJsonObject } from "../base/json.ts";
import type { Attributes } from "../model/attributes.ts";
import type { ObjectMeta } from "../model/objects.ts";
import type { Status } from "../model/status.ts";
import { REDACTED } from "./redact.ts";

const MOST_NAME = 1024;
const MOST_TEXT = 16 * 1024;
const MOST_FORWARDERS = 32;

export function shortName(text: string | undefined): string | undefined {
  return cut(text ?? "", MOST_NAME) || undefined;
}

export function shortText(text: string): string {
  return cut(text, MOST_TEXT);
}

function cut(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most)}...TRUNCATED` : text;
}

export function microTime(milliseconds: number): string {
  return `${new Date(milliseconds).toISOString().slice(0, -1)}000Z`;
}

/** The last address is the connection's. The others are what the client claims. */
export function sourceAddresses(forwardedFor = "", realIp = "", peer = ""): string[] {
  const addresses = forwardedFor
    .split(",", MOST_FORWARDERS)
    .map((address) => address.trim())
    .filter(isPlainAddress);
  if (isPlainAddress(realIp) && !addresses.includes(realIp)) addresses.push(realIp);
  const own = peer.replace(/^::ffff:(?=\d+\.)/, "");
  if (own && addresses.at(-1) !== own) addresses.push(own);
  return addresses;
}

function isPlainAddress(text: string): boolean {
  return !text.includes("%") && isIP(text) !== 0;
}

/** `sent` is the metadata of the request's object. It gives what the URL leaves out. */
export function objectReference(action: Attributes, sent?: ObjectMeta): object | undefined {
  if (action.path !== undefined) return undefined;
  return {
    resource: shortName(action.resource),
    namespace: shortName(action.namespace || sent?.namespace),
    name: shortName(action.name || sent?.name),
    uid: shortName(sent?.uid),
    apiGroup: shortName(action.group),
    apiVersion: shortName(action.version),
    resourceVersion: shortName(sent?.resourceVersion),
    subresource: shortName(action.subresource),
  };
}

/** `discreet` leaves out the texts, which can quote what was sent. */
export function failureOf(status: Status, discreet: boolean): Status {
  const text = (message = ""): string => (discreet ? REDACTED : shortText(message));
  const details = status.details && {
    ...status.details,
    name: shortName(status.details.name),
    group: shortName(status.details.group),
    kind: shortName(status.details.kind),
    causes: status.details.causes?.map(({ reason, field, message }) =>
      discreet ? { reason } : { reason, field: shortName(field), message: shortName(message) },
    ),
  };
  return { ...status, message: text(status.message), details };
}

/** Changes an object, a list or a table. */
export function dropManagedFields(body: unknown): void {
  if (!isJsonObject(body)) return;
  const rows = Array.isArray(body.rows) ? body.rows.map((row) => row?.object) : [];
  for (const object of [body, ...(Array.isArray(body.items) ? body.items : rows)])
    if (isJsonObject(object) && isJsonObject(object.metadata)) object.metadata.managedFields = undefined;
}
