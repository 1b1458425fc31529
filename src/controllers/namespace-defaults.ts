// The two objects that every active namespace has.
import { equalJson, own } from "../model/json.ts";
import type { ResourceId } from "../model/objects.ts";
import { CONFIG_MAPS, NAMESPACES, ROOT_CA_CONFIG_MAP, SERVICE_ACCOUNTS } from "../model/types/core.ts";
import type { ControllerContext } from "./controllers.ts";
import type { WorkQueue } from "./work-queue.ts";

export interface RootCaSource {
  readonly rootCa: string;
  onChange(listener: () => void): void;
}

const DESCRIPTION = "kubernetes.io/description";

export function defaultServiceAccounts(context: ControllerContext): WorkQueue {
  return inEachNamespace(context, SERVICE_ACCOUNTS, "default", async (namespace) => {
    if (context.store.has(SERVICE_ACCOUNTS, namespace, "default")) return;
    await context.client.create(SERVICE_ACCOUNTS, { metadata: { namespace, name: "default" } });
  });
}

export function rootCaPublisher(context: ControllerContext, source: RootCaSource): void {
  let data = { "ca.crt": source.rootCa };
  source.onChange(() => {
    data = { "ca.crt": source.rootCa };
    for (const { metadata } of context.store.list(NAMESPACES)) namespaces.add(metadata.name ?? "");
  });
  const namespaces = inEachNamespace(context, CONFIG_MAPS, ROOT_CA_CONFIG_MAP, async (namespace) => {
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
    await (stored ? context.client.update(CONFIG_MAPS, wanted) : context.client.create(CONFIG_MAPS, wanted));
  });
}

function inEachNamespace(
  { store, queue }: ControllerContext,
  resource: ResourceId,
  name: string,
  ensure: (namespace: string) => Promise<void>,
): WorkQueue {
  const namespaces = queue(async (namespace) => {
    if (store.get(NAMESPACES, "", namespace)?.status?.phase === "Active") await ensure(namespace);
  });
  store.follow(NAMESPACES, (change) => namespaces.add(change.name));
  store.follow(resource, (change) => {
    if (change.name === name) namespaces.add(change.namespace);
  });
  return namespaces;
}
