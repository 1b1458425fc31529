import fc from "fast-check";
import { expect, test } from "vitest";
import { movesFrom, NAMESPACED_MOVES } from "../../../src/analysis/reach/all-moves.ts";
import { ClusterIndex } from "../../../src/analysis/reach/cluster-index.ts";
import { Gains } from "../../../src/analysis/reach/gains.ts";
import { HeldPermissions } from "../../../src/analysis/reach/held-permissions.ts";
import { identityGain } from "../../../src/analysis/reach/move.ts";
import { impersonate } from "../../../src/analysis/reach/moves/impersonation.ts";
import { mutateWrites } from "../../../src/analysis/reach/moves/mutation.ts";
import { runHostPods } from "../../../src/analysis/reach/moves/new-host-pods.ts";
import { randomModel } from "./random-clusters.ts";

test("no move is missed by trying each kind only where it is worth it", { timeout: 60_000 }, () => {
  const fruitful = new Set();
  const property = fc.property(randomModel, (model) => {
    const cluster = new ClusterIndex(model, []);
    for (const subject of [...cluster.subjects.values()].filter(({ name }) => name.length === 1)) {
      const state = { cluster, permissions: new HeldPermissions(cluster), gains: new Gains(), closed: [] };
      state.permissions.addIdentity(identityGain(subject));
      state.permissions.addIdentity(identityGain({ kind: "User", name: "other" }));
      state.gains.add({ kind: "secrets", namespace: "a" }, 1);
      const everywhere = NAMESPACED_MOVES.flatMap(({ moves }) => {
        const found = ["", ...cluster.namespaces].flatMap((namespace) => [...moves(state, namespace)]);
        if (found.length > 0) fruitful.add(moves);
        return found;
      });
      const toNodes = runHostPods(state, new Set([""]));
      const tried = [...movesFrom(state)].filter(
        ({ kind }) => kind !== "certificate" && !kind.endsWith("bootstrap-token"),
      );
      expect(JSON.stringify(tried)).toBe(
        JSON.stringify([...everywhere, ...toNodes, ...impersonate(state), ...mutateWrites(state)]),
      );
    }
  });
  fc.assert(property, { seed: 11, numRuns: 60 });
  expect(fruitful.size).toBe(NAMESPACED_MOVES.length);
});
