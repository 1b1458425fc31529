import { expect, test } from "vitest";
import { Cluster } from "../../bench/cluster/cluster.mjs";
import { CONTENDERS } from "../../bench/cluster/contenders.mjs";
import { range } from "../../bench/lists.mjs";
import { choicesOf, loadOf, VERBS } from "../../bench/tenant/generate.mjs";
import { admitTenant, codesOf, faultsOf, measure } from "../../bench/tenant/measure.mjs";
import { hasProtobuf } from "../../bench/tenant/protobuf.mjs";
import { create, get } from "../../bench/tenant/requests.mjs";
import { configMap, SHAPES } from "../../bench/tenant/shapes.mjs";
import { describeWith } from "../support/programs.ts";

const SLOW = { timeout: 120_000 };
const unpinned = () => ({ prefix: [] });
const withTenant = (work) =>
  Cluster.using(CONTENDERS.kubevouch, {}, async ({ t }) => work(await admitTenant(t), t), unpinned);

test("a row of seeds reaches every shape and verb, and a seed always gives the same load", () => {
  const row = range(300, choicesOf);
  expect(new Set(row.map(({ shape }) => shape))).toEqual(new Set(Object.keys(SHAPES)));
  expect(new Set(row.map(({ verb }) => verb))).toEqual(new Set(Object.keys(VERBS)));
  expect(choicesOf(7)).toEqual(row[7]);
});

test("a load fails just past each bound", () => {
  const atTheBounds = { stall: 300, growth: 500, unanswered: 0, alive: true };
  expect(faultsOf(atTheBounds)).toEqual([]);
  for (const past of [{ stall: 301 }, { growth: 501 }, { unanswered: 1 }, { alive: false }]) {
    expect(faultsOf({ ...atTheBounds, ...past })).toHaveLength(1);
  }
});

describeWith(["openssl"], "the tenant's loads", () => {
  test("every shape is stored as it was sent, in every form", SLOW, () =>
    withTenant(async (tenant) => {
      for (const [name, shape] of Object.entries(SHAPES)) {
        for (const form of ["json", "yaml", "protobuf"]) {
          const object = shape(`${name.toLowerCase()}-${form}`, 3);
          if (form === "protobuf" && !hasProtobuf(object)) continue;
          const { stringData, ...kept } = object;
          expect(await tenant.ask(create(object, form))).toMatchObject(stringData ? { data: stringData } : kept);
        }
      }
    }),
  );

  test.each(["keys", "widgetPorts"])("no verb is refused on %s", SLOW, (shape) =>
    withTenant(async (tenant, t) => {
      const collection = t.collection({ ...SHAPES[shape]("any", 1), metadata: { namespace: "t" } });
      for (const [seed, verb] of Object.keys(VERBS).entries()) {
        const small = { kilobytes: 1, count: 2, width: 1, watchers: 1, body: "json", otherVersion: false };
        const { prepare, work } = loadOf({ ...choicesOf(seed), ...small, shape, verb });
        await work(tenant, await prepare(tenant));
        const { codes, refusal } = tenant.takeAnswers();
        expect(
          codes.filter((code) => !(code < 300)),
          `${verb}: ${refusal}`,
        ).toEqual([]);
        await t.must(t.admin.delete(collection));
      }
    }),
  );

  test.runIf(process.platform === "linux")("a measurement shows what was refused", SLOW, async () => {
    const one = configMap("one");
    const load = {
      prepare: (tenant) => tenant.send(get(one)),
      work: (tenant) => tenant.send([create(one), create(one), get(one)]),
    };
    const result = await measure(CONTENDERS.kubevouch, load);
    expect(codesOf(result)).toBe("200×1 201×1 409×1 (set-up: 404×1)");
    expect(result).toMatchObject({ alive: true, unanswered: 0 });
    expect(result.stall).toBeGreaterThan(0);
  });
});
