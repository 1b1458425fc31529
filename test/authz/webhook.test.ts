import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { describe, expect, onTestFinished, test } from "vitest";
import { issueServingCertificate } from "../../src/pki/issue.ts";
import { authority, kubeconfigOf, mockServer, saved } from "../outbound/support.ts";
import { adminBinding } from "../support/admin-binding.ts";
import { pathOf, testEngine } from "../support/engine.ts";
import { configFile, configText, RBAC, reply, webhookEntry } from "./webhook-support.ts";

const MAPS = "/api/v1/namespaces/default/configmaps";
const REVIEWS = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
const UNCACHED = { cacheAuthorizedRequests: false, cacheUnauthorizedRequests: false };

async function serverWith(answer, more = {}, order = (hook) => [RBAC, hook]) {
  const mock = typeof answer === "function" ? await mockServer(answer) : answer;
  const file = configFile(order(webhookEntry(mock, more)));
  return { ...(await testEngine({ options: { authorizationConfig: file } })), mock, file };
}

/** A webhook that holds every answer back until `release`. */
function held(status) {
  const gate = { asked: 0 };
  const released = new Promise((resolve) => Object.assign(gate, { release: resolve }));
  const reached = new Promise((resolve) => Object.assign(gate, { reach: resolve }));
  gate.answer = async () => {
    gate.asked++;
    gate.reach();
    await released;
    return reply(status);
  };
  gate.reached = () => reached;
  return gate;
}

async function rawServer(handle) {
  const server = createServer(await issueServingCertificate(authority, ["127.0.0.1"], Date.now()), handle);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { server: `https://127.0.0.1:${server.address().port}`, ca: authority.cert };
}

/** From now on the timers for which `isSkipped(milliseconds)` holds fire at once, and the clock jumps by that much. */
function skipWaits(clock, isSkipped) {
  const after = clock.after.bind(clock);
  clock.after = (milliseconds, task) => {
    if (isSkipped(milliseconds)) setImmediate(() => clock.advance(Math.ceil(milliseconds)));
    return after(milliseconds, task);
  };
}

test("by flags it sends v1beta1, and keeps an allow for 5 minutes and a refusal for 30 seconds", async () => {
  const mock = await mockServer(({ body }) => reply({ allowed: body.spec.user === "alice", reason: "ask ops" }));
  const authorizationWebhookConfigFile = saved(kubeconfigOf(mock, { token: "secret" }));
  const { as, clock } = await testEngine({
    options: { authorizationMode: ["Webhook"], authorizationWebhookConfigFile },
  });
  const callsAfter = async (milliseconds) => {
    clock.advance(milliseconds);
    expect((await as("alice").get(MAPS)).code).toBe(200);
    expect((await as("bob").get(MAPS)).body).toMatchObject({ code: 403, message: expect.stringMatching(/: ask ops$/) });
    return mock.calls.splice(0);
  };
  const [first] = await callsAfter(0);
  expect(first).toMatchObject({ token: "secret", body: { apiVersion: "authorization.k8s.io/v1beta1" } });
  expect(first.body.spec).toEqual({
    resourceAttributes: { namespace: "default", verb: "list", version: "v1", resource: "configmaps" },
    user: "alice",
    uid: "2",
    group: ["dev", "system:authenticated"],
  });
  const users = [];
  for (const step of [29_999, 1, 269_999, 1]) users.push((await callsAfter(step)).map(({ body }) => body.spec.user));
  expect(users).toEqual([[], ["bob"], ["bob"], ["alice"]]);
});

test("a write asks once, even without a cache", async () => {
  const { as, mock } = await serverWith(() => reply({ allowed: true }), UNCACHED);
  expect((await as("alice").post(MAPS, { metadata: { name: "a" } })).code).toBe(201);
  expect(mock.calls).toHaveLength(1);
});

