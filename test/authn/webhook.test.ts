import { expect, test, vi } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../src/base/clock.ts";
import { encodeSegment, parseJwt } from "../../src/tokens/jwt.ts";
import { kubeconfigOf, mockServer, refusal, saved } from "../outbound/support.ts";
import { testEngine } from "../support/engine.ts";
import { nameOf, reviewed, revoke, revokeUser } from "./support.ts";

const ACCOUNTS = "/api/v1/namespaces/default/serviceaccounts";
const accept = (spec) => [
  200,
  { status: { authenticated: true, user: { username: "dana" }, audiences: spec.audiences } },
];

async function setUp(answer: (spec) => unknown = accept, options = {}) {
  const mock = await mockServer(({ body }) => answer(body.spec));
  const engine = await testEngine({
    options: { authenticationTokenWebhookConfigFile: saved(kubeconfigOf(mock)), ...options },
  });
  return { engine, calls: mock.calls, nameFor: (token) => nameOf(engine.as(token)) };
}

async function accountToken(engine, audiences) {
  await engine.admin.post(ACCOUNTS, { metadata: { name: "app" } });
  return (await engine.admin.post(`${ACCOUNTS}/app/token`, { spec: { audiences } })).body.status.token;
}

const WITHDRAWALS = {
  "is revoked": (engine, token) => revoke(engine, `JTI=${parseJwt(token).payload.jti}`),
  "is older than its account's Revocation": (engine) => revokeUser(engine, "system:serviceaccount:default:app"),
  "has lost its account": (engine) => engine.admin.delete(`${ACCOUNTS}/app`),
  "has expired": (engine) => engine.clock.advance(2 * HOUR),
};

test.each(Object.entries(WITHDRAWALS))("a token of ours that %s is not sent, for any audience", async (_, withdraw) => {
  const { engine, calls, nameFor } = await setUp();
  const token = await accountToken(engine, ["vault"]);
  expect(await nameFor(token)).toBe("dana");
  await withdraw(engine, token);
  for (const spelling of [token, `${token}==`]) expect(await nameFor(spelling)).toBe(401);
  expect((await reviewed(engine, token, ["vault"])).authenticated).toBeFalsy();
  expect(calls).toHaveLength(1);
});

test("a token that is revoked while the webhook thinks is refused", async () => {
  const { engine } = await setUp(async (spec) =>
    WITHDRAWALS["is revoked"](engine, spec.token).then(() => accept(spec)),
  );
  expect((await reviewed(engine, await accountToken(engine, ["vault"]))).error).toMatch(/revoked/);
});

test("another cluster's token under the same issuer name is sent", async () => {
  const { nameFor } = await setUp();
  expect(await nameFor(await accountToken(await testEngine(), undefined))).toBe("dana");
});

test("concurrent uses share a call, whose answer lasts two minutes", async () => {
  const { engine, calls, nameFor } = await setUp();
  await Promise.all(["t", "t", "t"].map(nameFor));
  engine.clock.advance(2 * MINUTE - 1);
  expect([await nameFor("t"), calls.length]).toEqual(["dana", 1]);
  engine.clock.advance(1);
  expect([await nameFor("t"), calls.length]).toEqual(["dana", 2]);
});

test("without a cache, a write still calls once", async () => {
  const { calls, nameFor } = await setUp(accept, { authenticationTokenWebhookCacheTtl: 0 });
  expect([await nameFor("t"), await nameFor("t"), calls.length]).toEqual(["dana", "dana", 2]);
});

test("made-up tokens do not push an accepted one out of the cache", { timeout: 60_000 }, async () => {
  const { calls, nameFor } = await setUp((spec) => (spec.token === "good" ? accept(spec) : [200, {}]));
  await nameFor("good");
  for (let i = 0; i < 2100; i++) await nameFor(`bad-${i}`);
  expect([await nameFor("good"), calls.length]).toEqual(["dana", 2101]);
  expect([await nameFor("bad-0"), calls.length]).toEqual([401, 2102]);
});

test("a webhook that hangs refuses its own caller and delays no other", async () => {
  const { engine, calls, nameFor } = await setUp((spec) =>
    spec.token === "slow" ? new Promise(() => {}) : accept(spec),
  );
  const waiting = nameFor("slow");
  await vi.waitFor(() => expect(calls).toHaveLength(1));
  expect([await nameFor("quick"), await nameFor("alice")]).toEqual(["dana", "alice"]);
  engine.clock.advance(30 * SECOND);
  expect(await waiting).toBe(401);
});

test.each([429, 504])("a %i is tried again", async (code) => {
  const { engine, calls, nameFor } = await setUp((spec) => (calls.length === 1 ? refusal(code) : accept(spec)));
  const waiting = nameFor("t");
  await vi.waitFor(
    () => {
      engine.clock.advance(100);
      expect(calls).toHaveLength(2);
    },
    { interval: 10, timeout: 4000 },
  );
  expect(await waiting).toBe("dana");
});

test.each([
  [[]],
  [{ kind: "SubjectAccessReview", status: { authenticated: true } }],
  [{ status: { authenticated: "true" } }],
  [{ status: { authenticated: true, user: { username: 7 } } }],
  [{ status: { authenticated: true, user: { username: "a", groups: "system:masters" } } }],
  [{ status: { authenticated: true, user: { username: "a", extra: { key: "value" } } } }],
  [{ status: { authenticated: true, user: { username: "a".repeat(2 ** 20) } } }],
])("malformed answer %# lets nobody in, and is not kept", async (answer) => {
  const { calls, nameFor } = await setUp(() => [200, answer]);
  expect([await nameFor("t"), await nameFor("t"), calls.length]).toEqual([401, 401, 2]);
});

test.each([
  (token) => refusal(403, "Forbidden", { message: token }),
  (token) => [200, { status: { error: `unknown: ${token}` } }],
])("a token that the webhook quotes reaches neither the log nor the error (%#)", async (answer) => {
  const { engine } = await setUp(({ token }) => answer(token));
  const { error } = await reviewed(engine, "s3cret");
  expect(error).toBeTruthy();
  expect(error + JSON.stringify(engine.logged)).not.toContain("s3cret");
});

test("a reviewer whose grant goes while the webhook thinks is not told the answer", async () => {
  const rbac = "rbac.authorization.k8s.io";
  const { engine } = await setUp(async (spec) => {
    if (spec.token === "slow") await engine.admin.delete(`/apis/${rbac}/v1/clusterrolebindings/reviewer`);
    return accept(spec);
  });
  await engine.create({
    apiVersion: `${rbac}/v1`,
    kind: "ClusterRoleBinding",
    metadata: { name: "reviewer" },
    roleRef: { kind: "ClusterRole", name: "system:auth-delegator" },
    subjects: [{ kind: "User", name: "alice" }],
  });
  const review = (token) => engine.as("alice").post("/apis/authentication.k8s.io/v1/tokenreviews", { spec: { token } });
  expect([(await review("quick")).code, (await review("slow")).code]).toEqual([201, 403]);
});

test("a revoked user is refused in spite of the cache, unless the token shows a later date", async () => {
  const { engine, nameFor } = await setUp();
  const iat = Math.floor(engine.clock.now() / SECOND);
  const jwt = (payload) => `${encodeSegment({ alg: "ES256" })}.${encodeSegment(payload)}.c2ln`;
  expect(await nameFor("opaque")).toBe("dana");
  await revokeUser(engine, "dana");
  const tokens = ["opaque", jwt({ iat }), jwt({ iat: iat + 1 })];
  expect(await Promise.all(tokens.map(nameFor))).toEqual([401, 401, "dana"]);
});
