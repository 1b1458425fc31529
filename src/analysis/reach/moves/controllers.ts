// Moves that have a controller apply objects with its own rights, or with those of an account that it impersonates.
// ../controllers has the table, and what each product's settings allow.
import { firstOf, memoized } from "../../../base/collections.ts";
import type { ClusterIndex } from "../cluster-index.ts";
import { APPLICATION_SETS, writeArgoObjects } from "../controllers/argo-cd.ts";
import { changeFluxInputs, fluxInputsIn, writeFluxObjects } from "../controllers/flux.ts";
import { describeInstallation, type Installation, installationsIn, lentAccount } from "../controllers/installations.ts";
import { mayMatchAny } from "../controllers/patterns.ts";
import { writeObject } from "../controllers/writes.ts";
import { rightsTest } from "../held-permissions.ts";
import { type Move, type SearchState, WRITE_VERBS } from "../move.ts";

const writeTest = (resources: Iterable<string>) =>
  rightsTest(Array.from(new Set(resources), (resource) => ({ verbs: WRITE_VERBS, resource })));

const writesObjectsOf = memoized(({ controller: { resources, product } }: Installation) =>
  writeTest(product === "Argo CD" ? [...resources, APPLICATION_SETS] : resources),
);

const writesFluxInputs = memoized((cluster: ClusterIndex) =>
  writeTest([...fluxInputsIn(cluster).values()].flat().flatMap(({ resource }) => [resource, `${resource}/status`])),
);

export function* useControllers(state: SearchState): Iterable<Move> {
  const { cluster, permissions } = state;
  for (const installation of installationsIn(cluster)) {
    const { product } = installation.controller;
    for (const namespace of cluster.namespacesAmong(permissions.namespacesWhere(writesObjectsOf(installation)))) {
      if (!product) yield* writeListedObjects(state, installation, namespace);
      else if (namespace)
        yield* (product === "Flux" ? writeFluxObjects : writeArgoObjects)(state, installation, namespace);
    }
  }
  if (fluxInputsIn(cluster).size === 0) return;
  for (const namespace of cluster.namespacesAmong(permissions.namespacesWhere(writesFluxInputs(cluster))))
    yield* changeFluxInputs(state, namespace);
}

/** For an entry of a rules file, which states what the built-in ones read from their settings. */
function* writeListedObjects(state: SearchState, installation: Installation, namespace: string): Iterable<Move> {
  const { cluster } = state;
  const { resources, namespaces, lends } = installation.controller;
  if (namespaces && !mayMatchAny(namespaces, namespace)) return;
  // A right in one namespace gives nothing on a cluster-scoped resource. One without a CRD may have either scope.
  const inScope = resources.filter(
    (id) => !namespace || cluster.model.types.find((type) => type.id === id)?.namespaced !== false,
  );
  const needs = firstOf(inScope, (resource) => writeObject(state, { kind: "controller", resource, namespace }));
  if (!needs) return;
  const lent =
    lends === "namespace-accounts"
      ? cluster.serviceAccountsIn(namespace).map((name) => lentAccount(cluster, namespace, name))
      : [lentAccount(cluster, installation.namespace, installation.serviceAccount)];
  const assumes = `${describeInstallation(installation)}, and applies what its objects say`;
  for (const gain of lent) yield { kind: "controller", needs, gain, assumes };
}
