// The forms in which a client can ask to see objects: as rows of a Table, or as their metadata alone.
// Upstream: k8s.io/apiserver/pkg/endpoints/handlers/response.go.
import type { Clock } from "../../../base/clock.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { badRequest, notAcceptable } from "../../../model/status.ts";
import type { ServedKind } from "../../../registry/catalog.ts";
import type { ListMeta } from "../../../registry/list.ts";
import type { MediaRange } from "../accept.ts";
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
  item(object: KubeObject): unknown;
}

/** Never changes the objects that it shows. */
export interface View extends ListForm {
  one(object: KubeObject, withColumns: boolean): unknown;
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
  const item = ({ metadata }: KubeObject): object => ({ kind: "PartialObjectMetadata", apiVersion, metadata });
  const head = (metadata: ListMeta): object => ({ kind: "PartialObjectMetadataList", apiVersion, metadata });
  return { member: "items", head, item, one: item };
}

/** A resource without `get`, such as a review or a token request, has no Table. */
function hasTable({ kind: { type }, subresource }: ViewRequest): boolean {
  const { verbs } = type.subresources.find(({ name }) => name === subresource) ?? type;
  return verbs.includes("get");
}

function tableView(apiVersion: string, { kind, subresource, query, clock }: ViewRequest): View {
  const columns = columnsOf(kind, subresource);
  const definitions = columns.map(({ cell, ...definition }) => definition);
  const included = includedObject(apiVersion, query.get("includeObject") || "Metadata");
  const head = (metadata: object): object => ({ kind: "Table", apiVersion, metadata, columnDefinitions: definitions });
  const item = (object: KubeObject): object => {
    const now = clock.now();
    return { cells: columns.map(({ cell }) => cell(object, now)), object: included(object) };
  };
  const one = (object: KubeObject, withColumns: boolean): object => ({
    ...head({ resourceVersion: object.metadata.resourceVersion }),
    columnDefinitions: withColumns ? definitions : null,
    rows: [item(object)],
  });
  return { member: "rows", head, item, one };
}

function includedObject(apiVersion: string, policy: string): (object: KubeObject) => unknown {
  if (policy === "Metadata") return metadataView(apiVersion).item;
  if (policy === "Object") return (object) => object;
  if (policy === "None") return () => null;
  throw badRequest(`includeObject must be Metadata, Object or None, not ${JSON.stringify(policy)}`);
}
