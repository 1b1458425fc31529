// Reading a live cluster. Every request is a paged list.

import { UsageError } from "../../base/usage-error.ts";
import type { ResourceType } from "../../model/kinds.ts";
import { apiVersionOf, type KubeObject, type ResourceId } from "../../model/objects.ts";
import { StatusError } from "../../model/status.ts";
import { SECRETS } from "../../model/types/core.ts";
import { CRDS } from "../../model/types/crd.ts";
import { RBAC_GROUP } from "../../model/types/rbac.ts";
import type { Endpoint } from "../../outbound/endpoint.ts";
import { ExchangeError } from "../../outbound/endpoint.ts";
import { listAll } from "../../outbound/list.ts";
import { BOOTSTRAP_TYPE } from "../../tokens/bootstrap-secret.ts";
import { TOKEN_SECRET_TYPE } from "../../tokens/legacy-secret.ts";
import type { ClusterState, InventoryItem } from "../inventory/inventory.ts";
import { filterStoredObject, KEPT_KINDS, type KeptKind } from "../inventory/kept-kinds.ts";

export interface LiveCluster {
  readonly endpoint: Endpoint;
  /** Resources that are not to be read, such as `secrets` or `jobs.batch`. */
  readonly without?: readonly string[];
  readonly onProgress?: (resource: ResourceId, count: number) => void;
}

/** A Secret of one of these types is itself a credential. The type of any other is not learnt. */
const TOKEN_TYPES = [TOKEN_SECRET_TYPE, BOOTSTRAP_TYPE];
/** One CRD can have a megabyte of schema. */
const CRD_PAGE_SIZE = "50";
const OPTIONAL = KEPT_KINDS.map(({ type }) => type).filter(({ group }) => group !== RBAC_GROUP);

/** Throws a UsageError unless each list is read to its end, or is one that an older cluster does not serve. */
export async function readCluster(cluster: LiveCluster): Promise<ClusterState> {
  const unread = new Set(cluster.without?.map(optionalResource));
  const items: InventoryItem[] = [];
  const refused: ResourceType[] = [];
  for (const kind of KEPT_KINDS.filter(({ type }) => !unread.has(type.id))) {
    try {
      for await (const object of listObjects(cluster, kind)) {
        // After a refusal, all that is left to learn is what else is refused.
        if (refused.length > 0) break;
        items.push({ resource: kind.type.id, object: filterStoredObject(kind, object), origin: { from: "cluster" } });
      }
    } catch (thrown) {
      const code = thrown instanceof StatusError ? thrown.code : undefined;
      if (code === 403) refused.push(kind.type);
      else if (code === 404 && OPTIONAL.includes(kind.type)) unread.add(kind.type.id);
      else throw listError(cluster, kind.type, thrown);
    }
  }
  if (refused.length > 0) throw missingPermissions(cluster, refused);
  return { items, unread: [...unread], blindSpots: [] };
}

async function* listObjects({ endpoint, onProgress }: LiveCluster, { type }: KeptKind): AsyncIterable<KubeObject> {
  const path = `/${type.group ? "apis" : "api"}/${apiVersionOf(type)}/${type.plural}`;
  const onPage = ({ count }: { count: number }): void => onProgress?.(type.id, count);
  const identity = { apiVersion: apiVersionOf(type), kind: type.kind };
  if (type.id !== SECRETS) {
    const query = type.id === CRDS ? { limit: CRD_PAGE_SIZE } : undefined;
    for await (const object of listAll(endpoint, path, { query, onPage }))
      yield { ...object, metadata: object.metadata ?? {} };
    return;
  }
  for (const secretType of [...TOKEN_TYPES, undefined]) {
    const fieldSelector = secretType ? `type=${secretType}` : TOKEN_TYPES.map((each) => `type!=${each}`).join();
    for await (const { metadata = {} } of listAll(endpoint, path, {
      metadataOnly: true,
      query: { fieldSelector },
      onPage,
    }))
      yield { ...identity, metadata, type: secretType } as KubeObject;
  }
}

function optionalResource(name: string): ResourceId {
  const type = OPTIONAL.find(({ id, plural, singular, shortNames }) =>
    [id, plural, singular, ...shortNames].includes(name),
  );
  if (type) return type.id;
  throw new UsageError(`--without does not take ${JSON.stringify(name)}; it takes ${plurals(OPTIONAL)}`);
}

function listError({ endpoint }: LiveCluster, { id }: ResourceType, thrown: unknown): unknown {
  if (!(thrown instanceof StatusError || thrown instanceof ExchangeError)) return thrown;
  return new UsageError(`cannot list ${id} at ${endpoint.server}: ${thrown.message}`);
}

function missingPermissions({ endpoint }: LiveCluster, refused: readonly ResourceType[]): UsageError {
  const advice = refused.every((type) => OPTIONAL.includes(type))
    ? `grant that, or accept an incomplete answer with --without ${plurals(refused)}`
    : "grant that, since there is no answer without all roles and bindings";
  const resources = refused.map(({ id }) => id).join(", ");
  return new UsageError(`${endpoint.server} does not let you "list" these in all namespaces: ${resources}; ${advice}`);
}

function plurals(types: readonly ResourceType[]): string {
  return types.map(({ plural }) => plural).join();
}
