import { describe, expect, test } from "vitest";
import { accessReview, binding, configMap, node, role, SAR } from "../../parity/lib/objects.mjs";
import { grant, question, RBAC, rule, user } from "../../parity/scenarios/support/access.mjs";
import { collectionOf, pathOf, testEngine } from "../../support/engine.ts";

const review = async ({ admin }, name, text, groups = []) =>
  (await admin.post(SAR, accessReview({ user: name, groups, ...question(text) }))).body.status;
const restart = async ({ stop, journal, generated, clock }, options = {}) => {
  await stop();
  return testEngine({ journal, generated, clock, options });
};
const AUTHOR = grant(null, "author", user("alice"), `create ${RBAC}:clusterroles`);

describe("escalation", () => {
  test("a right that goes while admission waits is not handed on", async () => {
    const { create, admin, as, registry } = await testEngine();
    const [reader, held] = grant(null, "reader", user("alice"), "get secrets");
    await create(AUTHOR, reader, held);
    const copy = role(null, "copy", reader.rules);
    expect((await as("alice").post(`${collectionOf(copy)}?dryRun=All`, copy)).code).toBe(201);
    const { validate } = registry.admission;
    registry.admission.validate = async () => {
      registry.admission.validate = validate;
      await admin.delete(pathOf(held));
    };
    expect((await as("alice").post(collectionOf(copy), copy)).body.message).toContain(
      "not currently held: get secrets",
    );
  });

  test("a role whose lists multiply beyond reason is refused without being compared", async () => {
    const { create, as } = await testEngine();
    await create(AUTHOR, grant(null, "core", user("alice"), "* *"));
    const words = (count) => Array.from({ length: count }, (_, i) => `w${i}`);
    const post = (count) =>
      as("alice").post(
        `${collectionOf(role(null))}?dryRun=All`,
        role(null, "wide", [
          { verbs: words(count), apiGroups: [""], resources: words(count), resourceNames: words(count) },
        ]),
      );
    expect((await post(10)).code).toBe(201);
    expect((await post(5000)).body).toMatchObject({
      code: 403,
      message: expect.stringContaining("too large to check for privilege escalation"),
    });
  });
});

describe("aggregation", () => {
  const part = role(null, "part", [rule("get example.com:widgets")], {
    metadata: { labels: { [`${RBAC}/aggregate-to-view`]: "true" } },
  });
  const admins = binding(null, "admins", role(null, "admin"), [user("alice")]);

  test("counts and stops counting with the write, before any controller has run", async () => {
    const engine = await testEngine();
    await engine.controllers.stop();
    await engine.create(admins, part);
    expect((await review(engine, "alice", "get example.com:widgets")).reason).toMatch(/admins.*admin.*part/);
    await engine.admin.delete(pathOf(part));
    expect((await review(engine, "alice", "get example.com:widgets")).allowed).toBe(false);
  });

  test("is stored before the server is ready, also without RBAC among the modes", async () => {
    const first = await testEngine();
    await first.controllers.stop();
    await first.create(part);
    const { admin } = await restart(first, { authorizationMode: ["Node"] });
    expect((await admin.get(pathOf(role(null, "admin")))).body.rules).toContainEqual(part.rules[0]);
  });
});

describe("the default roles at a start", () => {
  const discovery = role(null, "system:discovery");
  const bound = binding(null, "system:discovery", discovery);

  test("are not written again if nothing was changed", async () => {
    const first = await testEngine();
    expect((await restart(first)).store.revision).toBe(first.store.revision);
  });

  test("get back what was removed and keep what was added", async () => {
    const first = await testEngine();
    await first.admin.patch(pathOf(discovery), { rules: [rule("get /extra")] });
    await first.admin.patch(pathOf(bound), { subjects: [user("bob")] });
    await first.admin.delete(pathOf(role(null, "system:basic-user")));
    const second = await restart(first);
    expect((await review(second, "anybody", "get /apis", ["system:authenticated"])).allowed).toBe(true);
    expect((await review(second, "bob", "get /extra")).allowed).toBe(true);
    expect((await second.admin.get(pathOf(role(null, "system:basic-user")))).code).toBe(200);
  });

  test("stay narrowed where autoupdate is false", async () => {
    const first = await testEngine();
    await first.admin.patch(pathOf(bound), {
      subjects: null,
      metadata: { annotations: { "rbac.authorization.kubernetes.io/autoupdate": "false" } },
    });
    expect((await review(await restart(first), "anybody", "get /apis", ["system:authenticated"])).allowed).toBe(false);
  });

  test.each([
    [undefined, "system:discovery"],
    [["example.com/keep"], "cluster-admin"],
  ])("never add their subjects to a binding of another role (finalizers: %s)", async (finalizers, roleName) => {
    const first = await testEngine();
    await first.admin.delete(pathOf(bound));
    await first.create({
      ...binding(null, "system:discovery", role(null, "cluster-admin"), [user("bob")]),
      metadata: { name: "system:discovery", finalizers },
    });
    const second = await restart(first);
    expect((await second.admin.get(pathOf(bound))).body.roleRef.name).toBe(roleName);
    expect((await review(second, "anybody", "get secrets", ["system:authenticated"])).allowed).toBe(false);
  });
});

test("a stored configSource ties nothing once its gate is off", async () => {
  const first = await testEngine({ options: { featureGates: { DynamicKubeletConfig: true } } });
  const settings = configMap("default", "settings");
  await first.create(
    settings,
    node("node-a", { spec: { configSource: { configMap: { ...settings.metadata, kubeletConfigKey: "k" } } } }),
  );
  expect((await first.as("node-a").get(pathOf(settings))).code).toBe(200);
  expect((await (await restart(first)).as("node-a").get(pathOf(settings))).code).toBe(403);
});

test("a binding that was read before its deletion is not brought back by writing it again", async () => {
  const { create, admin } = await testEngine();
  const read = await create(binding("default", "gone", role(null, "admin"), [user("alice")]));
  await admin.delete(pathOf(read));
  expect((await admin.put(pathOf(read), read)).code).toBe(409);
  expect((await admin.put(pathOf(read), { ...read, metadata: { name: "gone" } })).code).toBe(201);
});

test("a default role that cannot be restored does not stop the start", async () => {
  const first = await testEngine();
  const annotations = { "rbac.authorization.kubernetes.io/autoupdate": null, a: "x".repeat(262_140) };
  await first.admin.patch(pathOf(role(null, "system:discovery")), { metadata: { annotations } });
  expect((await restart(first)).logged).toEqual([expect.objectContaining({ level: "warn", name: "system:discovery" })]);
});
