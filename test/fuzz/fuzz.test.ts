import { expect, onTestFinished, test } from "vitest";
import { fuzz } from "./run.ts";
import { OBJECTS } from "./seeds.ts";
import { collectionOf, fuzzedEngine } from "./server.ts";
import { TARGETS } from "./targets.ts";

test.each(Object.keys(TARGETS))("%s withstands mutated inputs", { timeout: 120_000 }, async (name) => {
  const { accepted, refused } = await fuzz(TARGETS[name], { seed: 1 });
  expect(accepted + refused).toBeGreaterThanOrEqual(TARGETS[name].runs);
});

test("every seed is valid, so that its mutants reach the indexes", async () => {
  const engine = await fuzzedEngine(onTestFinished);
  for (const object of OBJECTS) {
    await engine.idle();
    const { code, body } = await engine.admin.post(collectionOf(object), object);
    expect.soft(code, body.message).toBe(201);
  }
});
