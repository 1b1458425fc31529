// `/metrics`, and the metrics that are computed at each scrape.
// Upstream: k8s.io/apiserver/pkg/server/routes/metrics.go.
import type { Metrics, Sample } from "../../../base/metrics.ts";
import type { Registry } from "../../../registry/request-context.ts";
import type { PathHandler } from "../paths.ts";
import { renderMetrics } from "./exposition.ts";

export function metricsRoute(metrics: Metrics, registry: Registry): PathHandler {
  const stored = { name: "apiserver_storage_objects", help: "Stored objects.", labels: ["resource"] };
  metrics.computed(stored, "gauge", () => storedObjects(registry));
  addProcessMetrics(metrics);
  return () => ({
    code: 200,
    headers: { "content-type": "text/plain; version=0.0.4; charset=utf-8" },
    body: renderMetrics(metrics),
  });
}

function storedObjects({ catalog, store }: Registry): Sample[] {
  const listed = catalog.types.filter(({ verbs }) => verbs.includes("list"));
  const resources = listed.flatMap(
    ({ group, version, plural }) => catalog.find(group, version, plural)?.storage.resource ?? [],
  );
  return [...new Set(resources)].map((resource) => [[resource], store.count({ resource, revision: store.revision })]);
}

function addProcessMetrics(metrics: Metrics): void {
  const add = (name: string, help: string, read: () => number): void =>
    metrics.computed({ name, help }, name.endsWith("_total") ? "counter" : "gauge", () => [[[], read()]]);
  add("process_cpu_seconds_total", "Processor time used.", () => {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1e6;
  });
  add("process_resident_memory_bytes", "Resident memory.", () => process.memoryUsage.rss());
  add("process_start_time_seconds", "When the process started, since the epoch.", () => performance.timeOrigin / 1000);
  add("nodejs_heap_size_used_bytes", "JavaScript heap in use.", () => process.memoryUsage().heapUsed);
}
