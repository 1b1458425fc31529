// Creates the PriorityClasses that every cluster has.
// Upstream: k8s.io/kubernetes/pkg/registry/scheduling/rest/storage_scheduling.go.
import { PRIORITY_CLASSES, SYSTEM_PRIORITIES } from "../model/types/resource-policy.ts";
import type { LocalClient } from "../registry/local-client.ts";
import type { ObjectReader } from "../store/cluster.ts";
import { retryOnWriteRace } from "./queue/work-queue.ts";

export async function ensureSystemPriorityClasses(objects: ObjectReader, client: LocalClient): Promise<void> {
  const ensure = async (name: string, value: number): Promise<void> => {
    if (objects.get(PRIORITY_CLASSES, "", name)) return;
    const description = `For pods that ${name === "system-node-critical" ? "their node" : "the cluster"} cannot work without.`;
    await client.create(PRIORITY_CLASSES, { metadata: { name }, value, description });
  };
  await Promise.all(Array.from(SYSTEM_PRIORITIES, ([name, value]) => retryOnWriteRace(() => ensure(name, value))));
}
