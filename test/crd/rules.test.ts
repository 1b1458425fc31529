import { expect, test } from "vitest";
import { readManifests } from "../../src/sources/manifests/manifests.ts";
import { DEFINITIONS, definition, WIDGET_DEFINITION, WIDGETS, widget } from "../support/definitions.ts";
import { testEngine } from "../support/engine.ts";
import { hasSamples, SAMPLES } from "../support/samples.ts";

const [string, integer] = [{ type: "string" }, { type: "integer" }];
const list = (items, maxItems = undefined) => ({ type: "array", items, maxItems });
const struct = (properties) => ({ type: "object", properties });
const ruled = (schema, ...rules) => ({
  ...schema,
  "x-kubernetes-validations": rules.map((rule) => (typeof rule === "string" ? { rule } : rule)),
});

async function serving(spec, version = {}) {
  const engine = await testEngine();
  await engine.create(definition({ spec, version }));
  await engine.idle();
  return { ...engine, attempt: (value) => engine.admin.post(`${WIDGETS}?dryRun=All`, widget("a", value)) };
}

test("rules in the style of the Gateway API", async () => {
  const tls = struct({
    mode: string,
    certificateRefs: list(struct({ name: string })),
    options: { type: "object", additionalProperties: string },
  });
  const listener = struct({
    name: string,
    port: integer,
    protocol: { ...string, maxLength: 255 },
    hostname: ruled(
      { ...string, maxLength: 253 },
      String.raw`self.matches(r"""^(\*\.)?[a-z0-9]([-a-z0-9.]*[a-z0-9])?$""")`,
    ),
    tls: ruled(tls, "self.mode == 'Terminate' ? size(self.certificateRefs) > 0 || size(self.options) > 0 : true"),
  });
  const { attempt } = await serving(
    struct({
      listeners: ruled(
        list(listener, 64),
        "self.all(l, l.protocol in ['HTTP', 'TCP', 'UDP'] ? !has(l.tls) : true)",
        "self.all(l1, self.exists_one(l2, l1.port == l2.port && (has(l1.hostname) && has(l2.hostname) ? l1.hostname == l2.hostname : !has(l1.hostname) && !has(l2.hostname))))",
        "self.filter(l, l.protocol == 'TCP').size() <= 1",
      ),
      timeouts: ruled(
        struct({ request: string, backend: string }),
        "!(has(self.request) && has(self.backend) && duration(self.request) != duration('0s') && duration(self.backend) > duration(self.request))",
      ),
      parent: ruled(struct({ namespace: string }), "!has(self.__namespace__) || self.__namespace__ != ''"),
    }),
  );
  const http = { name: "a", port: 80, protocol: "HTTP", hostname: "*.example.com" };
  const fields = async (spec) => (await attempt(spec)).body.details?.causes.map(({ field }) => field);
  expect(
    await fields({ listeners: [http, { ...http, port: 81 }], timeouts: { request: "2s", backend: "1s" } }),
  ).toBeUndefined();
  expect(await fields({ listeners: [http, http] })).toEqual(["spec.listeners"]);
  expect(await fields({ listeners: [{ ...http, hostname: "A" }] })).toEqual(["spec.listeners[0].hostname"]);
  expect(await fields({ timeouts: { request: "1s", backend: "2s" }, parent: { namespace: "" } })).toHaveLength(2);
});

test.runIf(hasSamples)("the definitions of a real product are accepted", async () => {
  const { admin } = await testEngine();
  const manifests = await readManifests([`${SAMPLES}/calico/calico.yaml`]);
  const definitions = manifests.map(({ object }) => object).filter(({ kind }) => kind === "CustomResourceDefinition");
  const replies = await Promise.all(definitions.map((each) => admin.post(`${DEFINITIONS}?dryRun=All`, each)));
  expect(new Set(replies.map(({ code, body }) => body.message ?? code))).toEqual(new Set([201]));
});

