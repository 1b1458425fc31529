// The OpenID discovery document and the JWKS: their content, their headers and who may read them.
import { createPublicKey } from "node:crypto";
import { binding, role, serviceAccount } from "../lib/objects.mjs";
import { issue, jwtHeader, keyId, mask, signedBy } from "./support/credentials.mjs";

const [DOCUMENT, JWKS] = ["/.well-known/openid-configuration", "/openid/v1/jwks"];
export const prepare = async () => ({ flags: { "service-account-jwks-uri": "https://keys.test/jwks.json" } });

export default async function (t) {
  const token = await issue(t, serviceAccount("default", "default"));
  const open = (client) => client.with({ accept: "*/*" });
  const known = { kid: keyId(t.space.signingKey), n: t.space.signingKey.publicKey.export({ format: "jwk" }).n };
  await t.see("document", open(t.admin).get(DOCUMENT), (body) => body);
  const {
    body: { keys },
  } = await t.see("JWKS", open(t.admin).get(JWKS), (body) => mask(body, known));
  await t.see(
    "a token verifies with the key of its kid",
    signedBy(token, createPublicKey({ key: keys.find(({ kid }) => kid === jwtHeader(token).kid), format: "jwk" })),
  );

  for (const [path, type] of [
    [DOCUMENT, "application/json"],
    [JWKS, "application/jwk-set+json"],
  ]) {
    await t.see(`${path}: headers`, open(t.admin).get(path), (_, { headers }) => ({
      type: headers["content-type"],
      cache: headers["cache-control"],
    }));
    for (const accept of [type, "application/json, */*"])
      await t.see(`${path}: Accept ${accept}`, t.admin.with({ accept }).get(path));
    await t.see(`${path}: trailing slash`, open(t.bearer(token)).get(`${path}/`));
    await t.see(`${path}: POST by a service account`, open(t.bearer(token)).post(path, {}));
    for (const [name, client] of Object.entries({
      "service account": t.bearer(token),
      user: t.as("alice"),
      node: t.as("node-a"),
      anonymous: t.anonymous,
    })) {
      await t.see(`${path}: read by ${name}`, open(client).get(path));
    }
  }
  await t.create(
    binding(null, "public-discovery", role(null, "system:service-account-issuer-discovery"), [
      { kind: "Group", name: "system:unauthenticated" },
    ]),
  );
  for (const path of [DOCUMENT, JWKS]) {
    await t.see(`${path}: anonymous after a binding to its group`, open(t.anonymous).get(path));
    await t.see(`${path}: user after that binding`, open(t.as("alice")).get(path));
  }
  await t.see(
    "kubectl get --raw",
    t.kubectl(["get", "--raw", JWKS], { token }).then(({ ok, stdout }) => ok && JSON.parse(stdout).keys.length),
  );
}
