// What the token-, authn- and csr- scenarios share: JWTs, certificates, and ways to ask "who is this?".
import { execFileSync } from "node:child_process";
import { constants, createHash, createHmac, randomUUID, sign, verify } from "node:crypto";
import { readFileSync } from "node:fs";
import { object, secret, TOKEN_REVIEW, tokenRequest, tokenReview } from "../../lib/objects.mjs";
import { tool } from "../../lib/tools.mjs";
import { ISSUER } from "../../lib/workspace.mjs";

export const now = () => Math.floor(Date.now() / 1000);
export const base64 = (text) => Buffer.from(text).toString("base64");
export const unbase64 = (text) => Buffer.from(text, "base64").toString();
export const warned = (_, reply) => "warning" in reply.headers;

/** Replaces the values of `known` by <their key>, and any other UUID by <uuid>. */
export function mask(value, known = {}) {
  const named = Object.entries(known).reduce(
    (text, [name, actual]) => text.replaceAll(actual, `<${name}>`),
    JSON.stringify(value ?? null),
  );
  return JSON.parse(named.replace(/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, "<uuid>"));
}

// JWTs

export const segment = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
export const jwtHeader = (jwt) => JSON.parse(Buffer.from(jwt.split(".")[0], "base64url"));
export const keyId = ({ publicKey }) =>
  createHash("sha256")
    .update(publicKey.export({ type: "spki", format: "der" }))
    .digest("base64url");
export const publicPem = ({ publicKey }) => publicKey.export({ type: "spki", format: "pem" });
const algorithm = ({ publicKey }) =>
  ({ prime256v1: "ES256", secp384r1: "ES384", secp521r1: "ES512" })[publicKey.asymmetricKeyDetails.namedCurve] ??
  "RS256";

/** Signs with a key from `space.key`. The HS algorithms take the public key's PEM as their secret. */
export function signJwt(payload, key, header = {}) {
  const full = { alg: algorithm(key), kid: keyId(key), ...header };
  const input = `${segment(full)}.${segment(payload)}`;
  const hash = `sha${full.alg.slice(2)}`;
  if (full.alg === "none") return `${input}.`;
  if (full.alg.startsWith("HS"))
    return `${input}.${createHmac(hash, publicPem(key)).update(input).digest("base64url")}`;
  const pss = full.alg.startsWith("PS") && {
    padding: constants.RSA_PKCS1_PSS_PADDING,
    saltLength: constants.RSA_PSS_SALTLEN_DIGEST,
  };
  return `${input}.${sign(hash, Buffer.from(input), { key: key.privateKey, dsaEncoding: "ieee-p1363", ...pss }).toString("base64url")}`;
}

export function signedBy(jwt, publicKey) {
  const [head, payload, signature] = jwt.split(".");
  return verify(
    `sha${jwtHeader(jwt).alg.slice(2)}`,
    Buffer.from(`${head}.${payload}`),
    { key: publicKey, dsaEncoding: "ieee-p1363" },
    Buffer.from(signature, "base64url"),
  );
}

/** The claims that the server would give a stored service account; `inner` adds to the kubernetes.io claim. */
export const accountClaims = ({ metadata: { namespace, name, uid } }, outer = {}, inner = {}) => ({
  iss: ISSUER,
  aud: [ISSUER],
  sub: `system:serviceaccount:${namespace}:${name}`,
  iat: now(),
  nbf: now(),
  exp: now() + 600,
  jti: randomUUID(),
  "kubernetes.io": { namespace, serviceaccount: { name, uid }, ...inner },
  ...outer,
});

/** A mock OpenID provider. Every path below its url is an issuer, and all of them publish the same keys. */
export async function openIdProvider(space, keys, issuerOf = (url) => url) {
  const mock = await space.mock((_, { url }) => {
    if (url === "/keys")
      return { keys: keys.map((key) => ({ ...key.publicKey.export({ format: "jwk" }), kid: keyId(key), use: "sig" })) };
    return {
      issuer: issuerOf(mock.url + url.replace("/.well-known/openid-configuration", "")),
      jwks_uri: `${mock.url}/keys`,
    };
  });
  return mock;
}
export const authenticationConfig = (space, rest) =>
  space.file("authentication.json", {
    apiVersion: "apiserver.config.k8s.io/v1",
    kind: "AuthenticationConfiguration",
    ...rest,
  });

// Tokens that the server makes

export const ref = ({ kind, metadata }, rest) => ({ apiVersion: "v1", kind, name: metadata.name, ...rest });
export const requestToken = (t, account, spec, client = t.admin) =>
  client.post(`${t.path(account)}/token`, tokenRequest(spec));
export const issue = async (t, account, spec) => (await t.must(requestToken(t, account, spec))).status.token;

export const legacySecret = (ns, name, account, { annotations, data, ...metadata } = {}) =>
  secret(ns, name, {
    type: "kubernetes.io/service-account-token",
    data,
    metadata: { ...metadata, annotations: { "kubernetes.io/service-account.name": account, ...annotations } },
  });
export const filledToken = async (t, legacy) =>
  unbase64(await t.until(async () => (await t.admin.get(t.path(legacy))).body.data?.token));
