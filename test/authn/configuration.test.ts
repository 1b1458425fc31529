import { expect, test } from "vitest";
import { readAuthenticationConfig } from "../../src/server/config/authentication/config-file.ts";
import { clientOf, testEngine } from "../support/engine.ts";
import { configText, engineWithConfig, fileWith } from "./support.ts";

const URL = "https://127.0.0.1:1";
const OWN = "https://own.test";
const username = { claim: "sub", prefix: "" };
const entry = (issuer = {}, mappings = {}, rest = {}) => ({
  issuer: { url: URL, audiences: ["kube"], ...issuer },
  claimMappings: { username, ...mappings },
  ...rest,
});
const read = (config) => readAuthenticationConfig(fileWith(configText(config)), [OWN]);
const extra = (...keys) => ({ extra: keys.map((key) => ({ key, valueExpression: "claims.a" })) });
const rules = (...claimValidationRules) => entry({}, {}, { claimValidationRules });
const byEmail = { username: { expression: "claims.email" } };

test.each([
  [entry({ url: "http://a.test" }), "issuer.url: must be an https"],
  [entry({ url: "https://a.test?x=1" }), "issuer.url: must have no"],
  [entry({ url: OWN }), "issuer.url: must not be a --service-account-issuer"],
  [entry({ discoveryURL: `${URL}/` }), "issuer.discoveryURL: must differ"],
  [entry({ discoveryURL: "http://a.test/x" }), "issuer.discoveryURL: must be an https"],
  [entry({ certificateAuthority: "/etc/ca.pem" }), "issuer.certificateAuthority: must be certificates"],
  [entry({ audiences: [] }), "issuer.audiences: is required"],
  [entry({ audiences: [""] }), "issuer.audiences[0]: is empty"],
  [entry({ audiences: ["a", "b"] }), "issuer.audienceMatchPolicy: is required"],
  [entry({ audienceMatchPolicy: "MatchAll" }), "issuer.audienceMatchPolicy: must be one of"],
  [entry({ egressSelectorType: "cluster" }), "issuer.egressSelectorType: is not supported"],
  [entry({ audience: "a" }), 'issuer: unknown field "audience"'],
  [entry({}, { username: {} }), "claimMappings.username: is required"],
  [entry({}, { username: { claim: "sub" } }), "claimMappings.username.prefix: is required"],
  [entry({}, { groups: { claim: "g" } }), "claimMappings.groups.prefix: is required"],
  [entry({}, { groups: { expression: "claims.g", prefix: "" } }), "claimMappings.groups.prefix: cannot"],
  [entry({}, { uid: { claim: "a", expression: "claims.a" } }), "claimMappings.uid: can have claim or expression"],
  [entry({}, { uid: { expression: "claims." } }), "claimMappings.uid.expression: "],
  [entry({}, { uid: { expression: "user.uid" } }), "claimMappings.uid.expression: "],
  [entry({}, byEmail), "claimMappings.username.expression: reads claims.email"],
  [entry({}, extra("tenant")), "claimMappings.extra[0].key: must be a lower-case"],
  [entry({}, extra("a.test/Tenant")), "claimMappings.extra[0].key: must be a lower-case"],
  [entry({}, extra("authentication.kubernetes.io/credential-id")), "claimMappings.extra[0].key: must not be under"],
  [entry({}, extra("a.test/b", "a.test/b")), "claimMappings.extra[1].key: repeats"],
  [rules({}), "claimValidationRules[0]: needs claim or expression"],
  [rules({ claim: "a", message: "m" }), "claimValidationRules[0].message: cannot"],
  [rules({ expression: "true", requiredValue: "a" }), "claimValidationRules[0].requiredValue: cannot"],
  [rules({ claim: "a" }, { claim: "a" }), "claimValidationRules[1].claim: repeats"],
  [rules({ expression: '"yes"' }), "claimValidationRules[0].expression: must evaluate to bool"],
  [entry({}, {}, { userValidationRules: [{ expression: 'user.name == ""' }] }), "userValidationRules[0].expression: "],
])("refusal %# names the field", (given, message) => {
  expect(() => read({ jwt: [given] })).toThrow(`/file: jwt[0].${message}`);
});

test("issuers cannot repeat, and there are 64 at most", () => {
  const many = (length) => ({ jwt: Array.from({ length }, (_, i) => entry({ url: `${URL}/${i}` })) });
  expect(read(many(64)).issuers).toHaveLength(64);
  expect(() => read(many(65))).toThrow("jwt: can have 64");
  expect(() => read({ jwt: [entry(), entry()] })).toThrow("jwt[1].issuer.url: repeats");
});

test.each(["v1", "v1beta1", "v1alpha1"])("the near misses are read, in %s", (version) => {
  const verified = { claimValidationRules: [{ expression: "claims.?email_verified.orValue(true) == true" }] };
  const jwt = [entry({}, { ...byEmail, groups: {}, ...extra("notk8s.io/a") }, verified)];
  expect(read({ apiVersion: `apiserver.config.k8s.io/${version}`, jwt }).issuers).toHaveLength(1);
});

test.each([
  [{ oidcIssuerUrl: URL }, "--oidc-issuer-url needs --oidc-client-id"],
  [{ oidcGroupsClaim: "g" }, "--oidc-groups-claim needs --oidc-issuer-url"],
  [{ oidcIssuerUrl: "http://127.0.0.1:1", oidcClientId: "a" }, "--oidc-issuer-url must be an https"],
  [
    { oidcClientId: "a", authenticationConfig: "x" },
    "--oidc-client-id cannot be combined with --authentication-config",
  ],
  [{ requestheaderAllowedNames: ["a"] }, "--requestheader-allowed-names needs --requestheader-client-ca-file"],
  [{ authenticationTokenWebhookCacheTtl: 0 }, "needs --authentication-token-webhook-config-file"],
])("%j stops the start", async (options, message) => {
  await expect(testEngine({ options })).rejects.toThrow(message);
});

test("anonymous access is set in the file or by the flag, and not by both", async () => {
  const codeWith = async (config, options = {}) =>
    (await clientOf((await engineWithConfig(config, options)).app).get("/livez")).code;
  expect([await codeWith({}), await codeWith({}, { anonymousAuth: false }), await codeWith({ anonymous: {} })]).toEqual(
    [200, 401, 401],
  );
  expect(await codeWith({ anonymous: { enabled: true } }, { authorizationMode: ["AlwaysAllow"] })).toBe(401);
  await expect(codeWith({ anonymous: { enabled: true } }, { anonymousAuth: true })).rejects.toThrow("--anonymous-auth");
  await expect(codeWith({ anonymous: { conditions: [{ path: "/livez" }] } })).rejects.toThrow("need enabled: true");
});
