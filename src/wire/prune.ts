// Drops from a custom object what its schema does not name. A value of the wrong type is left for validation to report.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning/algorithm.go.

import type { JsonObject } from "../base/json.ts";
import { cloneJson, isJsonObject, setOwn } from "../base/json.ts";
import { memberSchema } from "../model/custom-schema.ts";
import { objectMetaSchema, type Schema } from "../model/schema.ts";
import type { OpenApiSchema } from "../model/types/crd.ts";
import { noteField, type Path } from "./decoded.ts";

export interface Pruning {
  readonly path: Path;
  readonly unknownFields: string[];
  /** Decodes the value at `path` as a built-in type. */
  typed(value: unknown, schema: Schema): unknown;
}

const NOTHING: OpenApiSchema = {};

/** The result shares nothing with the input. */
export function pruneResource(value: JsonObject, schema: OpenApiSchema, walk: Pruning): JsonObject {
  const resource = pruneObject(value, { ...schema, "x-kubernetes-embedded-resource": true }, walk, false);
  resource.metadata ??= {};
  return resource;
}

/** `inOpenList` is set for the items of a list that preserves unknown fields. */
export function pruneValue(value: unknown, schema: OpenApiSchema, walk: Pruning, inOpenList = false): unknown {
  if (isJsonObject(value)) return pruneObject(value, schema, walk, inOpenList);
  if (!Array.isArray(value)) return value;
  const open = inOpenList || schema["x-kubernetes-preserve-unknown-fields"];
  return value.map((item, index) => {
    walk.path.push(index);
    const kept = pruneValue(item, schema.items ?? NOTHING, walk, open);
    walk.path.pop();
    return kept;
  });
}

function pruneObject(value: JsonObject, schema: OpenApiSchema, walk: Pruning, inOpenList: boolean): JsonObject {
  const open = inOpenList || Boolean(schema["x-kubernetes-preserve-unknown-fields"]);
  const result: JsonObject = {};
  for (const key of Object.keys(value)) {
    if (value[key] === undefined) continue;
    walk.path.push(key);
    const kept = pruneMember(value[key], key, schema, walk, open);
    walk.path.pop();
    if (kept === undefined) noteField(walk.unknownFields, walk.path, key);
    else setOwn<unknown>(result, key, kept);
  }
  return result;
}

function pruneMember(value: unknown, key: string, parent: OpenApiSchema, walk: Pruning, open: boolean): unknown {
  if (parent["x-kubernetes-embedded-resource"]) {
    if (key === "metadata") return walk.typed(value, objectMetaSchema());
    if (key === "apiVersion" || key === "kind") return walk.typed(value, { type: "string" });
  }
  const schema = memberSchema(parent, key) ?? (parent.additionalProperties === undefined ? undefined : NOTHING);
  if (schema) return pruneValue(value, schema, walk);
  return open ? cloneJson(value) : undefined;
}
