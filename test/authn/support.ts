import { generateKeyPairSync } from "node:crypto";
import { SignJWT } from "jose";
import { mockServer } from "../outbound/support.ts";
import { testEngine } from "../support/engine.ts";
import { folderWith } from "../support/folder.ts";

export const fileWith = (text) => `${folderWith({ file: text })}/file`;
export const configText = (rest) =>
  JSON.stringify({ apiVersion: "apiserver.config.k8s.io/v1", kind: "AuthenticationConfiguration", ...rest });

/** The user that the client is taken for, or else the code of the refusal. */
export async function whoIs(client) {
  const { code, body } = await client.post("/apis/authentication.k8s.io/v1/selfsubjectreviews", {});
  return code === 201 ? body.status.userInfo : code;
}

export const nameOf = async (client) => whoIs(client).then((user) => user.username ?? user);

export async function reviewed(engine, token, audiences = undefined) {
  const { body } = await engine.admin.post("/apis/authentication.k8s.io/v1/tokenreviews", {
    spec: { token, audiences },
  });
  return body.status;
}

export const revoke = (engine, id, more = {}) =>
  engine.admin.post("/apis/kubevouch.io/v1/revocations", {
    apiVersion: "kubevouch.io/v1",
    kind: "Revocation",
    metadata: { name: "r" },
    spec: { credentialIDs: [id], ...more },
  });

export const revokeUser = (engine, username) =>
  engine.admin.post("/apis/kubevouch.io/v1/revocations", { metadata: { generateName: "r-" }, spec: { username } });

export function newKey(kid) {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return { kid, privateKey, jwk: { ...publicKey.export({ format: "jwk" }), kid } };
}

/** An issuer on loopback. A test may replace its `keys`, add to its `document`, or `intercept` its answers. */
export async function mockIssuer() {
  const issuer = { keys: [newKey("first")], document: {}, intercept: (_call) => undefined as unknown };
  const mock = await mockServer(
    (call) =>
      issuer.intercept(call) ?? [
        200,
        call.url === "/keys"
          ? { keys: issuer.keys.map(({ jwk }) => jwk) }
          : { issuer: mock.server, jwks_uri: `${mock.server}/keys`, ...issuer.document },
      ],
  );
  return Object.assign(issuer, mock, {
    entry: (rest = {}) => ({
      issuer: { url: mock.server, certificateAuthority: mock.ca, audiences: ["kube"] },
      claimMappings: { username: { claim: "sub", prefix: "" }, groups: { claim: "groups", prefix: "" } },
      ...rest,
    }),
    token: (claims = {}, key = issuer.keys[0]) =>
      new SignJWT({ iss: mock.server, aud: "kube", sub: "dana", exp: Math.floor(Date.now() / 1000) + 3600, ...claims })
        .setProtectedHeader({ alg: "ES256", kid: key.kid })
        .sign(key.privateKey),
  });
}

export async function engineWithConfig(config, options = {}) {
  const authenticationConfig = fileWith(configText(config));
  return { ...(await testEngine({ options: { authenticationConfig, ...options } })), path: authenticationConfig };
}
