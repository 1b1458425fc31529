// An index most likely throws at a field that it takes for granted, and random edits seldom hit just that one.
// So each seed is also created once without each of its members, and once with each struct that it lacks left empty.
import { expect, onTestFinished, test } from "vitest";
import { cloneJson } from "../../src/base/json.ts";
import { containersIn } from "./mutate.ts";
import { OBJECTS } from "./seeds.ts";
import { collectionOf, fuzzedEngine, schemaOfObject, verdictOf } from "./server.ts";

/** No index reads a workload, and the pod seed covers their templates. */
const SEEDS = OBJECTS.filter((seed) => schemaOfObject(seed) && !seed.spec?.template && !seed.spec?.jobTemplate);

function* variantsOf(seed) {
  const object = cloneJson(seed);
  const done = new Set();
  for (const [parent, schema] of [...containersIn(object, schemaOfObject(seed))]) {
    if (Array.isArray(parent)) continue;
    const additions = done.has(schema?.name) ? [] : emptyStructsFor(parent, schema);
    done.add(schema?.name);
    for (const [key, value] of [...Object.keys(parent).map((key) => [key, undefined]), ...additions]) {
      const before = parent[key];
      parent[key] = value;
      yield JSON.stringify(object);
      parent[key] = before;
    }
  }
}

function emptyStructsFor(parent, schema) {
  const absent = [...(schema?.fields?.values() ?? [])].filter(({ name }) => parent[name] === undefined);
  return absent.flatMap(({ name, schema: { type, items } }) => {
    if (type === "struct") return [[name, {}]];
    return items?.type === "struct" ? [[name, [{}]]] : [];
  });
}

test("no index depends on a field that validation lets be absent", { timeout: 120_000 }, async () => {
  const engine = await fuzzedEngine(onTestFinished);
  const send = async (method, url, body = undefined) => {
    await engine.idle();
    const reply = await engine.admin.send(method, url, body);
    expect(() => verdictOf(engine, reply), `${method} ${url} ${body}`).not.toThrow();
    return reply;
  };
  let created = 0;
  for (const seed of SEEDS) {
    for (const variant of variantsOf(seed)) {
      const { code, body } = await send("POST", collectionOf(seed), variant);
      if (code !== 201 || !body.metadata.name) continue;
      created++;
      const path = `${collectionOf(seed)}/${body.metadata.name}`;
      if (body.metadata.finalizers) await engine.admin.patch(path, { metadata: { finalizers: null } });
      await send("DELETE", `${path}?gracePeriodSeconds=0`);
    }
  }
  expect(created).toBeGreaterThan(250);
});
