import fc from "fast-check";
import { expect, test } from "vitest";
import { SECOND } from "../../../src/base/clock.ts";
import { configMap, namespace, node, object, secret } from "../../parity/lib/objects.mjs";
import { cluster, KEEP, WIDGETS, widget } from "../support.ts";

const ref = ({ apiVersion, kind, metadata: { name, uid } }) => ({
  apiVersion,
  kind,
  name,
  uid,
  blockOwnerDeletion: true,
});
const item = (name, owners = [], more = {}) =>
  configMap("default", name, { metadata: { ownerReferences: owners.map(ref), ...more } });
const ownersOf = ({ metadata }) => metadata.ownerReferences?.map(({ name }) => name);
const dead = configMap("default", "dead", { metadata: { uid: "dead" } });
const FOREGROUND = { propagationPolicy: "Foreground" };
const ORPHAN = { propagationPolicy: "Orphan" };

test("an object stays while one owner does, and a namesake is no owner", async () => {
  const { create, remove, read, exist } = await cluster();
  const [left, right] = [await create(item("left")), await create(item("right"))];
  const child = await create(item("child", [left, right]));
  await remove(left);
  expect(ownersOf(await read(child))).toEqual(["right"]);
  await create(item("left"));
  expect(await exist(await create(item("late", [left])), child)).toEqual([false, true]);
});

test("owners count in the dependent's namespace and at cluster scope", async () => {
  const { create, remove, exist } = await cluster();
  const [owner, machine] = [await create(item("owner")), await create(namespace("other"), node("machine"))];
  const abroad = await create(secret("other", "abroad", { metadata: { ownerReferences: [ref(owner)] } }));
  const above = await create(node("above", { metadata: { ownerReferences: [ref(owner)] } }));
  const below = await create(item("below", [machine]));
  expect(await exist(owner, abroad, above, below)).toEqual([true, false, true, true]);
  await remove(owner);
  await remove(machine);
  expect(await exist(above, below)).toEqual([true, false]);
});

test("an owner of an unknown kind is not gone until its kind is defined", async () => {
  const { create, read, exist } = await cluster();
  const child = await create(item("child", [widget("default", "w", { uid: "w" }), dead]));
  expect(ownersOf(await read(child))).toEqual(["w", "dead"]);
  await create(WIDGETS);
  expect(await exist(child)).toEqual([false]);
});

test("custom objects and Leases are orphaned and collected, also when a definition goes", async () => {
  const { create, remove, read, exist, idle } = await cluster();
  await create(WIDGETS);
  await idle();
  const owner = await create(widget("default", "owner"));
  const metadata = { ownerReferences: [ref(owner)] };
  const custom = await create(widget("default", "child", metadata));
  const lease = await create(object("coordination.k8s.io/v1", "Lease", "lease", "default", { metadata }));
  await remove(owner, ORPHAN);
  expect([await read(owner), ownersOf(await read(custom)), ownersOf(await read(lease))]).toEqual(
    Array(3).fill(undefined),
  );
  expect((await read(custom)).spec).toEqual({ size: 1 });
  const many = await Promise.all(Array.from({ length: 300 }, (_, n) => create(item(`c${n}`, [custom]))));
  await remove(WIDGETS);
  expect(await exist(...many)).not.toContain(true);
});

test("a foreground delete waits for blocking dependents only", async () => {
  const { create, remove, change, exist } = await cluster();
  const owner = await create(item("owner"));
  const middle = await create(item("middle", [owner]));
  const blocking = await create(item("blocking", [middle], { finalizers: [KEEP] }));
  await create(
    item("loose", [], { finalizers: [KEEP], ownerReferences: [{ ...ref(owner), blockOwnerDeletion: false }] }),
  );
  await remove(owner, FOREGROUND);
  expect(await exist(owner, middle)).toEqual([true, true]);
  await change(blocking, { finalizers: null });
  expect(await exist(owner, middle, item("loose"))).toEqual([false, false, true]);
});

test("a restart finishes each kind of deletion, and an orphan survives its dead owner too", async () => {
  const first = await cluster();
  await first.controllers.stop();
  const children = [];
  for (const policy of ["Background", "Foreground", "Orphan"]) {
    const owner = await first.create(item(policy.toLowerCase()));
    children.push(await first.create(item(`of-${policy.toLowerCase()}`, [owner, dead])));
    await first.remove(owner, { propagationPolicy: policy });
  }
  const { exist } = await first.restart();
  expect(await exist(...children, item("foreground"), item("orphan"))).toEqual([false, false, true, false, false]);
});

test("an object that is adopted while its delete is on the way stays", async () => {
  const { create, remove, read, registry, admin, clock } = await cluster();
  const [owner, adopter] = [await create(item("owner")), await create(item("adopter"))];
  const child = await create(item("child", [owner]));
  const { validate } = registry.admission;
  registry.admission.validate = async (request) => {
    if (request.name !== "child" || request.operation !== "DELETE") return validate(request);
    await admin.patch("/api/v1/namespaces/default/configmaps/child", { metadata: { ownerReferences: [ref(adopter)] } });
  };
  await remove(owner);
  clock.advance(SECOND);
  expect(ownersOf(await read(child))).toEqual(["adopter"]);
});

test("in any graph, cycles included, a delete takes exactly those that lose all their owners", async () => {
  const { create, remove, change, exist, logged } = await cluster();
  const graphs = fc.array(fc.uniqueArray(fc.nat(4), { maxLength: 2 }), { minLength: 5, maxLength: 5 });
  const policies = fc.constantFrom("Background", "Foreground", "Orphan");
  let round = 0;
  const property = fc.asyncProperty(graphs, policies, async (graph, propagationPolicy) => {
    round++;
    const items = await Promise.all(graph.map((_, n) => create(item(`r${round}-${n}`))));
    await Promise.all(
      graph.map((owners, n) => change(items[n], { ownerReferences: owners.map((o) => ref(items[o])) })),
    );
    await remove(items[0], { propagationPolicy });
    const gone = new Set([0]);
    for (const _ of propagationPolicy === "Orphan" ? [] : graph) {
      for (const [n, owners] of graph.entries()) if (owners.length > 0 && owners.every((o) => gone.has(o))) gone.add(n);
    }
    expect(await exist(...items)).toEqual(graph.map((_, n) => !gone.has(n)));
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
  expect(logged.filter(({ level }) => level !== "info")).toEqual([]);
});
