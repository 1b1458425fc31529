import type { VNode } from "preact";
import type { Origin as Place } from "../../src/sources/inventory/inventory.ts";

export function Origin({ origin }: { origin: Place | undefined }): VNode | null {
  if (!origin) return null;
  if (origin.from === "file") return <bdi class="origin">{`${origin.file}:${origin.line}`}</bdi>;
  return <span class="origin">{origin.from === "defaults" ? "Kubernetes default" : "in the cluster"}</span>;
}
