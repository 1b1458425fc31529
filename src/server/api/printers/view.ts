// The forms in which a client can ask to see objects: as rows of a Table, or as their metadata alone.
// Upstream: k8s.io/apiserver/pkg/endpoints/handlers/response.go.
import type { Clock } from "../../../base/clock.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { badRequest, notAcceptable } from "../../../model/status.ts";
import type { ServedKind } from "../../../registry/catalog.ts";
import type { ListMeta } from "../../../registry/verbs/list.ts";
import type { MediaRange } from "../accept.ts";
import { AGE, type Column, CREATED_AT, NAME } from "./cells.ts";
import { columnsOf } from "./columns.ts";

/** The parts of a request that decide which views it can have. */
export interface ViewRequest {
  readonly kind: ServedKind;
  readonly subresource: string;
  readonly isList: boolean;
  readonly query: URLSearchParams;
  readonly clock: Clock;
}

/** A list split into its head and the items under `member`, so that it can be streamed. */
export interface ListForm {
  readonly member: string;
  head(metadata: ListMeta): object;
}

/** Works on JSON text, so that what it includes of an object need not be parsed. */
export interface View extends ListForm {
  /** The same for views that show an object of one kind alike. */
  readonly id: string;
  readonly includes: "Object" | "Metadata" | "None";
  /** If not, `item` can do with an object that has only its small metadata. */
  readonly readsContent: boolean;
  /** `included` is the JSON of what `includes` names. */
  item(object: () => KubeObject, included: string): string;
  /** An item as an answer or an event by itself. */
  one(item: string, resourceVersion: string | undefined, withColumns: boolean): string;
}

const VERSIONS = ["v1", "v1beta1"];

/** The view that the range names, or undefined if the request has no such view. */
export function selectView({ parameters }: MediaRange, request: ViewRequest): View | undefined {
  const [name, group, version = ""] = ["as", "g", "v"].map((key) => parameters.get(key));
  if (group !== "meta.k8s.io" || !VERSIONS.includes(version)) return undefined;
  const apiVersion = `${group}/${version}`;
  if (name === "Table") return hasTable(request) ? tableView(apiVersion, request) : undefined;
  const fitting = request.isList ? "PartialObjectMetadataList" : "PartialObjectMetadata";
  if (name === fitting) return metadataView(apiVersion);
  if (name !== "PartialObjectMetadata" && name !== "PartialObjectMetadataList") return undefined;
  throw notAcceptable(`the answer to this request cannot be a ${name}: ask for ${fitting}`);
}

function metadataView(apiVersion: string): View {
  return {
    id: `metadata ${apiVersion}`,
    includes: "Metadata",
    readsContent: false,
    member: "items",
    head: (metadata) => ({ kind: "PartialObjectMetadataList", apiVersion, metadata }),
    item: (_, metadata) => partialObject(apiVersion, metadata),
    one: (item) => item,
  };
}

function partialObject(apiVersion: string, metadata: string): string {
  return `{"kind":"PartialObjectMetadata","apiVersion":"${apiVersion}","metadata":${metadata}}`;
}

/** A resource without `get`, such as a review or a token request, has no Table. */
function hasTable({ kind: { type }, subresource }: ViewRequest): boolean {
  const { verbs } = type.subresources.find(({ name }) => name === subresource) ?? type;
  return verbs.includes("get");
}

function tableView(apiVersion: string, { kind, subresource, query, clock }: ViewRequest): View {
  const columns = columnsOf(kind, subresource);
  const definitions = columns.map(({ cell, ...definition }) => definition);
  const includes = parseInclusion(query.get("includeObject") || "Metadata");
  const head = (metadata: object): object => ({ kind: "Table", apiVersion, metadata, columnDefinitions: definitions });
  return {
    id: `table ${apiVersion} ${includes} ${subresource}`,
    includes,
    readsContent: includes === "Object" || !columns.every(isOfMetadata),
    member: "rows",
    head,
    item(read: () => KubeObject, included: string): string {
      const [object, now] = [read(), clock.now()];
      const cells = JSON.stringify(columns.map(({ cell }) => cell(object, now)));
      return `{"cells":${cells},"object":${includes === "Metadata" ? partialObject(apiVersion, included) : included}}`;
    },
    one(item: string, resourceVersion: string | undefined, withColumns: boolean): string {
      const table = { ...head({ resourceVersion }), columnDefinitions: withColumns ? definitions : null };
      return `${JSON.stringify(table).slice(0, -1)},"rows":[${item}]}`;
    },
  };
}

function isOfMetadata(column: Column): boolean {
  return [NAME, AGE, CREATED_AT].some(({ cell }) => cell === column.cell);
}

function parseInclusion(policy: string): View["includes"] {
  if (policy === "Metadata" || policy === "Object" || policy === "None") return policy;
  throw badRequest(`includeObject must be Metadata, Object or None, not ${JSON.stringify(policy)}`);
}
