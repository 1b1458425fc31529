// With the extension and the lookup switched off, and issuers that are no URLs: what stops, and what goes on.
import { claims, pod, serviceAccount } from "../lib/objects.mjs";
import { filledToken, issue, legacySecret, ref, seeReview } from "./support/credentials.mjs";

export const prepare = async () => ({
  flags: {
    "service-account-extend-token-expiration": false,
    "service-account-lookup": false,
    "service-account-issuer": ["cluster", "earlier"],
  },
});

export default async function (t) {
  const legacy = legacySecret("default", "old", "app");
  const account = await t.create(serviceAccount("default", "app"));
  const workload = await t.create(legacy, pod("default", "app", { serviceAccountName: "app" }));
  const tokens = {
    legacy: await filledToken(t, legacy),
    unbound: await issue(t, account),
    bound: await issue(t, account, { expirationSeconds: 3607, boundObjectRef: ref(workload) }),
  };
  const { iss, aud, iat, exp, "kubernetes.io": inner } = claims(tokens.bound);
  await t.see("pod, 3607 s", { iss, aud, exp: exp - iat, warnafter: "warnafter" in inner });
  await t.see("discovery document", t.admin.get("/.well-known/openid-configuration"));
  await t.see("JWKS", t.admin.with({ accept: "*/*" }).get("/openid/v1/jwks"));

  for (const [name, token] of Object.entries(tokens)) await seeReview(t, `${name} token`, token);
  await t.see(
    "legacy secret gets a last-used label",
    t.admin.get(t.path(legacy)),
    ({ metadata }) => "kubernetes.io/legacy-token-last-used" in (metadata.labels ?? {}),
  );
  for (const item of [legacy, account]) await t.must(t.admin.delete(t.path(item)));
  await t.settle(11_000);
  for (const [name, token] of Object.entries(tokens))
    await seeReview(t, `${name} token after secret and account are deleted`, token);
}
