// One line of an ABAC policy file, in either of its two formats.
// Upstream: k8s.io/kubernetes/pkg/apis/abac.

import type { JsonObject } from "../../base/json.ts";
import { isJsonObject, own } from "../../base/json.ts";
import { AUTHENTICATED } from "../../model/users.ts";

/** An absent property is "", which matches only a request that lacks it too. */
export interface Policy {
  readonly user: string;
  readonly group: string;
  readonly readonly: boolean;
  readonly apiGroup: string;
  readonly namespace: string;
  readonly resource: string;
  readonly nonResourcePath: string;
}

/** A line as its author wrote it. */
export interface WrittenPolicy extends Policy {
  readonly old: boolean;
  /** The fields that a line of this format cannot have, such as a misspelt `user`. */
  readonly unknown: readonly string[];
  /** In an old line, the fields that only the current format reads. */
  readonly ignored: readonly string[];
  /** The fields that are written, but as "" or null. */
  readonly empty: readonly string[];
}

export const CURRENT_VERSION = "abac.authorization.kubernetes.io/v1beta1";
const OLD_VERSION = "abac.authorization.kubernetes.io/v0";
const TYPE_FIELDS = ["apiVersion", "kind"];
const OLD_FIELDS = ["user", "group", "readonly", "namespace", "resource"];
const NEWER_FIELDS = ["apiGroup", "nonResourcePath"];
const SPEC_FIELDS = [...OLD_FIELDS, ...NEWER_FIELDS];

/** Throws an Error whose message is the cause. */
export function parseWrittenPolicy(line: JsonObject): WrittenPolicy {
  const [apiVersion, kind] = [readString(line, "apiVersion") || OLD_VERSION, readString(line, "kind")];
  const old = apiVersion === OLD_VERSION;
  if (!old && apiVersion !== CURRENT_VERSION) throw new Error(`apiVersion must be ${CURRENT_VERSION}`);
  if (kind !== "Policy" && !(old && kind === "")) throw new Error("kind must be Policy");
  if (old)
    return {
      ...readPolicyFields(line, OLD_FIELDS),
      old,
      unknown: unknownFields([...TYPE_FIELDS, ...SPEC_FIELDS], line),
      ignored: NEWER_FIELDS.filter((field) => Object.hasOwn(line, field)),
      empty: emptyFields(line),
    };
  const spec = own(line, "spec") ?? {};
  if (!isJsonObject(spec)) throw new Error("spec must be an object");
  const inSpec = unknownFields(SPEC_FIELDS, spec).map((field) => `spec.${field}`);
  return {
    ...readPolicyFields(spec, SPEC_FIELDS),
    old,
    unknown: [...unknownFields([...TYPE_FIELDS, "spec"], line), ...inSpec],
    ignored: [],
    empty: emptyFields(spec),
  };
}

/** What the line means. In the old format an absent property stands for everything. */
export function normalizePolicy(written: WrittenPolicy): Policy {
  const { user, group, namespace, resource, old } = written;
  const everybody = user === "*" || group === "*" || (old && !user && !group);
  const policy = everybody ? { ...written, user: "", group: AUTHENTICATED } : written;
  if (!old) return policy;
  const nonResourcePath = namespace || resource ? "" : "*";
  return { ...policy, apiGroup: "*", namespace: namespace || "*", resource: resource || "*", nonResourcePath };
}

function readPolicyFields(fields: JsonObject, known: readonly string[]): Policy {
  const text = (field: string): string => (known.includes(field) ? readString(fields, field) : "");
  const readonly = own(fields, "readonly") ?? false;
  if (typeof readonly !== "boolean") throw new Error("readonly must be true or false, without quotes");
  return {
    user: text("user"),
    group: text("group"),
    readonly,
    apiGroup: text("apiGroup"),
    namespace: text("namespace"),
    resource: text("resource"),
    nonResourcePath: text("nonResourcePath"),
  };
}

function readString(fields: JsonObject, field: string): string {
  const value = own(fields, field) ?? "";
  if (typeof value !== "string") throw new Error(`${field} must be one string`);
  return value;
}

function unknownFields(known: readonly string[], fields: JsonObject): string[] {
  return Object.keys(fields).filter((field) => !known.includes(field));
}

function emptyFields(fields: JsonObject): string[] {
  return Object.keys(fields).filter((field) => (fields[field] ?? "") === "");
}
