import { createHash, createPublicKey, generateKeyPairSync } from "node:crypto";
import { decodeJwt, jwtVerify } from "jose";
import { expect, test } from "vitest";
import { ecKey, ISSUER, NOW, OBJECTS, tokenWorld } from "./world.ts";

test.each([
  ["RS256", generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey],
  ["ES256", ecKey("P-256")],
  ["ES384", ecKey("P-384")],
  ["ES512", ecKey("P-521")],
])("jose and the verifier accept an %s token", async (alg, key) => {
  const { issue, check } = tokenWorld(key);
  const { token } = await issue();
  const publicKey = createPublicKey(key);
  const spki = publicKey.export({ type: "spki", format: "der" });
  const { protectedHeader } = await jwtVerify(token, publicKey, { currentDate: new Date(NOW * 1000) });
  expect(protectedHeader).toEqual({ alg, kid: createHash("sha256").update(spki).digest("base64url") });
  expect(check(token)).toBe("valid");
});

test("writes Kubernetes' claims and no others", async () => {
  const { token, id } = await tokenWorld().issue({ pod: OBJECTS.pods, node: { name: "n" }, warnAfterSeconds: 60 });
  expect(decodeJwt(token)).toEqual({
    iss: ISSUER,
    sub: "system:serviceaccount:shop:web",
    aud: ["api"],
    iat: NOW,
    nbf: NOW,
    exp: NOW + 600,
    jti: id.slice("JTI=".length),
    "kubernetes.io": {
      namespace: "shop",
      serviceaccount: { name: "web", uid: "account-uid" },
      pod: { name: "web-1", uid: "pod-uid" },
      node: { name: "n" },
      warnafter: NOW + 60,
    },
  });
});
