// Parses the options of writes, from the query and from a DeleteOptions body.
// Upstream: k8s.io/apimachinery/pkg/apis/meta/v1/validation/validation.go.

import { isJsonObject } from "../base/json.ts";
import { forbiddenField, invalidValue, notSupported, required, tooLong } from "../model/causes.ts";
import { booleanParameter } from "../model/request-info.ts";
import { isInteger } from "../model/selectors.ts";
import { badRequest, invalid, type StatusCause, type StatusError } from "../model/status.ts";
import { coerceToSchema } from "../wire/coerce.ts";
import { MAX_MANAGER_NAME_BYTES, UNPRINTABLE } from "../wire/fields/managers.ts";
import type { PatchType } from "../wire/patch/patch.ts";
import { builtInSchema } from "./catalog.ts";
import type { FieldValidation } from "./write/decode.ts";

export interface WriteOptions {
  readonly dryRun: boolean;
  readonly fieldValidation: FieldValidation;
}

export interface DeleteOptions {
  gracePeriodSeconds?: number;
  preconditions?: { uid?: string; resourceVersion?: string };
  orphanDependents?: boolean;
  propagationPolicy?: string;
  dryRun?: string[];
}

const FIELD_VALIDATIONS: readonly FieldValidation[] = ["Ignore", "Warn", "Strict"];
const PROPAGATION_POLICIES = ["Foreground", "Background", "Orphan"];

export function invalidOptions(kind: string, cause: StatusCause): StatusError {
  return invalid(`${kind}.meta.k8s.io`, "", [cause]);
}

export function parseWriteOptions(query: URLSearchParams, kind: string): WriteOptions {
  const given = query.get("fieldValidation") || "Warn";
  const fieldValidation = FIELD_VALIDATIONS.find((known) => known === given);
  if (!fieldValidation) throw invalidOptions(kind, notSupported("fieldValidation", given, FIELD_VALIDATIONS));
  return { dryRun: isDryRun(query.getAll("dryRun"), kind), fieldValidation };
}

export function parsePatchOptions(query: URLSearchParams, type: PatchType): WriteOptions & { readonly force: boolean } {
  const force = booleanParameter(query, "force");
  if (type !== "apply" && force !== undefined)
    throw invalidOptions("PatchOptions", forbiddenField("force", "only an apply can be forced"));
  if (type === "apply" && !query.get("fieldManager"))
    throw invalidOptions("PatchOptions", required("fieldManager", "an apply must say who applies"));
  return { ...parseWriteOptions(query, "PatchOptions"), force: force ?? false };
}

/** The `fieldManager` parameter, or else the program that the User-Agent names. */
export function parseFieldManager(query: URLSearchParams, userAgent: string | undefined, kind: string): string {
  const given = query.get("fieldManager");
  if (!given) return parseProgramName(userAgent ?? "") || "unknown";
  if (Buffer.byteLength(given) > MAX_MANAGER_NAME_BYTES)
    throw invalidOptions(kind, tooLong("fieldManager", MAX_MANAGER_NAME_BYTES));
  if (given.search(UNPRINTABLE) >= 0)
    throw invalidOptions(kind, invalidValue("fieldManager", undefined, "must have only printable characters"));
  return given;
}

function parseProgramName(userAgent: string): string {
  let name = userAgent.replace(/\/.*/s, "").replace(UNPRINTABLE, "").slice(0, MAX_MANAGER_NAME_BYTES);
  while (Buffer.byteLength(name) > MAX_MANAGER_NAME_BYTES) name = name.slice(0, -1);
  return name;
}

export function isDryRun(values: readonly string[] | undefined, kind: string): boolean {
  if (values?.some((value) => value !== "All")) throw invalidOptions(kind, notSupported("dryRun", values, ["All"]));
  return Boolean(values?.length);
}

/** A body, where there is one, stands in place of the query, except that a dry run asked for in either is one. */
export function parseDeleteOptions(query: URLSearchParams, body: unknown): DeleteOptions {
  const options = body === undefined ? parseDeleteQuery(query) : parseDeleteBody(body);
  options.dryRun = [...(options.dryRun ?? []), ...query.getAll("dryRun")];
  checkDeleteOptions(options);
  return options;
}

export function checkDeleteOptions({ propagationPolicy: policy, orphanDependents }: DeleteOptions): void {
  if (policy === undefined) return;
  if (!PROPAGATION_POLICIES.includes(policy)) {
    throw invalidOptions("DeleteOptions", notSupported("propagationPolicy", policy, PROPAGATION_POLICIES));
  }
  if (orphanDependents !== undefined) {
    throw invalidOptions(
      "DeleteOptions",
      invalidValue("propagationPolicy", policy, "cannot be set beside orphanDependents"),
    );
  }
}

function parseDeleteBody(body: unknown): DeleteOptions {
  if (!isJsonObject(body) || (body.kind && body.kind !== "DeleteOptions")) {
    throw badRequest("the body of a delete must be an object of kind DeleteOptions");
  }
  return coerceToSchema(body, builtInSchema({ group: "", version: "v1", kind: "DeleteOptions" }))
    .value as DeleteOptions;
}

function parseDeleteQuery(query: URLSearchParams): DeleteOptions {
  return {
    gracePeriodSeconds: integerParameter(query, "gracePeriodSeconds"),
    preconditions: { uid: query.get("uid") ?? undefined, resourceVersion: query.get("resourceVersion") ?? undefined },
    orphanDependents: booleanParameter(query, "orphanDependents"),
    propagationPolicy: query.get("propagationPolicy") ?? undefined,
  };
}

export function integerParameter(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name);
  if (text === null) return undefined;
  if (!isInteger(text)) throw badRequest(`the parameter ${name} must be a whole number, not ${JSON.stringify(text)}`);
  return Number(text);
}
