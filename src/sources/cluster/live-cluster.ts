// Reading a live cluster. It is only listed, page by page, and never written to.

import { append } from "../../base/collections.ts";
import { UsageError } from "../../base/usage-error.ts";
import type { ResourceType } from "../../model/kinds.ts";
import { type KubeVersion, minorOf } from "../../model/kube-version.ts";
import { apiVersionOf, type KubeObject, type ResourceId } from "../../model/objects.ts";
import { StatusError } from "../../model/status.ts";
import { ADMISSION_POLICIES, ADMISSION_POLICY_BINDINGS } from "../../model/types/admission-policy.ts";
import { NAMESPACES, SECRETS } from "../../model/types/core.ts";
import { CRDS, type CustomResourceDefinition } from "../../model/types/crd.ts";
import { PODS } from "../../model/types/pod.ts";
import { RBAC_GROUP, ROLE_BINDINGS } from "../../model/types/rbac.ts";
import { CSI_DRIVERS, RESOURCE_SLICES } from "../../model/types/storage.ts";
import type { Endpoint } from "../../outbound/endpoint.ts";
import { ExchangeError } from "../../outbound/endpoint.ts";
import { listAll } from "../../outbound/list.ts";
import { BOOTSTRAP_TYPE } from "../../tokens/bootstrap-secret.ts";
import { TOKEN_SECRET_TYPE } from "../../tokens/legacy-secret.ts";
import { blindSpot } from "../inventory/blind-spots.ts";
import {
  type ControllerKind,
  CUSTOM_KINDS,
  filterControllerObject,
  KEPT_CONFIG_MAPS,
} from "../inventory/controller-objects.ts";
import type { BlindSpot, ClusterState, InventoryItem } from "../inventory/inventory.ts";
import { filterStoredObject, KEPT_KINDS, type KeptKind, onlyRestricts } from "../inventory/kept-kinds.ts";
import { distributionOfNodes, identifyServer } from "./identify.ts";

export interface LiveCluster {
  readonly endpoint: Endpoint;
  /** Resources that are not to be read, such as `secrets` or `jobs.batch`. */
  readonly without?: readonly string[];
  /** Where to look if the caller may not list everywhere, besides the namespaces that can be listed. */
  readonly namespaces?: readonly string[];
  readonly onProgress?: (resource: ResourceId, count: number) => void;
}

/** A Secret of one of these types is itself a credential. The type of any other is not learnt. */
const TOKEN_TYPES = [TOKEN_SECRET_TYPE, BOOTSTRAP_TYPE];
/** One CRD can have a megabyte of schema. */
const CRD_PAGE_SIZE = "50";
/** Few answers depend on these, so a caller who may not list them is not stopped. */
const DISPENSABLE: readonly ResourceId[] = [CSI_DRIVERS, ADMISSION_POLICIES, ADMISSION_POLICY_BINDINGS];
const OPTIONAL = KEPT_KINDS.map(({ type }) => type).filter(({ group }) => group !== RBAC_GROUP);

/** The caller may list too little for any answer. */
export class TooFewPermissionsError extends UsageError {}

/**
 * What the caller may list only in some namespaces is read there, and the rest is a blind spot. A list that is cut
 * short is a UsageError, and so are refusals that no namespace makes up for.
 */
export async function readCluster(cluster: LiveCluster): Promise<ClusterState> {
  const unread = new Set(cluster.without?.map(optionalResource));
  const { kubeVersion, distribution } = await identifyServer(cluster.endpoint).catch((thrown) => {
    throw explainFailure(cluster, "read the version", thrown);
  });
  const lists: InventoryItem[][] = [];
  const refused: KeptKind[] = [];
  for (const kind of KEPT_KINDS.filter(({ type }) => !unread.has(type.id))) {
    const list = await listItems(cluster, kind);
    if (typeof list !== "string") lists.push(list);
    else if (list === "forbidden" && !DISPENSABLE.includes(kind.type.id)) refused.push(kind);
    else if (isExpected(kind.type.id, kubeVersion)) unread.add(kind.type.id);
  }
  const blindSpots: BlindSpot[] = [];
  if (refused.length > 0) {
    const partial = await readNamespaces(cluster, refused, lists.flat());
    if (partial.namespacesRead.size === 0)
      throw missingPermissions(
        cluster,
        refused.map(({ type }) => type),
      );
    for (const { type } of refused) if (!partial.namespacesRead.has(type.id)) unread.add(type.id);
    lists.push(partial.items);
    blindSpots.push(...describePartialLists(partial.namespacesRead));
  }
  lists.push(await readControllerObjects(cluster, lists.flat(), unread));
  const items = lists.flat();
  return {
    items,
    unread: [...unread],
    blindSpots,
    kubeVersion,
    distribution: distribution ?? distributionOfNodes(items),
  };
}

