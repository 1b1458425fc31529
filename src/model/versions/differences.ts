// Older versions' data, kept as differences from the version after each. `npm run derive` records them.
import type { PolicyObject } from "../default-policy.ts";
import type { ResourceType } from "../kinds.ts";
import { isAtLeast, type KubeVersion } from "../kube-version.ts";
import { apiVersionOf } from "../objects.ts";

export interface Difference<T> {
  /** The newest version of which it is true. */
  readonly upTo: KubeVersion;
  readonly key: string;
  /** Absent if that version has no such entry. */
  readonly entry?: T;
}

export function policyKey({ object: { kind, metadata } }: PolicyObject): string {
  return [kind, metadata.namespace, metadata.name].filter(Boolean).join(" ");
}

export function typeKey(type: ResourceType): string {
  return `${apiVersionOf(type)} ${type.plural}`;
}

/** Steps back from the current entries to a version's. The differences come newest first. */
export function rollBack<T>(
  current: readonly T[],
  differences: readonly Difference<T>[],
  version: KubeVersion,
  keyOf: (entry: T) => string,
): T[] {
  const entries = new Map(current.map((entry) => [keyOf(entry), entry]));
  for (const { key, entry } of differences.filter(({ upTo }) => isAtLeast(upTo, version))) {
    if (entry) entries.set(key, entry);
    else entries.delete(key);
  }
  return [...entries.values()];
}
