// Keeps the default ServiceAccount and the root CA ConfigMap in every active namespace, and the system namespaces in
// place.
// Upstream: k8s.io/kubernetes/pkg/controller/serviceaccount/serviceaccounts_controller.go.

import { equalJson, own } from "../../base/json.ts";
import type { ResourceId } from "../../model/objects.ts";
import {
  CONFIG_MAPS,
  NAMESPACES,
  ROOT_CA_CONFIG_MAP,
  SERVICE_ACCOUNTS,
  SYSTEM_NAMESPACES,
} from "../../model/types/core.ts";
import type { LocalClient } from "../../registry/local-client.ts";
import type { ObjectReader } from "../../store/cluster.ts";
import { parseKey } from "../../store/encoding.ts";
import type { ControllerContext } from "../controllers.ts";
import { retryOnWriteRace, type WorkQueue } from "../queue/work-queue.ts";

export interface RootCaSource {
  readonly rootCa: string;
  onChange(listener: () => void): void;
}

const DESCRIPTION = "kubernetes.io/description";

/** Resolves once a namespace has its default ServiceAccount, or an attempt to make it has failed. */
export type EnsureServiceAccount = (namespace: string) => Promise<void>;

/** A standby creates the ServiceAccount of a namespace that it has just created, since the leader may be dead. */
export function defaultServiceAccounts(context: ControllerContext, leads: () => boolean): EnsureServiceAccount {
  const { store, client, anyReplica } = context;
  const ensure = async (writer: LocalClient, namespace: string): Promise<void> => {
    if (store.has(SERVICE_ACCOUNTS, namespace, "default")) return;
    await writer.create(SERVICE_ACCOUNTS, { metadata: { namespace, name: "default" } });
  };
  const all = inEachNamespace(context, SERVICE_ACCOUNTS, "default", (namespace, cause) =>
    ensure(client.onBehalfOf(cause), namespace),
  );
  const madeHere = anyReplica.queue(async (namespace) => {
    if (isActive(store, namespace)) await ensure(anyReplica.client, namespace);
  });
  return async (namespace) => {
    if (leads()) await all.finished(namespace);
    if (leads() || store.has(SERVICE_ACCOUNTS, namespace, "default")) return;
    madeHere.add(namespace);
    await madeHere.finished(namespace);
  };
}

export function rootCaPublisher(context: ControllerContext, source: RootCaSource): void {
  let data = { "ca.crt": source.rootCa };
  source.onChange(() => {
    data = { "ca.crt": source.rootCa };
    for (const [key] of context.store.keysOf(NAMESPACES)) namespaces.add(parseKey(key).name);
  });
  const namespaces = inEachNamespace(context, CONFIG_MAPS, ROOT_CA_CONFIG_MAP, async (namespace, cause) => {
    const stored = context.store.get(CONFIG_MAPS, namespace, ROOT_CA_CONFIG_MAP);
    if (stored && equalJson(stored.data, data) && own(stored.metadata.annotations, DESCRIPTION)) return;
    const annotations = {
      ...stored?.metadata.annotations,
      [DESCRIPTION]: "The certificates with which to verify this cluster's API server.",
    };
    const wanted = {
      ...stored,
      metadata: { ...stored?.metadata, namespace, name: ROOT_CA_CONFIG_MAP, annotations },
      data,
    };
    const client = context.client.onBehalfOf(cause);
    await (stored ? client.update(CONFIG_MAPS, wanted) : client.create(CONFIG_MAPS, wanted));
  });
}

function inEachNamespace(
  { store, queue }: ControllerContext,
  resource: ResourceId,
  name: string,
  ensure: (namespace: string, cause: string) => Promise<void>,
): WorkQueue {
  const namespaces = queue(async (namespace, cause) => {
    if (isActive(store, namespace)) await ensure(namespace, cause);
  });
  store.follow(NAMESPACES, (change) => namespaces.add(change.name));
  store.follow(resource, (change) => {
    if (change.name === name) namespaces.add(change.namespace);
  });
  return namespaces;
}

function isActive(objects: ObjectReader, namespace: string): boolean {
  return objects.get(NAMESPACES, "", namespace)?.status?.phase === "Active";
}

export async function ensureSystemNamespaces(objects: ObjectReader, client: LocalClient): Promise<void> {
  await Promise.all(SYSTEM_NAMESPACES.map((name) => ensureNamespace(objects, client, name)));
}

export function ensureNamespace(objects: ObjectReader, client: LocalClient, name: string): Promise<void> {
  return retryOnWriteRace(async () => {
    if (!objects.get(NAMESPACES, "", name)) await client.create(NAMESPACES, { metadata: { name } });
  });
}

/** kube-node-lease may be deleted, but nodes need it. */
export function systemNamespaceController({ store, client, queue }: ControllerContext): void {
  const checks = queue(() => ensureSystemNamespaces(store, client));
  store.follow(NAMESPACES, ({ after }) => {
    if (!after) checks.add(NAMESPACES);
  });
}
