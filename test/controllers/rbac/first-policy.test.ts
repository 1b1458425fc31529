import { expect, test } from "vitest";
import { cloneDefaultPolicy } from "../../../src/model/default-policy.ts";
import { testEngine } from "../../support/engine.ts";

const RESOURCES = [...new Set(cloneDefaultPolicy().map(({ resource }) => resource))];
const policyOf = ({ store }) => RESOURCES.flatMap((resource) => [...store.list(resource)]);
const comparable = ({ metadata: { uid, resourceVersion, ...metadata }, ...rest }) => ({ ...rest, metadata });

test("a new store gets the very roles and bindings that the write path and the aggregation make", async () => {
  const without = await testEngine({ options: { authorizationMode: ["Node"] } });
  expect(policyOf(without)).toEqual([]);
  await without.stop();
  const { journal, generated, clock } = without;
  const written = policyOf(await testEngine({ journal, generated, clock }));

  const first = policyOf(await testEngine({ generated, clock }));
  expect(first).toHaveLength(cloneDefaultPolicy().length);
  expect(first.map(comparable)).toStrictEqual(written.map(comparable));
  expect(new Set(first.map(({ metadata }) => metadata.uid)).size).toBe(first.length);
});

test("a second start finds nothing to mend in them", async () => {
  const first = await testEngine();
  const before = policyOf(first);
  await first.stop();
  expect(policyOf(await testEngine({ journal: first.journal, generated: first.generated }))).toEqual(before);
});
