import fc from "fast-check";
import { expect, test } from "vitest";
import { check } from "../../../src/analysis/check/check.ts";
import { goalTest } from "../../../src/analysis/check/goals.ts";
import { groupsOf } from "../../../src/analysis/check/patterns.ts";
import { WayFinder } from "../../../src/analysis/check/way-finder.ts";
import { allSubjects, waysOf } from "../../../src/analysis/check/ways.ts";
import { ClusterIndex } from "../../../src/analysis/reach/cluster-index.ts";
import { searchReach } from "../../../src/analysis/reach/reach.ts";
import { Search, startAs } from "../../../src/analysis/reach/search.ts";
import { assumptionsIn, bestWay } from "../../../src/analysis/reach/ways.ts";
import { subjectText, userOf } from "../../../src/analysis/shared/subjects.ts";
import { modelOf } from "../../support/access-model.ts";
import { randomWorld } from "./random-worlds.ts";

const GOALS = [
  ["cluster-admin"],
  ["node"],
  ["read-secrets", ["b"]],
  [{ verbs: ["create"], apiGroups: [""], resources: ["pods/exec"] }, ["a"]],
];

/** Kubernetes' controllers are the same in every cluster, and their searches are the slowest. */
const ownSubjects = (cluster) =>
  allSubjects(cluster).filter(
    ({ namespace, name }) => namespace !== "kube-system" && !/^system:(?!serviceacc|nodes)/.test(name),
  );
const summary = (steps) => steps && { depth: steps.at(-1)?.depth ?? 0, proved: assumptionsIn(steps) === 0 };

test("check agrees with reach for each subject", { timeout: 120_000 }, () => {
  const kinds = new Set();
  const property = fc.property(randomWorld, (objects) => {
    const model = modelOf(objects);
    expect(model.inventory.problems).toEqual([]);
    const cluster = new ClusterIndex(model, []);
    const rules = [{ name: "admin", goal: "cluster-admin" }];
    const { violations } = check(model, { rules }, { now: 0 });
    const reported = new Map(violations.map(({ subject, steps }) => [subjectText(subject), steps]));
    for (const subject of ownSubjects(cluster)) {
      const [text, { clusterAdmin, path, steps }] = [subjectText(subject), searchReach(cluster, { subject })];
      for (const { kind } of steps) kinds.add(kind);
      const way = clusterAdmin ? path.map((id) => steps[id - 1]) : undefined;
      const byGroup = groupsOf(subject).some((name) => name !== subject.name && reported.has(`Group ${name}`));
      if (text === "Node master") expect([clusterAdmin, reported.has(text)]).toEqual([true, false]);
      else if (!byGroup) expect(summary(reported.get(text)), text).toEqual(summary(way));
      // NodeRestriction can keep a node from using what its group is given.
      else if (subject.kind !== "Node" || reported.has(text)) expect(clusterAdmin, text).toBe(true);
    }
  });
  fc.assert(property, { seed: 17, numRuns: 40, endOnFailure: true });
  expect([...kinds]).toEqual(
    expect.arrayContaining(["container-escape", "node-pod", "control-plane", "node-token", "bind", "mutating-webhook"]),
  );
});

test("shared, joined and joint searches give ways as short as a search of one's own", { timeout: 120_000 }, () => {
  let longWays = 0;
  const property = fc.property(
    randomWorld,
    fc.constantFrom(...GOALS),
    fc.constantFrom(0, 2, 6),
    (objects, goal, limit) => {
      const model = modelOf(objects);
      const cluster = new ClusterIndex(model, []);
      const [subjects, test] = [ownSubjects(cluster), goalTest(model, ...goal)];
      const ways = new Map(
        waysOf(new WayFinder(cluster, limit), subjects, test).map((way) => [way.subject, way.steps]),
      );
      for (const subject of subjects) {
        const alone = (provedOnly) => {
          const { steps, ends } = new Search(cluster, startAs([subject]), { isGoal: test.isGoal, provedOnly }).run();
          return bestWay(steps, ends);
        };
        const expected = test.pathsOf(userOf(subject)).length > 0 ? [] : (alone(true) ?? alone(false));
        const steps = ways.get(subject);
        expect(summary(steps), subjectText(subject)).toEqual(summary(expected));
        for (const [index, { id, after, needs }] of (steps ?? []).entries()) {
          expect([id, after.filter((earlier) => earlier >= id)]).toEqual([index + 1, []]);
          for (const { as, since } of needs) expect(as).toEqual(since ? steps[since - 1].gain.holder : subject);
        }
        if (steps?.length > 1) longWays++;
      }
    },
  );
  fc.assert(property, { seed: 17, numRuns: 60, endOnFailure: true });
  expect(longWays).toBeGreaterThan(30);
});
