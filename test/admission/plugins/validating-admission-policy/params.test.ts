import { expect, test } from "vitest";
import { ParamResolver } from "../../../../src/admission/plugins/validating-admission-policy/params.ts";
import { configMap } from "../../../parity/lib/objects.mjs";
import { pathOf, testEngine } from "../../../support/engine.ts";

const REF = { selector: { matchLabels: { param: "yes" } }, parameterNotFoundAction: "Deny" };
const param = (name, text = "") => ({
  ...configMap("default", name, { metadata: { labels: { param: "yes" } } }),
  data: { text },
});

async function setUp(...objects) {
  const it = await testEngine();
  await it.create(objects);
  await it.idle();
  const resolver = new ParamResolver(it.store);
  const kind = it.registry.catalog.findVersion("v1", "ConfigMap");
  const find = async (pause) => {
    const names = [];
    for await (const { metadata } of resolver.find(kind, REF, "default", pause)) names.push(metadata.name);
    return names;
  };
  const pausesOfFind = async () => {
    let pauses = 0;
    await find(() => void pauses++);
    return pauses;
  };
  return { ...it, find, pausesOfFind };
}

test("a search sees one revision, and is not remembered if a write came during a pause", async () => {
  const { admin, create, find } = await setUp(param("m"));
  let swap: Promise<unknown> | undefined;
  const pause = () => (swap ??= create(param("a")).then(() => admin.delete(pathOf(param("m")))));
  expect(await find(pause)).toEqual(["m"]);
  expect(await find()).toEqual(["a"]);
});

test("a search pauses before each object, and only a small result is kept", async () => {
  const { create, pausesOfFind } = await setUp(param("a", "x".repeat(600_000)));
  // The other object is kube-root-ca.crt.
  expect([await pausesOfFind(), await pausesOfFind()]).toEqual([2, 0]);
  await create(param("b", "x".repeat(600_000)));
  expect([await pausesOfFind(), await pausesOfFind()]).toEqual([3, 3]);
});
