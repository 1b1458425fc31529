// The OpenAPI v3 document of one group and version. It lists only the operations that kubectl looks for.

import type { JsonObject } from "../../../base/json.ts";
import type { ResourceType } from "../../../model/kinds.ts";
import type { ServedKind } from "../../../registry/catalog.ts";
import { pathOfVersion } from "./groups.ts";
import { Components } from "./openapi-schemas.ts";
import { OPENAPI_INFO } from "./version.ts";

const WRITE_PARAMETERS = ["dryRun", "fieldManager", "fieldValidation"].map((name) => ({
  name,
  in: "query",
  schema: { type: "string" },
}));
const PATCH_TYPES = ["apply-patch+yaml", "json-patch+json", "merge-patch+json"];

export function openApiV3(kinds: readonly ServedKind[]): object {
  const components = new Components();
  const paths = Object.fromEntries(kinds.flatMap((kind) => buildPaths(kind, components.add(kind))));
  return {
    openapi: "3.0.0",
    info: OPENAPI_INFO,
    paths,
    components: { schemas: Object.fromEntries(components.schemas) },
  };
}

function buildPaths({ type, custom }: ServedKind, schema: JsonObject): [string, object][] {
  const collection = `${pathOfVersion(type)}${type.namespaced ? "/namespaces/{namespace}" : ""}/${type.plural}`;
  const scope = type.namespaced ? [pathParameter("namespace")] : [];
  // kubectl chooses between a strategic and a plain merge patch by this list.
  const patchTypes = custom ? PATCH_TYPES : [...PATCH_TYPES, "strategic-merge-patch+json"];
  const operation = (verb: string, more: object): object | undefined =>
    type.verbs.includes(verb) ? { ...responseFields(type, verb === "create" ? 201 : 200, schema), ...more } : undefined;
  const post = operation("create", requestFields(["json", "yaml"], schema));
  const item = { get: operation("get", {}), patch: operation("patch", requestFields(patchTypes, {})) };
  const paths: [string, object][] = [];
  if (post) paths.push([collection, { parameters: scope, post }]);
  if (item.get) paths.push([`${collection}/{name}`, { parameters: [...scope, pathParameter("name")], ...item }]);
  return paths;
}

function responseFields({ group, version, kind }: ResourceType, code: number, schema: JsonObject): object {
  return {
    responses: { [code]: { description: `The ${kind}`, content: { "application/json": { schema } } } },
    "x-kubernetes-group-version-kind": { group, version, kind },
  };
}

function requestFields(subtypes: readonly string[], schema: JsonObject): object {
  const content = Object.fromEntries(subtypes.map((subtype) => [`application/${subtype}`, { schema }]));
  return { parameters: WRITE_PARAMETERS, requestBody: { required: true, content } };
}

function pathParameter(name: string): object {
  return { name, in: "path", required: true, schema: { type: "string" } };
}
