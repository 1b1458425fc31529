// How each older version's default policy and resources differ from those of the version after it.
import { equalJson } from "../../src/base/json.ts";
import type { PolicyObject } from "../../src/model/default-policy.ts";
import type { ResourceType } from "../../src/model/kinds.ts";
import { type Difference, policyKey, typeKey } from "../../src/model/versions/differences.ts";

export interface Recording {
  readonly version: string;
  readonly policy: readonly PolicyObject[];
  readonly resources: readonly ResourceType[];
}

/** The recordings come newest first. */
export function olderDifferences(recordings: readonly Recording[]): Record<"policy" | "resources", unknown[]> {
  const steps = recordings.slice(1).map((older, index) => ({ older, newer: recordings[index] as Recording }));
  return {
    policy: steps.flatMap(({ older, newer }) => differences(older.version, older.policy, newer.policy, policyKey)),
    resources: steps.flatMap(({ older, newer }) =>
      differences(older.version, older.resources.map(withoutHash), newer.resources.map(withoutHash), typeKey),
    ),
  };
}

function differences<T>(
  upTo: string,
  older: readonly T[],
  newer: readonly T[],
  keyOf: (entry: T) => string,
): Difference<T>[] {
  const byKey = (all: readonly T[]): Map<string, T> => new Map(all.map((entry) => [keyOf(entry), entry]));
  const [before, after] = [byKey(older), byKey(newer)];
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((key) => !equalJson(before.get(key), after.get(key)))
    .map((key) => ({ upTo, key, entry: before.get(key) }));
}

/** The hash follows the stored version, which bears on no question. */
function withoutHash({ storageVersionHash: _hash, ...type }: ResourceType): ResourceType {
  return type;
}
