// The parts of an audit.k8s.io/v1 Event. Text that a client controls is truncated, so that it cannot crowd out other
// events.
// Upstream: k8s.io/apiserver/pkg/audit/request.go.
import { isIP } from "node:net";
import { isJsonObject } from "../base/json.ts";
import type { Attributes } from "../model/attributes.ts";
import type { ObjectMeta } from "../model/objects.ts";
import type { Status } from "../model/status.ts";
import { REDACTED } from "../tokens/quoted-tokens.ts";
import { withoutTokens } from "./redact.ts";

const MAX_NAME_LENGTH = 1024;
const MAX_TEXT_LENGTH = 16 * 1024;
const MAX_FORWARDED_ADDRESSES = 32;

export function truncateName(text: string | undefined): string | undefined {
  return truncate(text ?? "", MAX_NAME_LENGTH) || undefined;
}

export function truncateText(text: string): string {
  return truncate(text, MAX_TEXT_LENGTH);
}

function truncate(text: string, maxLength: number): string {
  return text.length > maxLength ? `${text.slice(0, maxLength)}...TRUNCATED` : text;
}

export function microTime(milliseconds: number): string {
  return `${new Date(milliseconds).toISOString().slice(0, -1)}000Z`;
}

/** The last address is the connection's. The others are what the client claims. */
export function sourceAddresses(forwardedFor = "", realIp = "", peer = ""): string[] {
  const addresses = forwardedFor
    .split(",", MAX_FORWARDED_ADDRESSES)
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
export function objectReference(attributes: Attributes, sent?: ObjectMeta): object | undefined {
  if (attributes.path !== undefined) return undefined;
  return {
    resource: truncateName(attributes.resource),
    namespace: truncateName(attributes.namespace || sent?.namespace),
    name: truncateName(attributes.name || sent?.name),
    uid: truncateName(sent?.uid),
    apiGroup: truncateName(attributes.group),
    apiVersion: truncateName(attributes.version),
    resourceVersion: truncateName(sent?.resourceVersion),
    subresource: truncateName(attributes.subresource),
  };
}

/** `redactMessages` leaves out the messages, which can quote the request. */
export function buildFailureStatus(status: Status, redactMessages: boolean, bearerToken?: string): Status {
  const text = (message = ""): string =>
    redactMessages ? REDACTED : withoutTokens(truncateText(message), bearerToken);
  const details = status.details && {
    ...status.details,
    name: truncateName(status.details.name),
    group: truncateName(status.details.group),
    kind: truncateName(status.details.kind),
    causes: status.details.causes?.map(({ reason, field, message }) =>
      redactMessages ? { reason } : { reason, field: truncateName(field), message: truncateName(text(message)) },
    ),
  };
  return { ...status, message: text(status.message), details };
}

/** Changes an object, a list or a Table in place. */
export function dropManagedFields(body: unknown): void {
  if (!isJsonObject(body)) return;
  const rows = Array.isArray(body.rows) ? body.rows.map((row) => row?.object) : [];
  for (const object of [body, ...(Array.isArray(body.items) ? body.items : rows)])
    if (isJsonObject(object) && isJsonObject(object.metadata)) object.metadata.managedFields = undefined;
}
