// Reads a webhook's AdmissionReview. Nothing in it is trusted to have the right type.

import type { JsonObject } from "../../base/json.ts";
import { isJsonObject, own } from "../../base/json.ts";
import { messageOf } from "../../base/usage-error.ts";
import { qualifiedName } from "../../model/names.ts";
import { type StatusDetails, StatusError } from "../../model/status.ts";
import { parseJson } from "../../wire/json.ts";
import { jsonPatchOperations } from "../../wire/patch/json-patch.ts";

/** Spelt as in audit annotations. */
export type WebhookType = "mutation" | "validating";

export interface Question {
  readonly type: WebhookType;
  readonly webhook: string;
  readonly version: string;
  readonly uid: string;
}

export interface Reply {
  readonly refusal: StatusError | undefined;
  readonly patch: readonly JsonObject[];
  readonly warnings: readonly string[];
  readonly auditAnnotations: readonly (readonly [key: string, value: string])[];
}

/** The webhook gave no verdict, so its failure policy decides. */
export class FailedCall extends Error {
  override readonly name = "FailedCall";
}

const BASE64 = /^[A-Za-z0-9+/\r\n]*(?:==?[\r\n]*)?$/;

const isText = (value: unknown): value is string => typeof value === "string";
const isFlag = (value: unknown): value is boolean => typeof value === "boolean";
const isWhole = (value: unknown): value is number => Number.isInteger(value);
const isBase64 = (value: unknown): value is string => isText(value) && BASE64.test(value);
const isTexts = (value: unknown): value is string[] => Array.isArray(value) && value.every(isText);
const isObjects = (value: unknown): value is JsonObject[] => Array.isArray(value) && value.every(isJsonObject);
const isTextMap = (value: unknown): value is Record<string, string> =>
  isJsonObject(value) && isTexts(Object.values(value));

/** Throws a FailedCall. */
export function readReply(question: Question, review: unknown): Reply {
  const response = isJsonObject(review) ? field(review, "response", isJsonObject) : undefined;
  if (!response) throw new FailedCall("the reply has no response");
  if (question.version === "v1") checkV1(question, review as JsonObject, response);
  const allowed = field(response, "allowed", isFlag) === true;
  const annotations = Object.entries(field(response, "auditAnnotations", isTextMap) ?? {});
  return {
    refusal: allowed ? undefined : refusalOf(question, field(response, "status", isJsonObject) ?? {}),
    patch: allowed && question.type === "mutation" ? patchOf(question, response) : [],
    warnings: field(response, "warnings", isTexts)?.filter(Boolean) ?? [],
    auditAnnotations: annotations.filter(([key]) => !qualifiedName(`${question.webhook}/${key}`)),
  };
}

function field<T>(holder: JsonObject, name: string, fits: (value: unknown) => value is T): T | undefined {
  const value = own(holder, name) ?? undefined;
  if (value === undefined || fits(value)) return value;
  throw new FailedCall(`the reply's field ${name} has the wrong type`);
}

function checkV1({ type, uid }: Question, review: JsonObject, response: JsonObject): void {
  if (review.apiVersion !== "admission.k8s.io/v1" || review.kind !== "AdmissionReview")
    throw new FailedCall("the reply must be an AdmissionReview of admission.k8s.io/v1");
  if (response.uid !== uid) throw new FailedCall("the reply's uid is not the request's");
  const hasPatch = Boolean(field(response, "patch", isBase64));
  const patchType = field(response, "patchType", isText);
  if (type === "validating" && (hasPatch || patchType !== undefined))
    throw new FailedCall("a validating webhook may not reply with a patch or a patchType");
  if (hasPatch !== (patchType !== undefined) || patchType === "")
    throw new FailedCall("the reply must have both patch and patchType, or neither");
}

function patchOf({ version }: Question, response: JsonObject): JsonObject[] {
  const encoded = field(response, "patch", isBase64);
  if (!encoded) return [];
  if (version === "v1" && response.patchType !== "JSONPatch") throw new FailedCall("patchType must be JSONPatch");
  try {
    return jsonPatchOperations(parseJson(Buffer.from(encoded, "base64").toString()).value ?? []);
  } catch (thrown) {
    throw new FailedCall(`the reply's patch is not a JSON patch: ${messageOf(thrown)}`);
  }
}

/** Clients look for the words "denied the request". */
function refusalOf({ webhook }: Question, status: JsonObject): StatusError {
  const code = field(status, "code", isWhole) ?? 0;
  const reason = field(status, "reason", isText) || undefined;
  const why = field(status, "message", isText) || reason;
  const details = field(status, "details", isJsonObject);
  return new StatusError(
    code > 599 ? 500 : Math.max(code, 400),
    reason,
    `admission webhook ${JSON.stringify(webhook)} denied the request${why ? `: ${why}` : " without explanation"}`,
    details && detailsOf(details),
  );
}

function detailsOf(details: JsonObject): StatusDetails {
  const texts = (holder: JsonObject, ...names: string[]): Record<string, string | undefined> =>
    Object.fromEntries(names.map((name) => [name, field(holder, name, isText)]));
  return {
    ...texts(details, "name", "group", "kind", "uid"),
    causes: field(details, "causes", isObjects)?.map((cause) => texts(cause, "reason", "message", "field")),
    retryAfterSeconds: field(details, "retryAfterSeconds", isWhole),
  };
}
