// A wait that nobody planned for, anywhere in a handler or a plug-in, must not outlast the caller's access.
import { setImmediate } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { HOUR } from "../../../src/base/clock.ts";
import { notFound, StatusError } from "../../../src/model/status.ts";
import { jsonResponse } from "../../../src/server/transport/http.ts";
import { adminBinding } from "../../support/admin-binding.ts";
import { testEngine } from "../../support/engine.ts";

const BINDING = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/alice";
const MAPS = "/api/v1/namespaces/default/configmaps";
const TOKEN = "/api/v1/namespaces/default/serviceaccounts/default/token";
const REVIEWS = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
const review = { spec: { user: "bob", nonResourceAttributes: { verb: "get", path: "/a" } } };
const map = (name) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace: "default" } });

/** Alice may do anything. `waits` holds what admission or the authorizer awaits during her requests. */
async function setUp() {
  const waits = {};
  const phases = [];
  const outside = { refuses: false, checks: 0 };
  const runPhase = (chain, phase) => async (request) => {
    if (request.user.username === "alice") {
      phases.push(phase);
      await waits[phase]?.();
    }
    await chain[phase](request);
  };
  const wrapAuthorizer = (authorizer) => ({
    rulesFor: (user, namespace) => authorizer.rulesFor(user, namespace),
    async authorize(request) {
      const { username } = request.user;
      if (username === "bob") await waits.review?.();
      if (username !== "alice") return authorizer.authorize(request);
      outside.checks++;
      return outside.refuses ? { decision: "no-opinion" } : authorizer.authorize(request);
    },
  });
  const wrapAdmission = (chain) => ({ mutate: runPhase(chain, "mutate"), validate: runPhase(chain, "validate") });
  const engine = await testEngine({ testHooks: { wrapAdmission, wrapAuthorizer } });
  await engine.create(adminBinding("alice"), map("old"));
  await engine.idle();
  const revoke = () => engine.admin.delete(BINDING);
  return { ...engine, alice: engine.as("alice"), waits, phases, outside, revoke };
}

describe.each([
  ["answers", () => jsonResponse(200, { secret: true }), 200],
  ["fails", () => Promise.reject(notFound("secrets", "hidden")), 404],
])("a handler that waits and then %s", (_, answer, code) => {
  const serveAfter = (paths, wait) =>
    paths.add("/slow", async () => {
      await wait();
      return answer();
    });

  test("is heard by a caller who still has access", async () => {
    const { paths, alice } = await setUp();
    serveAfter(paths, setImmediate);
    expect((await alice.get("/slow")).code).toBe(code);
  });

  test("is not heard after the binding is deleted", async () => {
    const { paths, alice, revoke } = await setUp();
    serveAfter(paths, revoke);
    expect((await alice.get("/slow")).code).toBe(403);
  });

  test("is not heard after a change that the store and the clock do not show, as a reloaded file is", async () => {
    const { paths, alice, outside } = await setUp();
    serveAfter(paths, async () => {
      await setImmediate();
      outside.refuses = true;
    });
    expect((await alice.get("/slow")).code).toBe(403);
  });

  test("is not heard after the token expires", async () => {
    const { paths, admin, as, create, clock } = await setUp();
    await create(adminBinding("system:serviceaccount:default:default"));
    const holder = as((await admin.post(TOKEN, { spec: {} })).body.status.token);
    let delay = 0;
    serveAfter(paths, () => clock.advance(delay));
    expect((await holder.get("/slow")).code).toBe(code);
    delay = 2 * HOUR;
    expect((await holder.get("/slow")).code).toBe(401);
  });
});

describe.each(["mutate", "validate"])("after a plug-in waits in %s", (phase) => {
  test.each([
    ["a create", (alice) => alice.post(MAPS, map("new")), 201],
    ["a dry run", (alice) => alice.post(`${MAPS}?dryRun=All`, map("new")), 201],
    ["the create of what exists", (alice) => alice.post(MAPS, map("old")), 409],
    ["a patch that changes nothing", (alice) => alice.patch(`${MAPS}/old`, {}), 200],
    ["a delete", (alice) => alice.delete(`${MAPS}/old`), 200],
    ["a review", (alice) => alice.post(REVIEWS, review), 201],
    ["a token request", (alice) => alice.post(TOKEN, { spec: {} }), 201],
  ])("%s is refused only if access went meanwhile", async (_, send, code) => {
    const { alice, admin, create, waits, phases, revoke, keys } = await setUp();
    const sign = vi.spyOn(keys.tokenSigner, "sign");
    const before = (await admin.get(MAPS)).body.items;
    waits[phase] = revoke;
    expect((await send(alice)).code).toBe(403);
    expect([phases.at(-1), sign.mock.calls, (await admin.get(MAPS)).body.items]).toEqual([phase, [], before]);

    await create(adminBinding("alice"));
    waits[phase] = setImmediate;
    expect((await send(alice)).code).toBe(code);
  });
});

test("a review is not answered to a caller who lost access while it was decided", async () => {
  const { alice, waits, revoke } = await setUp();
  waits.review = revoke;
  expect((await alice.post(REVIEWS, review)).code).toBe(403);
});

test("a token is withheld from a caller who lost access while it was signed", async () => {
  const { alice, keys, revoke } = await setUp();
  vi.spyOn(keys.tokenSigner, "sign").mockImplementation(() => revoke().then(() => "signed"));
  expect((await alice.post(TOKEN, { spec: {} })).code).toBe(403);
});

test("a write that removes its own author's access is reported as stored", async () => {
  const { alice } = await setUp();
  expect([(await alice.delete(BINDING)).code, (await alice.get(MAPS)).code]).toEqual([200, 403]);
});

test("a commit that fails keeps its own error, since the write may have been stored", async () => {
  const { alice, store, outside } = await setUp();
  vi.spyOn(store, "commit").mockImplementationOnce(async () => {
    await setImmediate();
    outside.refuses = true;
    throw new StatusError(504, "Timeout", "may or may not have been stored");
  });
  expect((await alice.post(MAPS, map("new"))).code).toBe(504);
});

test("a review that waits for nothing checks its caller once", async () => {
  const { alice, outside } = await setUp();
  expect([(await alice.post(REVIEWS, review)).code, outside.checks]).toEqual([201, 1]);
});
