// Parses and verifies the AdmissionReview that a webhook returns. No field is trusted to have the right type.
// Upstream: k8s.io/apiserver/pkg/admission/plugin/webhook/request/admissionreview.go.

import { isJsonObject, type JsonObject, own } from "../../../base/json.ts";
import { messageOf } from "../../../base/usage-error.ts";
import { qualifiedName } from "../../../model/names.ts";
import { type StatusDetails, StatusError } from "../../../model/status.ts";
import { parseJson } from "../../../wire/json.ts";
import { parseJsonPatch } from "../../../wire/patch/json-patch.ts";

/** Spelt as in audit annotations. */
export type WebhookType = "mutation" | "validating";

export interface SentReview {
  readonly type: WebhookType;
  readonly webhook: string;
  readonly version: string;
  readonly uid: string;
}

export interface AdmissionResponse {
  readonly denial: StatusError | undefined;
  readonly patch: readonly JsonObject[];
  readonly warnings: readonly string[];
  readonly auditAnnotations: readonly (readonly [key: string, value: string])[];
}

/** The webhook gave no usable response, so its failure policy decides. */
export class WebhookCallError extends Error {
  override readonly name = "WebhookCallError";
}

const BASE64 = /^[A-Za-z0-9+/\r\n]*(?:==?[\r\n]*)?$/;

const isString = (value: unknown): value is string => typeof value === "string";
const isBoolean = (value: unknown): value is boolean => typeof value === "boolean";
const isInteger = (value: unknown): value is number => Number.isInteger(value);
const isBase64 = (value: unknown): value is string => isString(value) && BASE64.test(value);
const isStringArray = (value: unknown): value is string[] => Array.isArray(value) && value.every(isString);
const isObjectArray = (value: unknown): value is JsonObject[] => Array.isArray(value) && value.every(isJsonObject);
const isStringMap = (value: unknown): value is Record<string, string> =>
  isJsonObject(value) && isStringArray(Object.values(value));

/** Throws a WebhookCallError if the review is malformed or does not answer the request that was sent. */
export function parseAdmissionResponse(sent: SentReview, review: unknown): AdmissionResponse {
  const response = isJsonObject(review) ? readField(review, "response", isJsonObject) : undefined;
  if (!response) throw new WebhookCallError("the reply has no response");
  if (sent.version === "v1") verifyV1Response(sent, review as JsonObject, response);
  const allowed = readField(response, "allowed", isBoolean) === true;
  const annotations = Object.entries(readField(response, "auditAnnotations", isStringMap) ?? {});
  return {
    denial: allowed ? undefined : buildDenial(sent, readField(response, "status", isJsonObject) ?? {}),
    patch: allowed && sent.type === "mutation" ? parsePatch(sent, response) : [],
    warnings: readField(response, "warnings", isStringArray)?.filter(Boolean) ?? [],
    auditAnnotations: annotations.filter(([key]) => !qualifiedName(`${sent.webhook}/${key}`)),
  };
}

function readField<T>(parent: JsonObject, name: string, hasType: (value: unknown) => value is T): T | undefined {
  const value = own(parent, name) ?? undefined;
  if (value === undefined || hasType(value)) return value;
  throw new WebhookCallError(`the reply's field ${name} has the wrong type`);
}

function verifyV1Response({ type, uid }: SentReview, review: JsonObject, response: JsonObject): void {
  if (review.apiVersion !== "admission.k8s.io/v1" || review.kind !== "AdmissionReview")
    throw new WebhookCallError("the reply must be an AdmissionReview of admission.k8s.io/v1");
  if (response.uid !== uid) throw new WebhookCallError("the reply's uid is not the request's");
  const hasPatch = Boolean(readField(response, "patch", isBase64));
  const patchType = readField(response, "patchType", isString);
  if (type === "validating" && (hasPatch || patchType !== undefined))
    throw new WebhookCallError("a validating webhook may not reply with a patch or a patchType");
  if (hasPatch !== (patchType !== undefined) || patchType === "")
    throw new WebhookCallError("the reply must have both patch and patchType, or neither");
}

function parsePatch({ version }: SentReview, response: JsonObject): JsonObject[] {
  const encoded = readField(response, "patch", isBase64);
  if (!encoded) return [];
  if (version === "v1" && response.patchType !== "JSONPatch") throw new WebhookCallError("patchType must be JSONPatch");
  try {
    return parseJsonPatch(parseJson(Buffer.from(encoded, "base64").toString()).value ?? []);
  } catch (thrown) {
    throw new WebhookCallError(`the reply's patch is not a JSON patch: ${messageOf(thrown)}`);
  }
}

/** Clients look for the words "denied the request". */
function buildDenial({ webhook }: SentReview, status: JsonObject): StatusError {
  const code = readField(status, "code", isInteger) ?? 0;
  const reason = readField(status, "reason", isString) || undefined;
  const detail = readField(status, "message", isString) || reason;
  const details = readField(status, "details", isJsonObject);
  return new StatusError(
    code > 599 ? 500 : Math.max(code, 400),
    reason,
    `admission webhook ${JSON.stringify(webhook)} denied the request${detail ? `: ${detail}` : " without explanation"}`,
    details && parseDetails(details),
  );
}

function parseDetails(details: JsonObject): StatusDetails {
  const readStrings = (parent: JsonObject, ...names: string[]): Record<string, string | undefined> =>
    Object.fromEntries(names.map((name) => [name, readField(parent, name, isString)]));
  return {
    ...readStrings(details, "name", "group", "kind", "uid"),
    causes: readField(details, "causes", isObjectArray)?.map((cause) =>
      readStrings(cause, "reason", "message", "field"),
    ),
    retryAfterSeconds: readField(details, "retryAfterSeconds", isInteger),
  };
}
