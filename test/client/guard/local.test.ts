import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { expect, test } from "vitest";
import { mockServer, refusal } from "../../outbound/support.ts";
import { jwt } from "../support.ts";
import { mockedGuard } from "./support.ts";

const NOW = 1_800_000_000;
const issuer = "https://issuer.test";
const CLAIMS = {
  iss: issuer,
  aud: ["reports"],
  sub: "system:serviceaccount:shop:web",
  exp: NOW + 3600,
  "kubernetes.io": { namespace: "shop", serviceaccount: { name: "web", uid: "1" } },
};

async function keyNamed(kid) {
  const { privateKey, publicKey } = await generateKeyPair("ES256");
  const sign = (change = {}) => new SignJWT({ ...CLAIMS, ...change }).setProtectedHeader({ alg: "ES256", kid });
  return { jwk: { ...(await exportJWK(publicKey)), kid }, sign: (change) => sign(change).sign(privateKey) };
}
const [first, second, forged] = await Promise.all(["first", "second", "first"].map(keyNamed));

async function localGuard() {
  const published = { answer: [200, { keys: [first.jwk] }] };
  const { server, ca, calls: reads } = await mockServer(() => published.answer);
  const world = await mockedGuard({ cacheSeconds: 0, verifyLocally: { issuer, jwksUri: `${server}/keys`, ca } });
  return { ...world, published, reads, statusOf: async (token) => world.statusOf(await token, "authenticated") };
}

test("asks the API server nothing, and shows the issuer no credential", async () => {
  const { statusOf, calls, reads } = await localGuard();
  expect([await statusOf(first.sign()), await statusOf(first.sign({ nbf: NOW + 30 }))]).toEqual([200, 200]);
  expect(calls).toEqual([]);
  expect(reads).toMatchObject([{ url: "/keys", token: undefined }]);
});

test.each([
  { iss: `${issuer}/` },
  { aud: ["vault"] },
  { aud: undefined },
  { exp: NOW },
  { exp: undefined },
  { nbf: NOW + 120 },
  { sub: "admin" },
  { sub: "system:serviceaccount:kube-system:web" },
  { "kubernetes.io": undefined },
])("refuses claims with %o", async (change) => {
  expect(await (await localGuard()).statusOf(first.sign(change))).toBe(401);
});

test("refuses another key, no signature, and a symmetric one even if its key is published", async () => {
  const { statusOf, published } = await localGuard();
  const secret = Buffer.alloc(32, 7);
  published.answer[1].keys.push({ kty: "oct", kid: "shared", k: secret.toString("base64url") });
  const symmetric = new SignJWT(CLAIMS).setProtectedHeader({ alg: "HS256", kid: "shared" }).sign(secret);
  for (const token of [forged.sign(), jwt(CLAIMS), symmetric, "opaque"]) expect(await statusOf(token)).toBe(401);
});

test("finds a new key within 10 s without a read for each try, and drops an old one within 5 minutes", async () => {
  const { statusOf, published, reads, clock } = await localGuard();
  await statusOf(first.sign());
  published.answer = [200, { keys: [first.jwk, second.jwk] }];
  expect([await statusOf(second.sign()), reads.length]).toEqual([401, 1]);
  clock.advance(10_000);
  expect(await statusOf(second.sign())).toBe(200);
  published.answer = [200, { keys: [second.jwk] }];
  clock.advance(300_000);
  expect(await statusOf(first.sign())).toBe(401);
});

test.each([[refusal(403)], [[200, { keys: "none" }]]])("keys that cannot be read give 503: %j", async (answer) => {
  const { statusOf, published, clock } = await localGuard();
  await statusOf(first.sign());
  published.answer = answer;
  clock.advance(10_000);
  expect([await statusOf(second.sign()), await statusOf(first.sign())]).toEqual([503, 200]);
  clock.advance(300_000);
  expect(await statusOf(first.sign())).toBe(503);
});
