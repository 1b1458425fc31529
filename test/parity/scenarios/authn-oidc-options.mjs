// The optional --oidc-* flags: email as the name, prefixed groups, required claims and signing algorithms.
import { now, openIdProvider, seeReview, seeSelf, signJwt, whoami } from "./support/credentials.mjs";

export async function prepare(space) {
  const [rsa, ec] = [space.key("idp-rsa.key"), space.key("idp-ec.key", "P-256")];
  const { url } = await openIdProvider(space, [rsa, ec]);
  const flags = {
    "oidc-issuer-url": `${url}/realm`,
    "oidc-client-id": "kube",
    "oidc-ca-file": space.path("ca.crt"),
    "oidc-username-claim": "email",
    "oidc-groups-claim": "teams",
    "oidc-groups-prefix": "oidc:",
    "oidc-required-claim": ["hd=example.com", "tier=gold"],
    "oidc-signing-algs": "ES256,PS256",
  };
  return { url, rsa, ec, flags };
}

export default async function (t, { url, rsa, ec }) {
  const token = (rest, key = ec, header) =>
    signJwt(
      {
        iss: `${url}/realm`,
        aud: "kube",
        email: "dana@example.com",
        hd: "example.com",
        tier: "gold",
        exp: now() + 600,
        ...rest,
      },
      key,
      header,
    );
  await t.until(() => whoami(t.bearer(token())));
  for (const teams of [undefined, "dev", ["dev", "ops"]])
    await seeSelf(t, `user with teams ${JSON.stringify(teams) ?? "missing"}`, t.bearer(token({ teams })));
  const cases = {
    "email verified": token({ email_verified: true }),
    "email not verified": token({ email_verified: false }),
    "no email": token({ email: undefined, sub: "dana" }),
    "first required claim differs": token({ hd: "example.org" }),
    "second required claim missing": token({ tier: undefined }),
    PS256: token({}, rsa, { alg: "PS256" }),
    RS256: token({}, rsa),
  };
  for (const [name, text] of Object.entries(cases)) await seeReview(t, name, text);
}
