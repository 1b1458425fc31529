// The body of the token-keys-es… scenarios, which differ only in the curve of the signing key.
import { createPublicKey } from "node:crypto";
import { serviceAccount } from "../../lib/objects.mjs";
import {
  accountClaims,
  filledToken,
  issue,
  jwtHeader,
  keyId,
  legacySecret,
  mask,
  seeName,
  seeReview,
  signedBy,
  signJwt,
} from "./credentials.mjs";

export const prepareCurve = (curve) => async (space) => {
  const key = space.key("ec.key", curve);
  return {
    key,
    stranger: space.key("stranger.key", curve),
    flags: { "service-account-key-file": key.path, "service-account-signing-key-file": key.path },
  };
};

export async function signingCurve(t, { key, stranger }) {
  const legacy = legacySecret("default", "old", "app");
  const account = await t.create(serviceAccount("default", "app"));
  await t.create(legacy);
  const { x, y } = key.publicKey.export({ format: "jwk" });
  const known = { kid: keyId(key), x, y };
  const jwks = await t.see("JWKS", t.admin.with({ accept: "*/*" }).get("/openid/v1/jwks"), (body) => mask(body, known));
  await t.see(
    "algorithms in the discovery document",
    t.admin.get("/.well-known/openid-configuration"),
    (body) => body.id_token_signing_alg_values_supported,
  );
  for (const [name, token] of Object.entries({
    requested: await issue(t, account),
    legacy: await filledToken(t, legacy),
  })) {
    await t.see(`${name} token: header`, mask(jwtHeader(token), known));
    await t.see(`${name} token: bytes of signature`, Buffer.from(token.split(".")[2], "base64url").length);
    await t.see(
      `${name} token: verifies with the published key`,
      signedBy(token, createPublicKey({ key: jwks.body.keys[0], format: "jwk" })),
    );
    await seeName(t, `${name} token: as a credential`, t.bearer(token));
  }
  await seeReview(t, "signed elsewhere with the key", signJwt(accountClaims(account), key));
  await seeReview(
    t,
    "signed with another key on the curve",
    signJwt(accountClaims(account), stranger, { kid: keyId(key) }),
  );
  await seeReview(
    t,
    "signed with an RSA key",
    signJwt(accountClaims(account), t.space.signingKey, { kid: keyId(key) }),
  );
}