/** Whether an answer lacks something without the resource. ResourceSlices are served only from 1.34 on. */
function isExpected(resource: ResourceId, version: KubeVersion | undefined): boolean {
  if (onlyRestricts(resource)) return false;
  return resource !== RESOURCE_SLICES || version === undefined || minorOf(version) >= 34;
}

/**
 * Lists the kinds of Flux and Argo CD that the cluster has a CRD for, and adds those that are refused to `unread`.
 * Argo CD's ConfigMaps only ever close a way, so an answer lacks nothing without them.
 */
async function readControllerObjects(
  cluster: LiveCluster,
  known: readonly InventoryItem[],
  unread: Set<ResourceId>,
): Promise<InventoryItem[]> {
  const lists: InventoryItem[][] = [];
  const crds = known.flatMap(({ resource, object }) => (resource === CRDS ? (object as CustomResourceDefinition) : []));
  for (const kind of CUSTOM_KINDS.values()) {
    const spec = crds.find(({ metadata }) => metadata.name === kind.resource)?.spec;
    const served = spec?.versions?.filter(({ served }) => served) ?? [];
    const version = served.find(({ storage }) => storage) ?? served[0];
    if (!spec || !version) continue;
    const list = await listControllerKind(cluster, kind, `/apis/${spec.group}/${version.name}/${spec.names?.plural}`);
    if (list) lists.push(list);
    else unread.add(kind.resource);
  }
  for (const [name, kind] of KEPT_CONFIG_MAPS)
    lists.push((await listControllerKind(cluster, kind, "/api/v1/configmaps", name)) ?? []);
  return lists.flat();
}

/** Undefined if the list is refused. */
async function listControllerKind(
  cluster: LiveCluster,
  kind: ControllerKind,
  path: string,
  name?: string,
): Promise<InventoryItem[] | undefined> {
  const items: InventoryItem[] = [];
  const query = name === undefined ? undefined : { fieldSelector: `metadata.name=${name}` };
  const trim = (object: KubeObject) =>
    filterControllerObject(kind, { ...object, metadata: object.metadata ?? {} }, "default");
  try {
    for await (const object of listAll(cluster.endpoint, path, { query, trim }))
      items.push({ resource: kind.resource, object, origin: { from: "cluster" } });
    return items;
  } catch (thrown) {
    if (thrown instanceof StatusError && [403, 404].includes(thrown.code)) return undefined;
    throw explainFailure(cluster, `list ${kind.resource}`, thrown);
  }
}

interface PartialLists {
  readonly items: InventoryItem[];
  readonly namespacesRead: Map<ResourceId, string[]>;
}

/** A namespace is passed over if the first two kinds are refused there, so that 1,000 others' namespaces cost little. */
async function readNamespaces(
  cluster: LiveCluster,
  refused: readonly KeptKind[],
  known: readonly InventoryItem[],
): Promise<PartialLists> {
  const listed = known.flatMap(
    ({ resource, object: { metadata } }) => (resource === NAMESPACES ? metadata.name : metadata.namespace) ?? [],
  );
  const candidates = [...new Set([...listed, ...(cluster.namespaces ?? []), "default"])].sort();
  const rank = ({ type }: KeptKind): number => (type.id === ROLE_BINDINGS || type.id === PODS ? 0 : 1);
  const kinds = refused.filter(({ type }) => type.namespaced).sort((a, b) => rank(a) - rank(b));
  const result: PartialLists = { items: [], namespacesRead: new Map() };
  for (const namespace of candidates) {
    let isReadable = cluster.namespaces?.includes(namespace) ?? false;
    for (const [index, kind] of kinds.entries()) {
      if (!isReadable && index === 2) break;
      const list = await listItems(cluster, kind, namespace);
      if (typeof list === "string") continue;
      isReadable = true;
      for (const item of list) result.items.push(item);
      append(result.namespacesRead, kind.type.id, namespace);
    }
  }
  return result;
}

