// Tokens signed outside the server with its key: which headers, times and claims it accepts.
import { node, pod, serviceAccount } from "../lib/objects.mjs";
import { ISSUER } from "../lib/workspace.mjs";
import { accountClaims, keyId, now, seeName, seeReview, segment, signJwt } from "./support/credentials.mjs";

export default async function (t) {
  const key = t.space.signingKey;
  const stranger = t.space.key("stranger.key");
  const account = await t.create(serviceAccount("default", "app"));
  const { uid } = account.metadata;
  const podUid = (await t.create(pod("default", "plain"))).metadata.uid;
  const nodeUid = (await t.create(node("node-a"))).metadata.uid;
  const token = (outer, inner) => signJwt(accountClaims(account, outer, inner), key);

  const outer = {
    "as the server writes it": {},
    "expired 30 s ago": { exp: now() - 30 },
    "expired 90 s ago": { exp: now() - 90 },
    "valid in 30 s": { nbf: now() + 30 },
    "valid in 120 s": { nbf: now() + 120 },
    "issued in 30 s": { iat: now() + 30 },
    "issued in 120 s": { iat: now() + 120 },
    "exp 0": { exp: 0 },
    "exp with a fraction": { exp: now() + 600.5 },
    "exp as a string": { exp: String(now() + 600) },
    "another issuer": { iss: "https://other.test" },
    "issuer with a trailing slash": { iss: `${ISSUER}/` },
    "the legacy issuer": { iss: "kubernetes/serviceaccount" },
    "aud as a string": { aud: ISSUER },
    "another aud as a string": { aud: "vault" },
    "aud empty": { aud: [] },
    "aud as a number": { aud: 7 },
    "sub of another user": { sub: "admin" },
    "an unknown claim": { groups: ["system:masters"] },
    ...Object.fromEntries(
      ["iss", "sub", "aud", "exp", "nbf", "iat", "jti", "kubernetes.io"].map((claim) => [
        `no ${claim}`,
        { [claim]: undefined },
      ]),
    ),
  };
  for (const [name, given] of Object.entries(outer)) await seeReview(t, name, token(given));
  await seeReview(t, "no aud, reviewed for vault", token({ aud: undefined }), { audiences: ["vault"] });
  await seeReview(
    t,
    "user without jti and with an unknown claim",
    token({ jti: undefined, groups: ["system:masters"] }),
    { whole: true, known: { uid } },
  );

  const inner = {
    "no namespace": { namespace: undefined },
    "another namespace": { namespace: "kube-system" },
    "no account": { serviceaccount: undefined },
    "account without uid": { serviceaccount: { name: "app" } },
    "account with another uid": { serviceaccount: { name: "app", uid: podUid } },
    "another account with this uid": { serviceaccount: { name: "default", uid } },
    "a pod that runs as another account": { pod: { name: "plain", uid: podUid } },
    "a pod without uid": { pod: { name: "plain" } },
    "a missing secret": { secret: { name: "missing", uid } },
    "a node": { node: { name: "node-a", uid: nodeUid } },
    "a node without uid": { node: { name: "node-a" } },
    "a pod and a missing node": { pod: { name: "plain", uid: podUid }, node: { name: "missing", uid } },
    "a pod and a missing secret": { pod: { name: "plain", uid: podUid }, secret: { name: "missing", uid } },
    "warnafter long past": { warnafter: now() - 86400 },
  };
  for (const [name, given] of Object.entries(inner)) await seeReview(t, `kubernetes.io with ${name}`, token({}, given));

  const signings = {
    "no kid": [key, { kid: undefined }],
    "an unknown kid": [key, { kid: "unknown" }],
    "typ JWT": [key, { typ: "JWT" }],
    "an unknown critical header": [key, { crit: ["x"], x: 1 }],
    ...Object.fromEntries(["RS384", "RS512", "PS256", "HS256", "none"].map((alg) => [`alg ${alg}`, [key, { alg }]])),
    "another key": [stranger, {}],
    "another key under the right kid": [stranger, { kid: keyId(key) }],
    "another key that the header carries": [
      stranger,
      { kid: undefined, jwk: stranger.publicKey.export({ format: "jwk" }) },
    ],
  };
  for (const [name, [signer, header]] of Object.entries(signings))
    await seeReview(t, `signed with ${name}`, signJwt(accountClaims(account), signer, header));

  const [head, payload, signature] = token().split(".");
  const damaged = {
    "payload changed": `${head}.${segment(accountClaims(account))}.${signature}`,
    "signature empty": `${head}.${payload}.`,
    "two segments": `${head}.${payload}`,
    "four segments": `${head}.${payload}.${signature}.${signature}`,
    "JSON serialisation": JSON.stringify({ protected: head, payload, signature }),
  };
  for (const [name, text] of Object.entries(damaged)) await seeReview(t, name, text);

  await seeName(t, "credential that expired 30 s ago", t.bearer(token({ exp: now() - 30 })));
  await seeName(t, "credential that expired 90 s ago", t.bearer(token({ exp: now() - 90 })));
  await seeName(t, "credential with alg none", t.bearer(signJwt(accountClaims(account), key, { alg: "none" })));
}
