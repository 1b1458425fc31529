import { createPublicKey, generateKeyPairSync } from "node:crypto";
import fc from "fast-check";
import { decodeProtectedHeader, SignJWT, UnsecuredJWT } from "jose";
import { expect, test, vi } from "vitest";
import { SECOND, timestamp } from "../../src/base/clock.ts";
import { ecKey, ISSUER, NOW, OBJECTS, tokenWorld } from "./world.ts";

const rsa = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;
const inner = (more) => ({ "kubernetes.io": { namespace: "shop", serviceaccount: OBJECTS.serviceaccounts, ...more } });
const CLAIMS = { iss: ISSUER, aud: ["api"], exp: NOW + 600, ...inner({}) };
const signed = (claims, header = {}, key = rsa) =>
  new SignJWT({ ...CLAIMS, ...claims })
    .setProtectedHeader({ alg: "RS256", ...header })
    .sign(key, { crit: { x: true } });

test.each([
  [{ exp: NOW - 60 }, "valid"],
  [{ exp: NOW - 61 }, "expired"],
  [{ exp: 0 }, "expired"],
  [{ exp: undefined }, "valid"],
  [{ exp: `${NOW + 600}` }, "malformed-claim"],
  [{ nbf: NOW + 60, iat: NOW + 60 }, "valid"],
  [{ nbf: NOW + 61 }, "not-yet-valid"],
  [{ iat: NOW + 61 }, "issued-in-future"],
  [{ iss: "old" }, "valid"],
  [{ iss: `${ISSUER}/` }, "foreign"],
  [{ iss: [ISSUER] }, "foreign"],
  [{ aud: "api" }, "valid"],
  [{ aud: "apis" }, "wrong-audience"],
  [{ aud: [] }, "valid"],
  [{ aud: [""] }, "wrong-audience"],
  [{ aud: 7 }, "malformed-claim"],
  [{ "kubernetes.io": undefined }, "object-gone"],
  [inner({ namespace: "other" }), "object-gone"],
  [inner({ serviceaccount: { name: "web" } }), "object-replaced"],
  [inner({ pod: {} }), "object-gone"],
  [inner({ pod: "web-1" }), "malformed-claim"],
  [inner({ node: { name: "node-a" } }), "object-replaced"],
  [inner({ pod: OBJECTS.pods, node: { name: "missing" } }), "valid"],
  [inner({ pod: OBJECTS.pods, secret: { name: "missing" } }), "object-gone"],
  [inner({ warnafter: 1 }), "valid"],
])("claims %j: %s", async (claims, expected) => {
  expect(tokenWorld(rsa).check(await signed(claims))).toBe(expected);
});

test("the key decides the algorithm, and a kid narrows the keys", async () => {
  const [current, stranger] = [ecKey(), ecKey()];
  const { check, issue } = tokenWorld(current, [current, createPublicKey(rsa)]);
  const { kid } = decodeProtectedHeader((await issue()).token);
  for (const alg of ["RS256", "RS512", "PS256", "PS384"]) expect(check(await signed({}, { alg }))).toBe("valid");
  expect(check(await signed({}, { kid }))).toBe("bad-signature");
  expect(check(await signed({}, { kid: "other" }))).toBe("unknown-key");
  expect(check(await signed({}, { crit: ["x"], x: 1 }))).toBe("critical-header");
  expect(check(new UnsecuredJWT(CLAIMS).encode())).toBe("bad-signature");
  const publicPem = Buffer.from(createPublicKey(rsa).export({ type: "spki", format: "pem" }));
  expect(check(await signed({}, { alg: "HS256" }, publicPem))).toBe("bad-signature");
  const jwk = createPublicKey(stranger).export({ format: "jwk" });
  expect(check(await signed({}, { alg: "ES256", jwk }, stranger))).toBe("bad-signature");
});

test("reports the wanted audiences that the token has, in the wanted order", async () => {
  const { issue, verifier, check } = tokenWorld();
  const { token } = await issue({ audiences: ["a", "b", "c"] });
  expect(verifier.verify(token, ["c", "x", "a"]).audiences).toEqual(["c", "a"]);
  expect(check(token)).toBe("wrong-audience");
  expect(check((await issue({ audiences: [] })).token, ["vault"])).toBe("wrong-audience");
});

test.each([
  ["serviceaccounts", {}],
  ["pods", { pod: OBJECTS.pods }],
  ["secrets", { secret: OBJECTS.secrets }],
  ["nodes", { node: OBJECTS.nodes }],
])("a token that has been used follows its object among %s at once", async (resource, binding) => {
  const { issue, check, cluster, clock } = tokenWorld();
  const { token } = await issue(binding);
  const metadata = OBJECTS[resource];
  cluster.put(resource, { metadata: { ...metadata, deletionTimestamp: timestamp(clock.now()) } });
  clock.advance(60 * SECOND);
  expect(check(token)).toBe("valid");
  clock.advance(1);
  expect(check(token)).toBe("object-deleted");
  cluster.remove(resource, metadata.namespace ?? "", metadata.name);
  expect(check(token)).toBe("object-gone");
  cluster.put(resource, { metadata: { ...metadata, uid: "another" } });
  expect(check(token)).toBe("object-replaced");
});

test("a signature is checked once, and counts only while its key is held and the token in date", async () => {
  const { issue, check, keys, clock } = tokenWorld();
  const { token } = await issue();
  const signerOf = vi.spyOn(keys, "signerOf");
  expect([check(token), check(token), signerOf.mock.calls.length]).toEqual(["valid", "valid", 1]);
  clock.advance(661 * SECOND);
  expect(check(token)).toBe("expired");
  vi.spyOn(keys, "holds").mockReturnValue(false);
  expect(check(token)).toBe("unknown-key");
});

test("no edit of a good token is accepted", async () => {
  const { issue, check } = tokenWorld();
  const { token } = await issue();
  expect(check(token)).toBe("valid");
  // The last character has spare bits, which are not part of the signature.
  const edits = fc.tuple(fc.nat(token.length - 2), fc.string({ maxLength: 2 }));
  const refused = ([at, text]) =>
    text === token[at] || check(token.slice(0, at) + text + token.slice(at + 1)) !== "valid";
  fc.assert(fc.property(edits, refused), { seed: 1, numRuns: 500 });
});
