// Which Go type each kind is.
import type { ResourceType } from "../../src/model/kinds.ts";
import { apiVersionOf, type GroupVersionKind } from "../../src/model/objects.ts";
import type { Definition } from "./openapi.ts";
import { shortName } from "./structs.ts";

type KindAndType = readonly [kind: GroupVersionKind, goName: string];

/** Still accepted by `pods/eviction`, though neither discovery nor OpenAPI lists it. */
const BETA_EVICTION: KindAndType = [
  { group: "policy", version: "v1beta1", kind: "Eviction" },
  "k8s.io/api/policy/v1beta1.Eviction",
];

/** The options of `exec`, `proxy` and the like are never a body, and have no definition. */
export function bodyKinds(resources: readonly ResourceType[], definitions: Map<string, Definition>): KindAndType[] {
  const key = (kind: GroupVersionKind): string => `${apiVersionOf(kind)} ${kind.kind}`;
  const served = new Set(resources.flatMap((type) => [type, ...type.subresources.map(({ kind }) => kind)]).map(key));
  const defined = [...definitions].flatMap(([goName, definition]) =>
    (definition["x-kubernetes-group-version-kind"] ?? []).map((kind): KindAndType => [kind, goName]),
  );
  return [...defined.filter(([kind]) => served.has(key(kind))), BETA_EVICTION];
}

/** The name of each kind's struct, by apiVersion and kind. */
export function kindsTable(kinds: readonly KindAndType[]): Record<string, Record<string, string>> {
  const table: Record<string, Record<string, string>> = {};
  for (const [kind, goName] of kinds.toSorted(([, a], [, b]) => (a < b ? -1 : 1))) {
    table[apiVersionOf(kind)] = { ...table[apiVersionOf(kind)], [kind.kind]: shortName(goName) };
  }
  return table;
}
