// Turns a parsed body into an object of the kind that the URL names, or refuses it.

import { equalJson, isJsonObject } from "../../base/json.ts";
import { invalidValue } from "../../model/causes.ts";
import { apiVersionOf, type GroupVersionKind, type KubeObject, resourceId } from "../../model/objects.ts";
import type { Schema } from "../../model/schema.ts";
import { badRequest, hasReason, invalid, type StatusCause, type StatusError, tooLarge } from "../../model/status.ts";
import { coerceToSchema } from "../../wire/coerce.ts";
import { MAX_OBJECT_BYTES } from "../../wire/patch/bounds.ts";
import { weighValue } from "../../wire/weight.ts";
import { builtInSchema } from "../catalog.ts";
import type { RequestContext } from "../request-context.ts";
import type { StrategyContext } from "../strategy.ts";

export type FieldValidation = "Ignore" | "Warn" | "Strict";

export interface Body {
  readonly value: unknown;
  readonly duplicateFields: readonly string[];
  readonly fieldValidation: FieldValidation;
  /** Makes an unknown field an error, whatever `fieldValidation` says. */
  readonly refusesUnknownFields?: boolean;
  /** Gets the warnings about fields in place of the caller. */
  readonly warn?: (text: string) => void;
}

/** No JSON of the largest size weighs this much. */
const MAX_WEIGHT = 1.5 * MAX_OBJECT_BYTES;
export const MAX_CAUSES = 100;

/** Kinds that a subresource accepts besides the one that discovery names. */
const OLDER_VERSIONS: ReadonlyMap<string, string> = new Map([["Eviction", "policy/v1beta1"]]);

export function bodyKindOf({ kind: { type }, subresource }: StrategyContext): GroupVersionKind {
  return (subresource && type.subresources.find(({ name }) => name === subresource)?.kind) || type;
}

export function bodySchemaOf(ctx: RequestContext): Schema {
  return isOwnKind(ctx) ? ctx.kind.schema : builtInSchema(bodyKindOf(ctx));
}

function isOwnKind(ctx: RequestContext): boolean {
  const { group, kind } = bodyKindOf(ctx);
  return kind === ctx.kind.type.kind && group === ctx.kind.type.group;
}

/**
 * The object has its kind, its defaults and the URL's namespace, and only fields that its schema knows.
 * `misfit` replaces the 400 for a body that does not fit the schema.
 */
export function decodeObject(
  ctx: RequestContext,
  body: Body,
  misfit?: (error: StatusError) => StatusError,
): KubeObject {
  const expected = bodyKindOf(ctx);
  if (ctx.kind.strategy.isCustom && isOwnKind(ctx)) checkCustomKind(body.value, expected);
  checkKind(body.value, expected);
  const object = coerceBody(ctx, body, misfit);
  object.apiVersion = apiVersionOf(expected);
  object.kind = expected.kind;
  // The one empty list that is not the same as none: it clears the entries.
  if (equalJson((body.value as Partial<KubeObject>).metadata?.managedFields, [])) object.metadata.managedFields = [];
  placeInNamespace(object, ctx.namespace);
  // Only a heavy body can come to this much, and its defaults would take hundreds of megabytes more.
  if (ctx.mayTakeLong && weighValue(object, MAX_WEIGHT) >= MAX_WEIGHT)
    throw tooLarge(`the object would be larger than ${MAX_OBJECT_BYTES} bytes`);
  if (isOwnKind(ctx)) ctx.kind.strategy.defaults?.(object);
  return object;
}

/** A custom object does not take its kind from the URL, and upstream counts another kind as invalid. */
function checkCustomKind(value: unknown, expected: GroupVersionKind): void {
  if (!isJsonObject(value)) return;
  const { kind, apiVersion } = value;
  if (!kind || apiVersion !== apiVersionOf(expected)) {
    throw badRequest(`the body must have the kind ${expected.kind} and the apiVersion ${apiVersionOf(expected)}`);
  }
  if (kind === expected.kind || typeof kind !== "string") return;
  throw invalid(resourceId(expected.group, expected.kind), "", [
    invalidValue("kind", kind, `must be ${expected.kind}`),
  ]);
}

function checkKind(value: unknown, expected: GroupVersionKind): void {
  if (!isJsonObject(value)) throw badRequest(`the body must be an object of kind ${expected.kind}`);
  const { kind, apiVersion } = value;
  if (kind && kind !== expected.kind) {
    throw badRequest(`the body has the kind ${JSON.stringify(kind)}, but this URL takes ${expected.kind}`);
  }
  if (apiVersion && apiVersion !== apiVersionOf(expected) && apiVersion !== OLDER_VERSIONS.get(expected.kind)) {
    throw badRequest(
      `the body has the apiVersion ${JSON.stringify(apiVersion)}, but this URL takes ${apiVersionOf(expected)}`,
    );
  }
}

function coerceBody(ctx: RequestContext, body: Body, misfit?: (error: StatusError) => StatusError): KubeObject {
  try {
    const { value, unknownFields } = coerceToSchema(body.value, bodySchemaOf(ctx));
    reportFields(ctx, body, unknownFields);
    return value as KubeObject;
  } catch (thrown) {
    throw misfit && hasReason(thrown, "BadRequest") ? misfit(thrown) : thrown;
  }
}

function reportFields(ctx: RequestContext, body: Body, unknownFields: readonly string[]): void {
  const { duplicateFields, fieldValidation } = body;
  if (body.refusesUnknownFields && unknownFields.length > 0) {
    // Clients match on the last five words.
    const problems = unknownFields.map((path) => `unknown field ${JSON.stringify(path)}: field not declared in schema`);
    throw badRequest(problems.join(", "));
  }
  if (fieldValidation === "Ignore" || duplicateFields.length + unknownFields.length === 0) return;
  const problems = [
    ...duplicateFields.map((path) => `duplicate field ${JSON.stringify(path)}`),
    ...unknownFields.map((path) => `unknown field ${JSON.stringify(path)}`),
  ].slice(0, 100);
  if (fieldValidation === "Strict") throw badRequest(`strict decoding error: ${problems.join(", ")}`);
  for (const problem of problems) (body.warn ?? ctx.caller.warn)(problem);
}

/** Authorization looked at the URL, so an object must not land anywhere else. */
export function placeInNamespace({ metadata }: KubeObject, namespace: string): void {
  if (namespace && metadata.namespace && metadata.namespace !== namespace) {
    const [given, wanted] = [metadata.namespace, namespace].map((name) => JSON.stringify(name));
    throw badRequest(`the object's namespace ${given} does not match the namespace ${wanted} of the URL`);
  }
  if (namespace) metadata.namespace = namespace;
  else if (metadata.namespace !== undefined) delete metadata.namespace;
}

export function checkName({ metadata }: Pick<KubeObject, "metadata">, name: string): void {
  if (metadata.name === name) return;
  throw badRequest(
    `the object's name ${JSON.stringify(metadata.name ?? "")} does not match the name ${JSON.stringify(name)} of the URL`,
  );
}

/** Throws the 422 that lists the causes, if there are any. */
export function refuseIfInvalid(ctx: StrategyContext, name: string, causes: readonly StatusCause[]): void {
  if (causes.length === 0) return;
  const { group, kind } = bodyKindOf(ctx);
  throw invalid(resourceId(group, kind), name, causes.slice(0, MAX_CAUSES));
}
