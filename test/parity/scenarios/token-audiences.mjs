// Several --api-audiences and several issuers, as during a change of issuer.
import { claims, pod, serviceAccount } from "../lib/objects.mjs";
import {
  accountClaims,
  filledToken,
  issue,
  legacySecret,
  ref,
  seeName,
  seeReview,
  signJwt,
} from "./support/credentials.mjs";

const [NEW, OLD] = ["https://new.test/cluster", "https://old.test"];
export const prepare = async () => ({ flags: { "service-account-issuer": [NEW, OLD], "api-audiences": "one,two" } });

export default async function (t) {
  const legacy = legacySecret("default", "old", "app");
  const account = await t.create(serviceAccount("default", "app"));
  const workload = await t.create(legacy, pod("default", "app", { serviceAccountName: "app" }));
  const { iss, aud } = claims(await issue(t, account));
  await t.see("default issuer and audiences", { iss, aud });
  await t.see("discovery document", t.admin.get("/.well-known/openid-configuration"), (body) => ({
    issuer: body.issuer,
    keysAreOnThisServer: body.jwks_uri === `${t.url}/openid/v1/jwks`,
  }));

  const tokens = {
    "default token": await issue(t, account),
    "token for two": await issue(t, account, { audiences: ["two"] }),
    "token for two, vault, one": await issue(t, account, { audiences: ["two", "vault", "one"] }),
    "token for the issuer": await issue(t, account, { audiences: [NEW] }),
    "legacy token": await filledToken(t, legacy),
    "static token": "alice-token",
  };
  for (const [name, token] of Object.entries(tokens)) {
    for (const audiences of [undefined, ["one"], ["two", "one"], ["vault", "two"], [NEW]])
      await seeReview(t, `${name}, reviewed for ${audiences ?? "nothing"}`, token, { audiences });
    await seeName(t, `${name}, as a credential`, t.bearer(token));
  }

  for (const issuer of [NEW, OLD, `${OLD}/`, "https://new.test", "one"]) {
    await seeReview(
      t,
      `issued by ${issuer}`,
      signJwt(accountClaims(account, { iss: issuer, aud: ["one"] }), t.space.signingKey),
    );
  }
  for (const audiences of [["one"], ["two", "one"], ["one", "vault"], [NEW]]) {
    const { iat, exp } = claims(
      await issue(t, account, { audiences, expirationSeconds: 3607, boundObjectRef: ref(workload) }),
    );
    await t.see(`lifetime of a 3607 s pod token for ${audiences}`, exp - iat);
  }
}
