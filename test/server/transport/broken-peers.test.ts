// Each server that kubevouch asks, broken in each way. Where a broken answer says anything, it says yes.

import { once } from "node:events";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { SECOND } from "../../../src/base/clock.ts";
import { issueServingCertificate } from "../../../src/pki/issue.ts";
import { configuration, MAPS, map } from "../../admission/plugins/admission-webhooks/support.ts";
import { engineWithConfig, mockIssuer } from "../../authn/support.ts";
import { configFile, RBAC, webhookEntry } from "../../authz/webhook-support.ts";
import { authority, kubeconfigOf, saved } from "../../outbound/support.ts";
import { adminBinding } from "../../support/admin-binding.ts";
import { testEngine } from "../../support/engine.ts";

const SECRETS = "/api/v1/namespaces/default/secrets";
const serving = await issueServingCertificate(authority, ["127.0.0.1"], Date.now());

const FAULTS = {
  hangs: () => {},
  "hangs after a whole yes": (response, yes) => response.write(yes),
  resets: (response) => response.socket.destroy(),
  "resets after a whole yes": (response, yes) => response.write(yes, () => response.socket.destroy()),
  "answers what is not HTTP": (response, yes) => response.socket.end(yes),
  "answers what is not JSON": (response, yes) => response.end(`${yes}<html>`),
  "answers JSON of another shape": (response, yes) => response.end(`[${yes}]`),
  "answers without end": (response, yes) => {
    const more = () => response.write(" ".repeat(65_536), (error) => error || more());
    response.write(yes, more);
  },
};
/** The others must end without the help of a timeout. */
const waitsForTimeout = (fault) => fault.startsWith("hangs");

/** `yesTo(body, url)` is the good answer, and `behave` sends it. Nothing is sent before `release()`. */
async function peer(behave, yesTo) {
  const hold = { calls: 0, release: () => {} };
  const released = new Promise<void>((resolve) => Object.assign(hold, { release: resolve }));
  const server = createServer(serving, async (request, response) => {
    const body = request.method === "POST" ? await json(request) : undefined;
    hold.calls++;
    await released;
    behave(response, JSON.stringify(yesTo(body, request.url)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(hold, { server: `https://127.0.0.1:${server.address().port}`, ca: authority.cert });
}

async function tokenWebhook(behave) {
  const mock = await peer(behave, () => ({ status: { authenticated: true, user: { username: "dana" } } }));
  const engine = await testEngine({ options: { authenticationTokenWebhookConfigFile: saved(kubeconfigOf(mock)) } });
  await engine.create(adminBinding("dana"));
  return { mock, engine, token: "opaque" };
}

const issuerAt = (place) => async (behave) => {
  const issuer = await mockIssuer();
  const mock = await peer(behave, () => ({
    issuer: issuer.server,
    jwks_uri: `${issuer.server}/keys`,
    keys: issuer.keys.map(({ jwk }) => jwk),
  }));
  const entry = issuer.entry();
  if (place === "keys") issuer.document = { jwks_uri: mock.server };
  else entry.issuer.discoveryURL = mock.server;
  const engine = await engineWithConfig({ jwt: [entry] });
  await engine.create(adminBinding("dana"));
  return { mock, engine, token: await issuer.token() };
};

/** Under Deny, RBAC would allow. Under NoOpinion, nothing else would. */
const authorizationWebhook = (failurePolicy) => async (behave) => {
  const mock = await peer(behave, () => ({ status: { allowed: true } }));
  const matchConditions = [{ expression: "request.user == 'alice'" }];
  const authorizationConfig = configFile([
    webhookEntry(mock, { failurePolicy, matchConditions, timeout: "30s" }),
    RBAC,
  ]);
  const engine = await testEngine({ options: { authorizationConfig } });
  if (failurePolicy === "Deny") await engine.create(adminBinding("alice"));
  return { mock, engine, token: "alice" };
};

const admissionWebhook = (type, failurePolicy) => async (behave) => {
  const mock = await peer(behave, ({ apiVersion, kind, request: { uid } }) => ({
    apiVersion,
    kind,
    response: { uid, allowed: true },
  }));
  const engine = await testEngine();
  await engine.idle();
  await engine.create(adminBinding("alice"), configuration(type, mock, { failurePolicy, timeoutSeconds: 30 }));
  return { mock, engine, token: "alice" };
};

/** The pauses between tries pass at once, and no timeout does. */
function skipPauses(clock) {
  const after = clock.after.bind(clock);
  clock.after = (milliseconds, task) => {
    if (Number.isInteger(milliseconds)) return after(milliseconds, task);
    const immediate = setImmediate(task);
    return () => clearImmediate(immediate);
  };
}

describe.each([
  ["a token webhook", 401, tokenWebhook],
  ["an issuer's discovery", 401, issuerAt("discovery")],
  ["an issuer's key set", 401, issuerAt("keys")],
  ["an authorization webhook under Deny", 500, authorizationWebhook("Deny")],
  ["an authorization webhook under NoOpinion", 500, authorizationWebhook("NoOpinion")],
  ["a mutating webhook under Fail", 500, admissionWebhook("Mutating", "Fail")],
  ["a mutating webhook under Ignore", 201, admissionWebhook("Mutating", "Ignore")],
  ["a validating webhook under Fail", 500, admissionWebhook("Validating", "Fail")],
  ["a validating webhook under Ignore", 201, admissionWebhook("Validating", "Ignore")],
])("%s", (_, code, setUp) => {
  test("that works lets the write through", async () => {
    const { mock, engine, token } = await setUp((response, yes) => response.end(yes));
    mock.release();
    expect((await engine.as(token).post(MAPS, map())).code).toBe(201);
  });

  test.each(Object.keys(FAULTS))(`that %s gives ${code}, and holds up no other caller`, async (fault) => {
    const { mock, engine, token } = await setUp(FAULTS[fault]);
    await engine.create(adminBinding("bob"));
    skipPauses(engine.clock);
    const otherWrite = async () => (await engine.as("bob").post(SECRETS, { metadata: { generateName: "s" } })).code;
    const waiting = engine.as(token).post(MAPS, map());
    await vi.waitFor(() => expect(mock.calls).toBe(1), { interval: 5, timeout: 4000 });
    expect(await otherWrite()).toBe(201);
    mock.release();
    expect(await otherWrite()).toBe(201);
    if (waitsForTimeout(fault)) {
      // A round trip to the same peer would hang too, so a turn of the event loop has to deliver what was sent.
      await new Promise(setImmediate);
      engine.clock.advance(30 * SECOND);
    }
    expect((await waiting).code).toBe(code);
    expect((await engine.admin.get(`${MAPS}/a`)).code).toBe(code === 201 ? 200 : 404);
  });
});