export const gone = (t, item) => t.until(async () => (await t.admin.get(t.path(item))).code === 404);

export const BOOTSTRAP_SECRET = "0123456789abcdef";
export const bootstrapSecret = (id, data = {}, { ns = "kube-system", name = `bootstrap-token-${id}`, ...rest } = {}) =>
  secret(ns, name, {
    type: "bootstrap.kubernetes.io/token",
    stringData: { "token-id": id, "token-secret": BOOTSTRAP_SECRET, "usage-bootstrap-authentication": "true", ...data },
    ...rest,
  });

// Who is this?

export const whoami = (client) =>
  client.post("/apis/authentication.k8s.io/v1/selfsubjectreviews", {
    apiVersion: "authentication.k8s.io/v1",
    kind: "SelfSubjectReview",
  });
const sorted = (user) => ({ ...user, groups: user.groups?.toSorted() });

/** Observes the whole user that a SelfSubjectReview reports. */
export const seeSelf = (t, name, client, known) =>
  t.see(name, whoami(client), ({ status }) => mask(sorted(status.userInfo), known));
/** Observes only the user's name. */
export const seeName = (t, name, client) => t.see(name, whoami(client), ({ status }) => status.userInfo.username);

/** Observes a TokenReview: the user's name, or with `whole` the whole user. The text of status.error becomes the hint. */
export async function seeReview(t, name, token, { audiences, whole, known } = {}) {
  const reply = await t.see(name, t.admin.post(TOKEN_REVIEW, tokenReview(token, audiences)), ({ status }) =>
    status.authenticated
      ? mask({ user: whole ? sorted(status.user) : status.user.username, audiences: status.audiences }, known)
      : { refused: true, error: Boolean(status.error), user: status.user?.username, audiences: status.audiences },
  );
  if (reply.body.status?.error)
    t.seen[name].hint = mask(reply.body.status.error)
      .replace(/127\.0\.0\.1:\d+/g, "mock")
      .slice(0, 240);
  return reply;
}

/** Lets anonymous callers ask who they are, so that they show by name and not as a 403. */
export const anonymousMayAsk = object(
  "rbac.authorization.k8s.io/v1",
  "ClusterRoleBinding",
  "anonymous-may-ask",
  undefined,
  {
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "system:basic-user" },
    subjects: [{ kind: "User", name: "system:anonymous" }],
  },
);

// Certificates

const openssl = (space, ...args) => execFileSync(tool("openssl"), args, { cwd: space.dir, stdio: "pipe" });

/** A new key and a PKCS#10 request for a subject such as /O=group/CN=name. */
export function signingRequest(space, subject, extensions = []) {
  const [keyFile, requestFile] = ["key", "csr"].map((ending) => space.path(`${randomUUID()}.${ending}`));
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", keyFile];
  openssl(
    space,
    "req",
    "-new",
    "-utf8",
    ...key,
    "-subj",
    subject,
    ...extensions.flatMap((e) => ["-addext", e]),
    "-out",
    requestFile,
  );
  return { keyFile, requestFile, key: readFileSync(keyFile), request: base64(readFileSync(requestFile)) };
}

export const workspaceCa = (space) => ({ certFile: space.path("ca.crt"), keyFile: space.path("ca.key") });
export const AS_CA = ["basicConstraints=critical,CA:TRUE", "keyUsage=keyCertSign"];

/** A certificate from any issuer, or a self-signed one where the issuer is null. */
export function certify(space, issuer, subject, extensions = ["extendedKeyUsage=clientAuth"], days = 30) {
  const { keyFile, requestFile, key } = signingRequest(space, subject, extensions);
  const certFile = `${keyFile}.crt`;
  const signer = issuer ? ["-CA", issuer.certFile, "-CAkey", issuer.keyFile] : ["-key", keyFile];
  openssl(
    space,
    "x509",
    "-req",
    "-in",
    requestFile,
    ...signer,
    "-copy_extensions",
    "copy",
    "-days",
    String(days),
    "-out",
    certFile,
  );
  return { certFile, keyFile, key, cert: readFileSync(certFile) };
}

export const CSRS = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
export const csr = (name, { request }, signerName, spec = {}) =>
  object("certificates.k8s.io/v1", "CertificateSigningRequest", name, undefined, {
    spec: { request, signerName, usages: ["digital signature", "client auth"], ...spec },
  });
export const conditions = ({ status }) => (status.conditions ?? []).map(({ type, status }) => `${type}=${status}`);

/** Reads a request as the administrator, and writes it to a subresource with these status fields. */
export async function putStatus(t, client, name, subresource, status) {
  const stored = await t.must(t.admin.get(`${CSRS}/${name}`));
  return client.put(`${CSRS}/${name}/${subresource}`, { ...stored, status: { ...stored.status, ...status } });
}
export const decide = (t, client, name, type = "Approved") =>
  putStatus(t, client, name, "approval", { conditions: [{ type, status: "True", reason: "Decided" }] });

/** Waits until the signer has issued a certificate or given up, and returns the request. */
export const signerDone = (t, name) =>
  t.until(async () => {
    const { body } = await t.admin.get(`${CSRS}/${name}`);
    return (body.status.certificate || conditions(body).includes("Failed=True")) && body;
  });
