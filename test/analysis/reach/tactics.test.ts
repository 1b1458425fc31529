import fc from "fast-check";
import { expect, test } from "vitest";
import { Gains } from "../../../src/analysis/reach/gains.ts";
import { HeldPermissions } from "../../../src/analysis/reach/held-permissions.ts";
import { identity } from "../../../src/analysis/reach/move.ts";
import { impersonate } from "../../../src/analysis/reach/moves/impersonation.ts";
import { IN_NAMESPACE, movesFrom } from "../../../src/analysis/reach/tactics.ts";
import { Targets } from "../../../src/analysis/reach/targets.ts";
import { randomModel } from "./random-clusters.ts";

test("no move is missed by trying each kind only where it is worth it", { timeout: 60_000 }, () => {
  const fruitful = new Set();
  const property = fc.property(randomModel, (model) => {
    const targets = new Targets(model, []);
    for (const holder of [...targets.holders.values()].filter(({ name }) => name.length === 1)) {
      const position = { targets, powers: new HeldPermissions(targets), loot: new Gains() };
      position.powers.addActor(identity(holder));
      position.loot.add({ kind: "secrets", namespace: "a" }, 1);
      const everywhere = IN_NAMESPACE.flatMap(({ moves }) => {
        const found = ["", ...targets.namespaces].flatMap((namespace) => [...moves(position, namespace)]);
        if (found.length > 0) fruitful.add(moves);
        return found;
      });
      const tried = [...movesFrom(position)].filter(({ kind }) => kind !== "certificate");
      expect(JSON.stringify(tried)).toBe(JSON.stringify([...everywhere, ...impersonate(position)]));
    }
  });
  fc.assert(property, { seed: 11, numRuns: 60 });
  expect(fruitful.size).toBe(IN_NAMESPACE.length);
});
