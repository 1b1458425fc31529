// What the OpenAPI documents of both versions share. They list only the operations that clients look for, and are
// made in slices, since CRDs can have tens of megabytes of schemas.

import type { JsonObject } from "../../../base/json.ts";
import { nextSlice, sliceIsOver } from "../../../base/time-slices.ts";
import type { ServedKind } from "../../../registry/catalog.ts";
import { pathOfVersion } from "./groups.ts";

export interface Operation {
  readonly code: number;
  /** Set for a write. */
  readonly body?: { readonly mediaTypes: readonly string[]; readonly schema: JsonObject };
  /** Its query parameters, by which kubectl tells what it may leave to the server. */
  readonly query: readonly string[];
}

/** How one version of OpenAPI writes the parts of a path. */
export interface PathSyntax {
  parameter(name: string, place: "path" | "query"): JsonObject;
  operation(operation: Operation, response: { description: string; schema: JsonObject }): JsonObject;
}

const WRITE_QUERY = ["dryRun", "fieldManager", "fieldValidation"];
const PATCH_TYPES = ["apply-patch+yaml", "json-patch+json", "merge-patch+json"];

/** A document is for everybody, so it must not queue behind the other work of whoever asked first. */
const ACCOUNT = "system:discovery";

/** To be awaited between the steps of making a document. */
export function pauseIfDue(): Promise<void> | undefined {
  return sliceIsOver() ? nextSlice(ACCOUNT) : undefined;
}

export function buildPaths({ type, custom }: ServedKind, schema: JsonObject, syntax: PathSyntax): [string, object][] {
  const { group, version, kind } = type;
  const describe = (verb: string, operation: Operation): object | undefined =>
    type.verbs.includes(verb)
      ? {
          ...syntax.operation(operation, { description: `The ${kind}`, schema }),
          "x-kubernetes-group-version-kind": { group, version, kind },
        }
      : undefined;
  // kubectl chooses between a strategic and a plain merge patch by this list.
  const patchTypes = custom ? PATCH_TYPES : [...PATCH_TYPES, "strategic-merge-patch+json"];
  const post = describe("create", write(201, ["json", "yaml"], schema));
  const get = describe("get", { code: 200, query: [] });
  const patch = describe("patch", write(200, patchTypes, {}));

  const collection = `${pathOfVersion(type)}${type.namespaced ? "/namespaces/{namespace}" : ""}/${type.plural}`;
  const scope = type.namespaced ? [syntax.parameter("namespace", "path")] : [];
  const paths: [string, object][] = [];
  if (post) paths.push([collection, { parameters: scope, post }]);
  if (get)
    paths.push([`${collection}/{name}`, { parameters: [...scope, syntax.parameter("name", "path")], get, patch }]);
  return paths;
}

function write(code: number, subtypes: readonly string[], schema: JsonObject): Operation {
  return { code, query: WRITE_QUERY, body: { mediaTypes: subtypes.map((each) => `application/${each}`), schema } };
}

/** The JSON of a document whose large objects are given as `Map`s, written an entry at a time. */
export async function stringifyInSlices(document: ReadonlyMap<string, unknown>): Promise<Buffer> {
  const parts: Buffer[] = [];
  const append = async (entries: ReadonlyMap<string, unknown>): Promise<void> => {
    let separator = "";
    parts.push(Buffer.from("{"));
    for (const [key, value] of entries) {
      await pauseIfDue();
      const isLarge = value instanceof Map;
      parts.push(Buffer.from(`${separator}${JSON.stringify(key)}:${isLarge ? "" : JSON.stringify(value)}`));
      if (isLarge) await append(value);
      separator = ",";
    }
    parts.push(Buffer.from("}"));
  };
  await append(document);
  return Buffer.concat(parts);
}
