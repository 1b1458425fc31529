import { expect, test } from "vitest";
import { ROLES } from "../../../src/model/types/rbac.ts";
import { binding, role } from "../../parity/lib/objects.mjs";
import { rule, user } from "../../parity/scenarios/support/access.mjs";
import { collectionOf, pathOf, testEngine } from "../../support/engine.ts";
import { timePerReading } from "../../support/slices.ts";

const list = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const onPods = (count, prefix = "p") => list(count, (i) => rule(`get pods named ${prefix}${i}`));
const bound = (name, target, who = "alice") => binding("default", name, target, [user(who)]);
const AUTHOR = role("default", "author", [rule("create rbac.authorization.k8s.io:roles,rolebindings")]);
const rulesOf = async (client) =>
  (await client.post("/apis/authorization.k8s.io/v1/selfsubjectrulesreviews", { spec: { namespace: "default" } })).body
    .status;

test("who holds a large role many times may hand on its rules, and not one more", async () => {
  const { create, as } = await testEngine();
  const large = role("default", "large", onPods(5000));
  await create(
    AUTHOR,
    bound("author", AUTHOR),
    large,
    list(30, (i) => bound(`b${i}`, large)),
  );
  const post = (object) => as("alice").post(collectionOf(object), object);
  expect((await post(bound("more", large, "bob"))).code).toBe(201);
  expect((await post(role("default", "part", onPods(4000)))).code).toBe(201);
  const { body } = await post(role("default", "wider", onPods(5001)));
  expect(body).toMatchObject({ code: 403, message: expect.stringMatching(/held: get pods named "p5000";/) });
});

test("a role grants until the last of its bindings to a subject is gone", async () => {
  const { create, admin, as } = await testEngine();
  const reader = role("default", "reader", [rule("list pods")]);
  const bindings = list(3, (i) => bound(`b${i}`, reader));
  await create(reader, bindings);
  for (const each of bindings) {
    expect((await as("alice").get("/api/v1/namespaces/default/pods")).code).toBe(200);
    await admin.delete(pathOf(each));
  }
  expect((await as("alice").get("/api/v1/namespaces/default/pods")).code).toBe(403);
});

test("a right that goes while the comparison waits for its turn is not handed on", async () => {
  const { create, as, store, rbac } = await testEngine();
  const large = role("default", "large", onPods(3000));
  await create(AUTHOR, bound("author", AUTHOR), large, bound("large", large));
  const key = { resource: ROLES, namespace: "default", name: "large" };
  const revision = Number(store.getMetadata(ROLES, "default", "large").resourceVersion);
  // The held roles are read before and after each comparison, so the third reading starts a write's last one.
  const [heldRoles, readings] = [rbac.heldRoles.bind(rbac), { count: 0 }];
  rbac.heldRoles = (...asked) => {
    if (++readings.count === 3) void store.commit(key, revision, undefined);
    return heldRoles(...asked);
  };
  timePerReading(1);
  const copy = role("default", "copy", onPods(3000));
  expect((await as("alice").post(collectionOf(copy), copy)).code).toBe(403);
  expect(readings.count).toBeGreaterThan(3);
  expect(store.has(ROLES, "default", "copy")).toBe(false);
});

test("a review of rules lists a large role once, and says when roles are left out", async () => {
  const { create, as } = await testEngine();
  const roles = list(4, (i) => role("default", `r${i}`, onPods(5000, `r${i}-`)));
  await create(
    roles,
    list(10, (i) => bound(`b${i}`, roles[0])),
  );
  const named = ({ resourceRules }) => resourceRules.filter(({ resourceNames }) => resourceNames).length;
  const whole = await rulesOf(as("alice"));
  expect([named(whole), whole.incomplete]).toEqual([5000, false]);
  await create(roles.map((each, i) => bound(`c${i}`, each)));
  const cut = await rulesOf(as("alice"));
  expect([named(cut), cut.incomplete]).toEqual([10_000, true]);
  expect(cut.evaluationError).toContain("those of 2 of the roles are left out");
});
