// JWT authenticators from --authentication-config without CEL: signatures, times, audiences and claim mappings.
import { ISSUER } from "../lib/workspace.mjs";
import {
  authenticationConfig,
  keyId,
  now,
  openIdProvider,
  seeName,
  seeReview,
  seeSelf,
  signJwt,
  whoami,
} from "./support/credentials.mjs";

export async function prepare(space) {
  const [rsa, ec] = [space.key("idp-rsa.key"), space.key("idp-ec.key", "P-384")];
  const { url } = await openIdProvider(space, [rsa, ec], (issuer) =>
    issuer.endsWith("/inside") ? "https://login.test" : issuer.replace("/liar", "/other"),
  );
  const issuer = (path, rest) => ({ url: url + path, certificateAuthority: space.ca, audiences: ["kube"], ...rest });
  const bare = { username: { claim: "sub", prefix: "" } };
  const jwt = [
    {
      issuer: issuer("/main"),
      claimMappings: { username: { claim: "sub", prefix: "idp:" }, groups: { claim: "roles", prefix: "idp:" } },
    },
    { issuer: issuer("/mail"), claimMappings: { username: { claim: "email", prefix: "" }, uid: { claim: "sub" } } },
    { issuer: issuer("/many", { audiences: ["kube", "cli"], audienceMatchPolicy: "MatchAny" }), claimMappings: bare },
    {
      issuer: issuer("/strict"),
      claimMappings: bare,
      claimValidationRules: [{ claim: "hd", requiredValue: "example.com" }],
    },
    {
      issuer: issuer("", { url: "https://login.test", discoveryURL: `${url}/inside/.well-known/openid-configuration` }),
      claimMappings: bare,
    },
    { issuer: issuer("/liar"), claimMappings: bare },
  ];
  return { url, rsa, ec, flags: { "authentication-config": authenticationConfig(space, { jwt }) } };
}

export default async function (t, { url, rsa, ec }) {
  const token = (path, rest, key = rsa, header) =>
    signJwt({ iss: url + path, aud: "kube", sub: "dana", exp: now() + 600, ...rest }, key, header);
  const complete = { email: "dana@example.com", hd: "example.com" };
  for (const iss of [...["/main", "/mail", "/many", "/strict"].map((path) => url + path), "https://login.test"])
    await t.until(() => whoami(t.bearer(token("", { iss, ...complete }))));

  const users = {
    "least claims": token("/main"),
    "groups as a list": token("/main", { roles: ["dev", "system:masters"] }),
    "groups as a string": token("/main", { roles: "dev,ops" }),
    "groups empty": token("/main", { roles: [] }),
    "groups null": token("/main", { roles: null }),
    "groups as a number": token("/main", { roles: 7 }),
    "groups in an unmapped claim": token("/main", { groups: ["dev"] }),
    jti: token("/main", { jti: "abc" }),
    "email and uid": token("/mail", { email: "dana@example.com" }),
    "uid claim missing": token("/mail", { email: "dana@example.com", sub: undefined }),
  };
  for (const [name, text] of Object.entries(users)) await seeSelf(t, `user: ${name}`, t.bearer(text));

  const stranger = t.space.key("stranger.key");
  const reviews = {
    "no sub": token("/main", { sub: undefined }),
    "sub as a number": token("/main", { sub: 7 }),
    "empty sub": token("/main", { sub: "" }),
    "expired 5 s ago": token("/main", { exp: now() - 5 }),
    "no exp": token("/main", { exp: undefined }),
    "valid in 45 s": token("/main", { nbf: now() + 45 }),
    "valid in 120 s": token("/main", { nbf: now() + 120 }),
    "issued in an hour": token("/main", { iat: now() + 3600 }),
    "aud as a list": token("/main", { aud: ["other", "kube"] }),
    "another aud": token("/main", { aud: "cli" }),
    "the API audience as aud": token("/main", { aud: ISSUER }),
    "no aud": token("/main", { aud: undefined }),
    "second of several audiences": token("/many", { aud: "cli" }),
    "none of several audiences": token("/many", { aud: ["other"] }),
    "unknown issuer": token("/unknown"),
    "issuer with a trailing slash": token("/main/"),
    "issuer found through discoveryURL": token("", { iss: "https://login.test" }),
    "issuer whose document names another": token("/liar"),
    ...Object.fromEntries(
      [true, false, "true"].map((value) => [
        `email_verified ${JSON.stringify(value)}`,
        token("/mail", { ...complete, email_verified: value }),
      ]),
    ),
    "email_verified false where the name is sub": token("/main", { ...complete, email_verified: false }),
    ...Object.fromEntries(
      ["example.com", "other.com", ["example.com"], undefined].map((hd) => [
        `required claim ${JSON.stringify(hd) ?? "missing"}`,
        token("/strict", { hd }),
      ]),
    ),
    ...Object.fromEntries(
      ["RS512", "PS256", "HS256", "none"].map((alg) => [`alg ${alg}`, token("/main", {}, rsa, { alg })]),
    ),
    "alg ES384": token("/main", {}, ec),
    "no kid": token("/main", {}, rsa, { kid: undefined }),
    "kid of the other published key": token("/main", {}, rsa, { kid: keyId(ec) }),
    "unpublished key": token("/main", {}, stranger, { kid: keyId(rsa) }),
    "service account signing key": token("/main", {}, t.space.signingKey),
  };
  for (const [name, text] of Object.entries(reviews)) await seeReview(t, name, text);
  for (const audience of ["kube", ISSUER])
    await seeReview(t, `reviewed for ${audience}`, token("/main"), { audiences: [audience] });
  await seeName(t, "anonymous access stays on", t.anonymous);
}
