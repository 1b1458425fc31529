// One signing key and several verification keys, in each file format, as during a key rotation.

import { createPublicKey } from "node:crypto";
import { readFileSync } from "node:fs";
import { serviceAccount } from "../lib/objects.mjs";
import { accountClaims, issue, jwtHeader, keyId, publicPem, seeReview, signJwt } from "./support/credentials.mjs";

export async function prepare(space) {
  const keys = {
    current: space.key("current.key"),
    "old RSA private key": space.key("old.key"),
    "first of a bundle": space.key("first.key", "P-256"),
    "second of a bundle": space.key("second.key"),
    "PKCS#8 private key": space.key("third.key"),
    "EC private key": space.key("fourth.key", "P-384"),
    certificate: { privateKey: space.serving.key, publicKey: createPublicKey(space.serving.cert) },
    retired: space.signingKey,
  };
  const pkcs8 = ({ privateKey }) => privateKey.export({ type: "pkcs8", format: "pem" });
  const files = [
    keys["old RSA private key"].path,
    keys["EC private key"].path,
    space.file(
      "bundle.pem",
      `${publicPem(keys["first of a bundle"])}# a comment\n${publicPem(keys["second of a bundle"])}`,
    ),
    space.file("mixed.pem", pkcs8(keys["PKCS#8 private key"]) + readFileSync(space.serving.certFile)),
    space.file("current.pub", publicPem(keys.current)),
  ];
  return {
    keys,
    flags: {
      "service-account-key-file": files,
      "service-account-signing-key-file": space.file("current.p8", pkcs8(keys.current)),
    },
  };
}

export default async function (t, { keys }) {
  const account = await t.create(serviceAccount("default", "app"));
  const nameOf = (kid) => Object.keys(keys).find((name) => keyId(keys[name]) === kid);
  const token = await issue(t, account);
  await t.see("key of a new token", nameOf(jwtHeader(token).kid));
  await seeReview(t, "new token", token);
  for (const [name, key] of Object.entries(keys)) {
    await seeReview(t, `${name}: with its kid`, signJwt(accountClaims(account), key));
    await seeReview(t, `${name}: without kid`, signJwt(accountClaims(account), key, { kid: undefined }));
  }
  await seeReview(
    t,
    "old key under the kid of the current one",
    signJwt(accountClaims(account), keys["old RSA private key"], { kid: keyId(keys.current) }),
  );
  await t.see("JWKS", t.admin.with({ accept: "*/*" }).get("/openid/v1/jwks"), (body) =>
    Object.fromEntries(body.keys.map((jwk) => [nameOf(jwk.kid), { alg: jwk.alg, members: Object.keys(jwk).sort() }])),
  );
  await t.see(
    "algorithms",
    t.admin.get("/.well-known/openid-configuration"),
    (body) => body.id_token_signing_alg_values_supported,
  );
}