test("a rule counts from the write of its definition, and excuses what is unchanged", async () => {
  const { admin, attempt } = await serving(struct({ size: integer }));
  await admin.post(WIDGETS, widget("old", { size: 0 }));
  const { spec } = definition({ spec: struct({ size: ruled(integer, "self > 0") }) });
  await admin.patch(WIDGET_DEFINITION, { spec });
  expect((await attempt({ size: 0 })).body.message).toContain("spec.size: Invalid value: 0: failed rule: self > 0");
  const { code, headers } = await admin.patch(`${WIDGETS}/old`, { metadata: { labels: { a: "b" } } });
  expect([code, headers.warning]).toEqual([200, [expect.stringContaining("self > 0")]]);
});

test("a write to scale is held to the rules", async () => {
  const scale = { specReplicasPath: ".spec.size", statusReplicasPath: ".status.size" };
  const { admin } = await serving(struct({ size: ruled(integer, "self >= oldSelf") }), { subresources: { scale } });
  await admin.post(WIDGETS, widget("a", { size: 2 }));
  const code = async (replicas) => (await admin.patch(`${WIDGETS}/a/scale`, { spec: { replicas } })).code;
  expect([await code(1), await code(3)]).toEqual([422, 200]);
});

test("an object with a null field equals itself", async () => {
  const { admin } = await serving(ruled(struct({ a: { ...integer, nullable: true } }), "self == oldSelf"));
  await admin.post(WIDGETS, widget("a", { a: null }));
  const code = async (patch) => (await admin.patch(`${WIDGETS}/a`, patch)).code;
  expect([await code({ metadata: { labels: { a: "b" } } }), await code({ spec: { a: 1 } })]).toEqual([200, 422]);
});

test("a rule that costs too much refuses the object, and no further one runs", async () => {
  const { attempt } = await serving(
    struct({ all: ruled(list(integer, 1200), "self.all(a, self.all(b, a == b))", "size(self) < 99") }),
  );
  expect((await attempt({ all: Array(50).fill(1) })).code).toBe(201);
  const { causes } = (await attempt({ all: Array(1200).fill(1) })).body.details;
  expect(causes).toEqual([expect.objectContaining({ message: expect.stringContaining("cost limit") })]);
});

test("a stored definition that is over the estimated cost is served, and updated unless it gets worse", async () => {
  const { admin, attempt, store } = await serving(struct({ all: list(integer) }));
  const quadratic = ruled(list(integer), "self.all(a, self.all(b, a == b))");
  const specWith = (properties) => definition({ spec: struct(properties) }).spec;
  const update = async (properties) => (await admin.patch(WIDGET_DEFINITION, { spec: specWith(properties) })).code;
  expect(await update({ all: quadratic })).toBe(422);
  const key = {
    resource: "customresourcedefinitions.apiextensions.k8s.io",
    namespace: "",
    name: "widgets.example.com",
  };
  const crd = store.get(key.resource, "", key.name);
  crd.spec.versions = specWith({ all: quadratic }).versions;
  await store.commit(key, Number(crd.metadata.resourceVersion), crd);
  expect([(await attempt({ all: [1, 1] })).code, (await attempt({ all: [1, 2] })).code]).toEqual([201, 422]);
  expect(await update({ all: quadratic, size: ruled(integer, "self > 0") })).toBe(200);
  expect(await update({ all: quadratic, more: quadratic })).toBe(422);
});

test.for([
  ["without its text", [{}], "Required value"],
  ["beyond what may be compiled", Array(20_000).fill("true"), "too much work"],
] as const)("a definition with rules %s is refused", async ([, rules, text]) => {
  const { admin } = await testEngine();
  const { body } = await admin.post(DEFINITIONS, definition({ spec: ruled(integer, ...rules) }));
  expect([body.code, body.message]).toEqual([422, expect.stringContaining(text)]);
});
