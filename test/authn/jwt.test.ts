import { writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { HOUR, MINUTE, SECOND, timestamp } from "../../src/base/clock.ts";
import { testEngine } from "../support/engine.ts";
import {
  configText,
  engineWithConfig,
  fileWith,
  mockIssuer,
  nameOf,
  newKey,
  reviewed,
  revoke,
  revokeUser,
} from "./support.ts";

async function setUp(prepare = (_issuer) => {}) {
  const issuer = await mockIssuer();
  prepare(issuer);
  const engine = await engineWithConfig({ jwt: [issuer.entry()] });
  return {
    issuer,
    engine,
    nameFor: async (...args) => nameOf(engine.as(await issuer.token(...args))),
    rewrite(config) {
      writeFileSync(engine.path, configText(config));
      engine.clock.advance(SECOND);
      engine.clock.advance(SECOND);
    },
  };
}

test("an accepted token stops counting when it expires, or is revoked", async () => {
  const { issuer, engine } = await setUp();
  const [plain, named] = [engine.as(await issuer.token()), engine.as(await issuer.token({ jti: "j" }))];
  expect([await nameOf(plain), await nameOf(named)]).toEqual(["dana", "dana"]);
  await revoke(engine, "JTI=j");
  expect([await nameOf(plain), await nameOf(named)]).toEqual(["dana", 401]);
  engine.clock.advance(HOUR + 30 * SECOND);
  expect(await nameOf(plain)).toBe(401);
});

test("an issuer cannot end a revocation with a short-lived token of the same id", async () => {
  const { engine, nameFor } = await setUp();
  await revoke(engine, "JTI=j", { expirationTimestamp: timestamp(engine.clock.now() + MINUTE) });
  expect(await nameFor({ jti: "j" })).toBe(401);
  await engine.idle();
  engine.clock.advance(3 * HOUR);
  await engine.idle();
  expect((await engine.admin.get("/apis/kubevouch.io/v1/revocations/r")).code).toBe(200);
});

test("unknown keys cause one fetch a second, which finds a new key", async () => {
  const { issuer, engine, nameFor } = await setUp();
  expect(await nameFor()).toBe("dana");
  const [before, second] = [issuer.calls.length, newKey("second")];
  for (let i = 0; i < 20; i++) expect(await nameFor({}, { ...second, kid: `made-up-${i}` })).toBe(401);
  expect(issuer.calls.length).toBe(before + 1);
  issuer.keys.push(second);
  engine.clock.advance(SECOND);
  expect(await nameFor({}, second)).toBe("dana");
});

test("a key that the issuer withdraws stops counting within five minutes", async () => {
  const { issuer, engine } = await setUp();
  const client = engine.as(await issuer.token());
  expect(await nameOf(client)).toBe("dana");
  issuer.keys = [];
  engine.clock.advance(5 * MINUTE);
  await vi.waitFor(async () => expect(await nameOf(client)).toBe(401));
});

test("failed discovery is tried again after ten seconds, and tokens do not hasten it", async () => {
  const { issuer, engine, nameFor } = await setUp((made) => Object.assign(made, { intercept: () => [503, {}] }));
  expect(await nameFor()).toBe(401);
  issuer.intercept = () => undefined;
  engine.clock.advance(9 * SECOND);
  expect([await nameFor(), issuer.calls.length]).toEqual([401, 1]);
  engine.clock.advance(SECOND);
  await vi.waitFor(async () => expect(await nameFor()).toBe("dana"));
});

test("an issuer that hangs delays only a token with an unknown key", async () => {
  const { issuer, engine, nameFor } = await setUp();
  await nameFor();
  issuer.intercept = () => new Promise(() => {});
  const waiting = nameFor({}, newKey("other"));
  await vi.waitFor(() => expect(issuer.calls.length).toBe(3));
  expect([await nameFor({ sub: "erin" }), await nameOf(engine.as("alice"))]).toEqual(["erin", "alice"]);
  engine.clock.advance(10 * SECOND);
  expect([await waiting, await nameFor()]).toEqual([401, "dana"]);
});

test.each([
  [
    "keys over plain http",
    (made) => ({ document: { jwks_uri: `http://127.0.0.1:${made.port}/keys` } }),
    /not an https/,
  ],
  ["no document", () => ({ intercept: () => [200, "rubbish"] }), /does not name exactly this issuer/],
  ["a huge document", () => ({ document: { more: "x".repeat(2 ** 20) } }), /larger than/],
  ["too many keys", (made) => ({ keys: Array(257).fill(made.keys[0]) }), /at most 256 keys/],
])("an issuer with %s lets nobody in", async (_, change, error) => {
  const { engine, nameFor } = await setUp((made) => Object.assign(made, change(made)));
  expect(await nameFor()).toBe(401);
  expect(engine.logged).toContainEqual(expect.objectContaining({ error: expect.stringMatching(error) }));
});

test("a damaged key is passed over, and one for encryption verifies nothing", async () => {
  const sealing = newKey("sealing");
  const others = [{ jwk: { kty: "RSA" } }, { jwk: null }, { jwk: { ...sealing.jwk, use: "enc" } }];
  const { nameFor } = await setUp((made) => made.keys.push(...others));
  expect([await nameFor(), await nameFor({}, sealing)]).toEqual(["dana", 401]);
});

test("distributed groups are refused by name, and other distributed claims do not matter", async () => {
  const { issuer, engine, nameFor } = await setUp();
  const { error } = await reviewed(engine, await issuer.token({ _claim_names: { groups: "a" } }));
  expect(error).toMatch(/"groups" is a distributed claim/);
  expect(await nameFor({ _claim_names: { address: "a" } })).toBe("dana");
});

test("a changed file applies to tokens already seen, without a new fetch, and a bad one is not used", async () => {
  const { issuer, engine, rewrite } = await setUp();
  const client = engine.as(await issuer.token());
  await nameOf(client);
  rewrite({ jwt: [issuer.entry({ claimMappings: { username: { claim: "sub", prefix: "idp:" } } })] });
  expect([await nameOf(client), issuer.calls.length]).toEqual(["idp:dana", 2]);
  for (const bad of [{ jwts: [] }, { anonymous: { enabled: true } }]) {
    rewrite(bad);
    expect(await nameOf(client)).toBe("idp:dana");
  }
  expect(engine.logged.filter(({ level }) => level === "error")).toHaveLength(2);
  rewrite({ jwt: [] });
  expect(await nameOf(client)).toBe(401);
});

test.each([
  ["-", "dana"],
  ["idp:", "idp:dana"],
])("--oidc-username-prefix=%s names the user %s", async (oidcUsernamePrefix, name) => {
  const issuer = await mockIssuer();
  const flags = { oidcIssuerUrl: issuer.server, oidcClientId: "kube", oidcCaFile: fileWith(issuer.ca) };
  const engine = await testEngine({ options: { ...flags, oidcSigningAlgs: ["ES256"], oidcUsernamePrefix } });
  expect(await nameOf(engine.as(await issuer.token()))).toBe(name);
});

test.each([
  ["is gone", () => [404, {}]],
  ["keeps the old keys", (old) => [200, { keys: [old.jwk] }]],
])("tokens with a new key do not keep a moved key set from being found, if its old place %s", async (_, oldPlace) => {
  const { issuer, engine, nameFor } = await setUp();
  expect(await nameFor()).toBe("dana");
  const [[old], next] = [issuer.keys, newKey("next")];
  issuer.document = { jwks_uri: `${issuer.server}/moved` };
  issuer.intercept = ({ url }) => ({ "/keys": oldPlace(old), "/moved": [200, { keys: [next.jwk] }] })[url];
  for (let waited = 0; waited <= 5 * MINUTE; waited += 9 * SECOND) {
    engine.clock.advance(9 * SECOND);
    await nameFor({}, next);
  }
  expect([await nameFor({}, next), await nameFor({}, old)]).toEqual(["dana", 401]);
});

test("a revoked user needs a token that was issued later, from a later login", async () => {
  const { engine, nameFor } = await setUp();
  const iat = Math.floor(engine.clock.now() / SECOND);
  await revokeUser(engine, "dana");
  engine.clock.advance(SECOND);
  for (const old of [{}, { iat }, { iat: iat + 1, auth_time: iat }]) expect(await nameFor(old)).toBe(401);
  for (const fresh of [{ iat: iat + 1 }, { iat: iat + 1, auth_time: iat + 1 }])
    expect(await nameFor(fresh)).toBe("dana");
  expect(await nameFor({ sub: "erin" })).toBe("erin");
});