describe("a failing webhook", () => {
  test.each([
    ["a string for a boolean", reply({ allowed: "true" })],
    ["an unreadable denial beside an allow", reply({ allowed: true, denied: "yes" })],
    ["another kind", [200, { kind: "TokenReview", status: { allowed: true } }]],
    ["another version", [200, { apiVersion: "authorization.k8s.io/v1beta1", status: { allowed: true } }]],
    ["null", [200, null]],
    ["an allow under an error code", [403, { status: { allowed: true } }]],
    ["an allow under a redirect", [302, { status: { allowed: true } }]],
  ])("that answers %s gives a 500 and is asked again next time", async (_, answer) => {
    const { as, mock, logged } = await serverWith(() => answer);
    for (const _ of [1, 2]) expect((await as("alice").get(MAPS)).code).toBe(500);
    expect(mock.calls).toHaveLength(2);
    expect(logged.filter(({ level }) => level === "error")).toMatchObject([{ name: "hook" }]);
  });

  test("that resets is tried five times", async () => {
    let calls = 0;
    const { as, clock } = await serverWith(await rawServer(({ socket }) => void (++calls && socket.destroy())), {
      timeout: "30s",
    });
    skipWaits(clock, (milliseconds) => milliseconds < 3000);
    const { code, body } = await as("alice").get(MAPS);
    expect([code, calls]).toEqual([500, 5]);
    expect(body.message).not.toContain("127.0.0.1");
  });

  test("that never ends its answer is cut off", async () => {
    const endless = await rawServer((_, response) => {
      const more = () => response.write(" ".repeat(65_536), (error) => error || more());
      response.write('{"status":{"allowed":true}}', more);
    });
    const { as } = await serverWith(endless);
    expect((await as("alice").get(MAPS)).code).toBe(500);
  });

  test.each([
    ["NoOpinion", 200],
    ["Deny", 500],
  ])("that hangs under %s leaves the request to end in %i, and delays nobody else", async (failurePolicy, code) => {
    const gate = held({ allowed: true });
    const more = { failurePolicy, matchConditions: [{ expression: "request.user == 'alice'" }] };
    const { as, create, clock } = await serverWith(gate.answer, more, (hook) => [hook, RBAC]);
    await create(adminBinding("alice"), adminBinding("bob"));
    const waiting = as("alice").get(MAPS);
    await gate.reached();
    expect((await as("bob").get(MAPS)).code).toBe(200);
    clock.advance(3000);
    expect([(await waiting).code, gate.asked]).toEqual([code, 1]);
  });

  test("ends the request even if several of them hang for longer than an answer is recalled", async () => {
    const mock = await mockServer(held({}).answer);
    const hooks = ["a", "b", "c", "d"].map((name) => webhookEntry(mock, { timeout: "30s" }, name));
    const { as, create, clock } = await serverWith(mock, {}, () => [...hooks, RBAC]);
    await create(adminBinding("alice"));
    skipWaits(clock, (milliseconds) => milliseconds === 30_000);
    expect((await as("alice").get(MAPS)).code).toBe(200);
  });
});

describe("what is taken away while a webhook is asked", () => {
  test("a token no longer reads", async () => {
    const gate = held({ allowed: true });
    const { as, admin, create } = await serverWith(gate.answer);
    const account = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "bot", namespace: "default" } };
    await create(account);
    const { body } = await admin.post(`${pathOf(account)}/token`, { spec: {} });
    const waiting = as(body.status.token).get(MAPS);
    await gate.reached();
    await admin.delete(pathOf(account));
    gate.release();
    expect((await waiting).code).toBe(401);
  });

  test.each([
    ["a right to impersonate", ({ as }) => as("alice", { "impersonate-user": "carol" }).get(MAPS)],
    [
      "a right to ask for a review",
      ({ as }) => as("alice").post(REVIEWS, { spec: { user: "carol", nonResourceAttributes: { path: "/a" } } }),
    ],
  ])("%s no longer counts", async (_, send) => {
    const gate = held({ allowed: true });
    const server = await serverWith(gate.answer, { matchConditions: [{ expression: "request.user == 'carol'" }] });
    await server.create(adminBinding("alice"));
    const waiting = send(server);
    await gate.reached();
    await server.admin.delete(pathOf(adminBinding("alice")));
    gate.release();
    expect((await waiting).code).toBe(403);
  });
});

test("a failure while impersonation is judged is a 403", async () => {
  const { as } = await serverWith(() => [400, {}]);
  expect((await as("alice", { "impersonate-user": "carol" }).get(MAPS)).code).toBe(403);
});

test("a watch ends once the webhook no longer allows it", async () => {
  let allowed = true;
  const { as, create, clock } = await serverWith(() => reply({ allowed }), UNCACHED);
  const { body } = await as("alice").open("GET", `${MAPS}?watch&fieldSelector=metadata.name=late`);
  allowed = false;
  clock.advance(60_000);
  await create({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "late", namespace: "default" } });
  let text = "";
  for await (const chunk of body) text += chunk;
  expect(JSON.parse(text)).toMatchObject({ type: "ERROR", object: { code: 403 } });
});

describe("a changed configuration file", () => {
  const rewrite = ({ file, clock }, text) => {
    writeFileSync(file, text);
    for (const _ of [1, 2]) clock.advance(1000);
  };

  test("takes effect, cached answers or not", async () => {
    const server = await serverWith(() => reply({ allowed: true }));
    expect((await server.as("alice").get(MAPS)).code).toBe(200);
    rewrite(server, configText([RBAC]));
    expect((await server.as("alice").get(MAPS)).code).toBe(403);
  });

  test.each([
    ["{", /not valid YAML/],
    [configText([RBAC, { type: "AlwaysAllow", name: "alwaysallow" }]), /takes a restart/],
  ])("is not used if it is %s", async (text, error) => {
    const server = await serverWith(() => reply({ denied: true }));
    rewrite(server, text);
    expect((await server.as("alice").get(MAPS)).code).toBe(403);
    expect(server.mock.calls).toHaveLength(1);
    expect(server.logged).toContainEqual(expect.objectContaining({ error: expect.stringMatching(error) }));
  });
});