function describePartialLists(namespacesRead: ReadonlyMap<ResourceId, readonly string[]>): BlindSpot[] {
  const byNamespaces = new Map<string, ResourceId[]>();
  for (const [resource, namespaces] of namespacesRead) append(byNamespaces, namespaces.join(", "), resource);
  return Array.from(byNamespaces, ([namespaces, resources]) => {
    const message = `the cluster's ${resources.join(", ")} were read only in these namespaces: ${namespaces}`;
    const fix = "read the cluster as somebody who may list them everywhere, or name another namespace with -n";
    return blindSpot({ type: "unread", message, fix }, message);
  });
}

async function listItems(
  cluster: LiveCluster,
  kind: KeptKind,
  namespace?: string,
): Promise<InventoryItem[] | "forbidden" | "unserved"> {
  const items: InventoryItem[] = [];
  try {
    for await (const object of listObjects(cluster, kind, namespace))
      items.push({ resource: kind.type.id, object, origin: { from: "cluster" } });
    return items;
  } catch (thrown) {
    const code = thrown instanceof StatusError ? thrown.code : undefined;
    if (code === 403) return "forbidden";
    if (code === 404 && OPTIONAL.includes(kind.type)) return "unserved";
    throw explainFailure(cluster, `list ${kind.type.id}`, thrown);
  }
}

/** Each object is reduced to what the inventory keeps as its page arrives. */
async function* listObjects(
  { endpoint, onProgress }: LiveCluster,
  kind: KeptKind,
  namespace?: string,
): AsyncIterable<InventoryItem["object"]> {
  const { type } = kind;
  const scope = namespace === undefined ? "" : `namespaces/${encodeURIComponent(namespace)}/`;
  const path = `/${type.group ? "apis" : "api"}/${apiVersionOf(type)}/${scope}${type.plural}`;
  const onPage = ({ count }: { count: number }): void => onProgress?.(type.id, count);
  const identity = { apiVersion: apiVersionOf(type), kind: type.kind };
  if (type.id !== SECRETS) {
    const query = type.id === CRDS ? { limit: CRD_PAGE_SIZE } : undefined;
    const trim = (object: KubeObject) => filterStoredObject(kind, { ...object, metadata: object.metadata ?? {} });
    yield* listAll(endpoint, path, { query, onPage, trim });
    return;
  }
  for (const secretType of [...TOKEN_TYPES, undefined]) {
    const fieldSelector = secretType ? `type=${secretType}` : TOKEN_TYPES.map((each) => `type!=${each}`).join();
    const trim = ({ metadata = {} }: KubeObject) =>
      filterStoredObject(kind, { ...identity, metadata, type: secretType } as KubeObject);
    yield* listAll(endpoint, path, { metadataOnly: true, query: { fieldSelector }, onPage, trim });
  }
}

function optionalResource(name: string): ResourceId {
  const type = OPTIONAL.find(({ id, plural, singular, shortNames }) =>
    [id, plural, singular, ...shortNames].includes(name),
  );
  if (type) return type.id;
  throw new UsageError(`--without does not take ${JSON.stringify(name)}; it takes ${plurals(OPTIONAL)}`);
}

function explainFailure({ endpoint }: LiveCluster, attempt: string, thrown: unknown): unknown {
  if (!(thrown instanceof StatusError || thrown instanceof ExchangeError)) return thrown;
  return new UsageError(`cannot ${attempt} at ${endpoint.server}: ${thrown.message}`);
}

function missingPermissions({ endpoint }: LiveCluster, refused: readonly ResourceType[]): UsageError {
  const advice = refused.every((type) => OPTIONAL.includes(type))
    ? `grant that, or accept an incomplete answer with --without ${plurals(refused)}`
    : "grant that, since there is no answer without all roles and bindings, or name a namespace that you may read with -n";
  const resources = refused.map(({ id }) => id).join(", ");
  return new TooFewPermissionsError(
    `${endpoint.server} does not let you "list" these in all namespaces: ${resources}; ${advice}`,
  );
}

function plurals(types: readonly ResourceType[]): string {
  return types.map(({ plural }) => plural).join();
}
