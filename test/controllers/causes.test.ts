import { expect, test } from "vitest";
import { binding, configMap, namespace, role } from "../parity/lib/objects.mjs";
import { user } from "../parity/scenarios/support/access.mjs";
import { collectionOf, pathOf } from "../support/engine.ts";
import { timePerReading } from "../support/slices.ts";
import { cluster, KEEP } from "./support.ts";

const ownedBy = ({ metadata: { name, uid } }, child) =>
  configMap("t", child, { metadata: { ownerReferences: [{ apiVersion: "v1", kind: "ConfigMap", name, uid }] } });
const many = (count, make) => Array.from({ length: count }, (_, i) => make(`c${i}`));

async function tenant() {
  const engine = await cluster();
  await engine.create(namespace("t"), binding("t", "admin", role(null, "admin"), [user("alice")]));
  await engine.idle();
  return engine;
}

test("a cascade counts against whoever began it", async () => {
  const { create, as, store, idle } = await tenant();
  const root = await create(configMap("t", "root"));
  await create(ownedBy(await create(ownedBy(root, "child")), "grandchild"));
  await idle();
  const authors = [];
  store.followAll(({ name, author }) => authors.push([name, author]));
  await as("alice").delete(pathOf(root));
  await idle();
  expect(authors).toEqual(["root", "child", "grandchild"].map((name) => [name, "alice"]));
});

test("one tenant's garbage delays neither another's garbage nor a new namespace", async () => {
  const { create, admin, as, store, idle } = await tenant();
  const [hers, other] = [await create(configMap("t", "hers")), await create(configMap("t", "other"))];
  await create(
    many(300, (name) => ownedBy(hers, name)),
    ownedBy(other, "z"),
  );
  await idle();
  const order = [];
  store.followAll(({ name }) => order.push(name));
  timePerReading(1);
  await as("alice").delete(pathOf(hers));
  await admin.delete(pathOf(other));
  await admin.post(collectionOf(namespace("new")), namespace("new"));
  await idle();
  expect(order.filter((name) => /^c\d/.test(name))).toHaveLength(300);
  for (const name of ["z", "default"]) expect(order.slice(0, 100)).toContain(name);
});

test("objects that change while a terminating namespace is being read are counted once", async () => {
  const { create, admin, read, idle } = await tenant();
  const items = many(60, (name) => configMap("t", name, { metadata: { finalizers: [KEEP] } }));
  await create(items);
  timePerReading(1);
  await admin.delete(pathOf(namespace("t")));
  for (const item of items.filter((_, i) => i % 3 === 0)) {
    await admin.patch(pathOf(item), { metadata: { finalizers: null } });
    await admin.delete(pathOf(item));
  }
  await idle();
  const messages = (await read(namespace("t"))).status.conditions.map(({ message }) => message);
  expect(messages).toContain("Objects are left: configmaps (40)");
  expect(messages).toContain(`Finalizers are left: ${KEEP} (40)`);
});
