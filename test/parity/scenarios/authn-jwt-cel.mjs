// JWT authenticators with CEL: mapping expressions, claim rules and user rules.
import {
  authenticationConfig,
  now,
  openIdProvider,
  seeReview,
  seeSelf,
  signJwt,
  whoami,
} from "./support/credentials.mjs";

const expression = (text) => ({ expression: text });
const sub = { username: expression("claims.sub") };
const AUTHENTICATORS = {
  mapped: {
    claimMappings: {
      username: expression('claims.name.lowerAscii() + ":" + claims.org.id'),
      groups: expression('claims.roles.split(",").map(r, "idp:" + r)'),
      uid: expression("claims.sub"),
      extra: [
        { key: "example.com/tenant", valueExpression: 'claims.?tenant.orValue("")' },
        { key: "example.com/admin", valueExpression: 'has(claims.admin) && claims.admin ? "yes" : "no"' },
      ],
    },
  },
  raw: {
    claimMappings: {
      username: expression("claims.name"),
      groups: expression("claims.groups"),
      extra: [{ key: "example.com/tags", valueExpression: "claims.tags" }],
    },
  },
  ruled: {
    claimMappings: sub,
    claimValidationRules: [
      { expression: 'claims.hd in ["example.com", "example.org"]', message: "wrong domain" },
      expression("claims.exp - claims.nbf <= 3600"),
      expression('!has(claims.amr) || dyn(claims.amr).exists(m, m == "mfa")'),
    ],
  },
  guarded: {
    claimMappings: { ...sub, groups: { claim: "groups", prefix: "" } },
    userValidationRules: [
      expression('!user.username.startsWith("system:")'),
      { expression: 'user.groups.all(g, !g.startsWith("system:"))', message: "reserved group" },
    ],
  },
  mail: {
    claimMappings: { username: expression("claims.email") },
    claimValidationRules: [expression("claims.?email_verified.orValue(true) == true")],
  },
};
const GOOD = {
  sub: "u1",
  name: "Dana",
  org: { id: "acme" },
  roles: "dev,ops",
  groups: ["dev"],
  tags: ["a"],
  hd: "example.com",
  email: "dana@example.com",
};

export async function prepare(space) {
  const key = space.key("idp.key", "P-256");
  const { url } = await openIdProvider(space, [key]);
  const jwt = Object.entries(AUTHENTICATORS).map(([name, rest]) => ({
    issuer: { url: `${url}/${name}`, certificateAuthority: space.ca, audiences: ["kube"] },
    ...rest,
  }));
  return {
    url,
    key,
    flags: {
      "authentication-config": authenticationConfig(space, { apiVersion: "apiserver.config.k8s.io/v1beta1", jwt }),
    },
  };
}

export default async function (t, { url, key }) {
  const start = now();
  const token = (issuer, rest) =>
    signJwt({ iss: `${url}/${issuer}`, aud: "kube", nbf: start, exp: start + 3600, ...GOOD, ...rest }, key);
  const cases = {
    mapped: {
      "optional claims present": { tenant: "t1", admin: true, jti: "abc" },
      "nested claim missing": { org: {} },
      "claim of the wrong type": { roles: ["dev"] },
      "uid claim missing": { sub: undefined },
      "condition is a string": { admin: "true" },
    },
    raw: {
      "name empty": { name: "" },
      "name a number": { name: 7 },
      "name missing": { name: undefined },
      "name with the system prefix": { name: "system:admin" },
      "groups a string": { groups: "dev" },
      "groups an empty string": { groups: "" },
      "groups null": { groups: null },
      "groups missing": { groups: undefined },
      "groups with an empty name": { groups: ["dev", ""] },
      "groups with a number": { groups: ["dev", 7] },
      "extra a string": { tags: "a" },
      "extra an empty list": { tags: [] },
      "extra null": { tags: null },
      "extra a boolean": { tags: true },
    },
    ruled: {
      "other listed domain": { hd: "example.org" },
      "unlisted domain": { hd: "example.net" },
      "domain missing": { hd: undefined },
      "a second too long": { exp: start + 3601 },
      "with mfa": { amr: ["pwd", "mfa"] },
      "without mfa": { amr: ["pwd"] },
    },
    guarded: {
      "reserved name": { sub: "system:admin" },
      "nearly reserved name": { sub: "systems" },
      "reserved group": { groups: ["dev", "system:masters"] },
      "no groups": { groups: undefined },
    },
    mail: { verified: { email_verified: true }, "not verified": { email_verified: false } },
  };
  for (const [issuer, variants] of Object.entries(cases)) {
    await t.until(() => whoami(t.bearer(token(issuer))));
    await seeSelf(t, `${issuer}: good claims`, t.bearer(token(issuer)));
    for (const [name, rest] of Object.entries(variants))
      await seeReview(t, `${issuer}: ${name}`, token(issuer, rest), { whole: true });
  }
}
