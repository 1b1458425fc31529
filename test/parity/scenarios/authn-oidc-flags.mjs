// The --oidc-* flags with only the required ones set: the name is prefixed with the issuer, and only RS256 counts.
import { now, openIdProvider, seeReview, seeSelf, signJwt, whoami } from "./support/credentials.mjs";

export async function prepare(space) {
  const [rsa, ec] = [space.key("idp-rsa.key"), space.key("idp-ec.key", "P-256")];
  const { url } = await openIdProvider(space, [rsa, ec]);
  return {
    url,
    rsa,
    ec,
    flags: { "oidc-issuer-url": url, "oidc-client-id": "kube", "oidc-ca-file": space.path("ca.crt") },
  };
}

export default async function (t, { url, rsa, ec }) {
  const token = (rest, key = rsa, header) =>
    signJwt({ iss: url, aud: "kube", sub: "dana", exp: now() + 600, ...rest }, key, header);
  await t.until(() => whoami(t.bearer(token())));
  await seeSelf(t, "user", t.bearer(token({ groups: ["dev"], email: "dana@example.com" })), { issuer: url });
  const cases = {
    "client among several audiences": token({ aud: ["other", "kube"] }),
    "another client": token({ aud: "other" }),
    expired: token({ exp: now() - 5 }),
    "another issuer": token({ iss: `${url}/other` }),
    ES256: token({}, ec),
    RS512: token({}, rsa, { alg: "RS512" }),
  };
  for (const [name, text] of Object.entries(cases)) await seeReview(t, name, text, { known: { issuer: url } });
}
