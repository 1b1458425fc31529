// Whatever the server stores, each follower of the feed must take: one that throws makes every later answer a 503,
// and the next start fail. An input is a series of writes to a new server, which is then restarted.
import assert from "node:assert/strict";
import fc from "fast-check";
import { DAY } from "../../../src/base/clock.ts";
import { BUILT_IN_TYPES, builtInTypeOfKind } from "../../../src/model/kinds.ts";
import { apiVersionOf } from "../../../src/model/objects.ts";
import { mutants, oneOf } from "../mutate.ts";
import { DEFINITION, OBJECTS, POD, SUBRESOURCE_BODIES } from "../seeds.ts";
import { collectionOf, fuzzedEngine, objectEdit, verdictOf } from "../server.ts";

const TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io";
const OTHER_KINDS = BUILT_IN_TYPES.filter(({ verbs }) => verbs.includes("create"))
  .map((type) => ({ apiVersion: apiVersionOf(type), kind: type.kind, metadata: { name: "a" } }))
  .filter(({ apiVersion, kind }) => !OBJECTS.some((each) => each.apiVersion === apiVersion && each.kind === kind));
const SEEDS = [...OBJECTS, ...OTHER_KINDS];

const VERBS = {
  create: (client, path, body) => client.post(path.replace(/\/[^/]*$/, ""), body),
  update: (client, path, body) => client.put(path, body),
  merge: (client, path, body) => client.patch(path, body),
  strategic: (client, path, body) => client.patch(path, body, "strategic"),
  apply: (client, path, body) => client.patch(`${path}?fieldManager=a&force=true`, body, "apply"),
  post: (client, path, body) => client.post(path, body),
};

function writesOf(seed) {
  const { subresources = [{ name: "status" }, { name: "scale" }] } =
    builtInTypeOfKind(seed.apiVersion, seed.kind) ?? {};
  const write = (subresource, verbs, body) =>
    fc.record({
      seed: fc.constant(SEEDS.indexOf(seed)),
      subresource: fc.constant(subresource),
      verb: oneOf(verbs),
      user: oneOf(["admin", "admin", "admin", "admin", "admin", "node-a"]),
      body: mutants([body], objectEdit),
      afterwards: oneOf(["", "", "", "Background", "Foreground", "Orphan"]),
    });
  const whole = write("", ["create", "create", "create", "update", "merge", "strategic", "apply"], seed);
  const parts = subresources.map(({ name }) => {
    const isPosted = SUBRESOURCE_BODIES.has(name) && name !== "scale";
    return write(`/${name}`, isPosted ? ["post"] : ["update", "merge"], SUBRESOURCE_BODIES.get(name) ?? seed);
  });
  const weight = seed === POD || seed === DEFINITION ? 15 : OBJECTS.includes(seed) ? 3 : 1;
  return { weight, arbitrary: parts.length > 0 ? fc.oneof(whole, whole, fc.oneof(...parts)) : whole };
}

async function write(engine, { seed: index, subresource, verb, user, body, afterwards }) {
  const { admin } = engine;
  const seed = SEEDS[index];
  const collection = collectionOf(seed);
  const path = `${collection}/${seed.metadata.name}`;
  if (seed.kind === "Widget") await admin.post(collectionOf(DEFINITION), DEFINITION);
  if (verb === "create") verdictOf(engine, await admin.delete(`${path}?gracePeriodSeconds=0`));
  else verdictOf(engine, await admin.post(collection, seed));
  await engine.idle();
  // Some kinds take no update that does not name the version that it replaces.
  const { resourceVersion } = (await admin.get(path)).body.metadata ?? {};
  const sent = verb === "update" ? { ...body, metadata: { resourceVersion, ...body.metadata } } : body;
  const verdict = verdictOf(engine, await VERBS[verb](engine.as(user), path + subresource, sent));
  await engine.idle();
  verdictOf(engine, await admin.send("GET", collection, undefined, { accept: TABLE }));
  if (afterwards) verdictOf(engine, await admin.delete(`${path}?propagationPolicy=${afterwards}`));
  return verdict;
}

async function assertServing(engine) {
  await engine.idle();
  for (const path of ["/readyz", "/apis", "/openapi/v3", "/api/v1/namespaces"])
    assert(verdictOf(engine, await engine.admin.get(path)), `${path} is not served`);
}

export const objects = {
  runs: 5,
  inputs: fc.array(fc.noBias(fc.oneof(...SEEDS.map(writesOf))), { minLength: 1, maxLength: 120, size: "max" }),
  async check(writes, _shared, onFinished) {
    const engine = await fuzzedEngine(onFinished);
    const verdicts = [];
    for (const each of writes) verdicts.push(await write(engine, each));
    await assertServing(engine);
    await engine.stop();
    const restarted = await fuzzedEngine(onFinished, engine);
    restarted.clock.advance(2 * DAY);
    await assertServing(restarted);
    return verdicts;
  },
};
