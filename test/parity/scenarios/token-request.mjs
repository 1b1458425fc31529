// TokenRequest with default flags: lifetimes, audiences, bound objects and the exact shape of the JWT.
import {
  binding,
  claims,
  configMap,
  namespace,
  node,
  pod,
  role,
  secret,
  serviceAccount,
  tokenRequest,
} from "../lib/objects.mjs";
import { ISSUER } from "../lib/workspace.mjs";
import { issue, jwtHeader, keyId, mask, now, ref, requestToken, signedBy, warned } from "./support/credentials.mjs";

export default async function (t) {
  await t.create(
    namespace("shop"),
    namespace("other"),
    pod("other", "elsewhere"),
    secret("other", "elsewhere"),
    configMap("shop", "settings"),
  );
  const account = await t.create(serviceAccount("shop", "web"));
  const host = await t.create(node("node-a"));
  const key = await t.create(secret("shop", "key"));
  const running = await t.create(pod("shop", "running", { serviceAccountName: "web", nodeName: "node-a" }));
  const pending = await t.create(pod("shop", "pending", { serviceAccountName: "web" }));
  const lost = await t.create(pod("shop", "lost", { serviceAccountName: "web", nodeName: "no-such-node" }));
  const foreign = await t.create(pod("shop", "foreign"));
  const known = Object.fromEntries(
    [account, host, key, running, pending, lost].map(({ metadata }) => [`uid of ${metadata.name}`, metadata.uid]),
  );
  const ask = (spec) => requestToken(t, account, spec);
  const url = `${t.path(account)}/token`;

  /** The claims, with times as seconds after iat. */
  const shape = ({ status }) => {
    const {
      iat,
      nbf,
      exp,
      "kubernetes.io": { warnafter, ...inner },
      ...rest
    } = claims(status.token);
    return mask(
      {
        ...rest,
        nbf: nbf - iat,
        exp: exp - iat,
        "kubernetes.io": { ...inner, warnafter: warnafter && warnafter - iat },
      },
      known,
    );
  };
  const lifetime = ({ spec, status }) => {
    const {
      iat,
      exp,
      "kubernetes.io": { warnafter },
    } = claims(status.token);
    const stated = Date.parse(status.expirationTimestamp) / 1000 - iat;
    return {
      spec: spec.expirationSeconds,
      exp: exp - iat,
      warnafter: warnafter && warnafter - iat,
      statusFollowsSpec: Math.abs(stated - spec.expirationSeconds) <= 1,
    };
  };

  const first = await t.see("defaults: reply", ask(), ({ apiVersion, kind, metadata, spec }) => ({
    apiVersion,
    kind,
    name: metadata.name,
    namespace: metadata.namespace,
    audiences: spec.audiences,
    expirationSeconds: spec.expirationSeconds,
  }));
  const { token, expirationTimestamp } = first.body.status;
  await t.see(
    "header, with kid as the SHA-256 of the public key",
    mask(jwtHeader(token), { kid: keyId(t.space.signingKey) }),
  );
  await t.see("signature verifies", signedBy(token, t.space.signingKey.publicKey));
  await t.see("iat is now", Math.abs(claims(token).iat - now()) < 5);
  await t.see(
    "expirationTimestamp is whole seconds in UTC",
    /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/.test(expirationTimestamp),
  );
  await t.see("two tokens share a jti", claims(await issue(t, account)).jti === claims(token).jti);

  for (const [name, bound] of Object.entries({
    nothing: null,
    "a pod on a node": running,
    "a pod without a node": pending,
    "a pod whose node is missing": lost,
    "a secret": key,
    "a node": host,
  })) {
    await t.see(`claims when bound to ${name}`, ask({ boundObjectRef: bound && ref(bound) }), shape);
  }

  for (const seconds of [null, -1, 0, 599, 600, 3607, 86400 * 3650, 2 ** 32, 2 ** 32 + 1, "600", 600.5]) {
    await t.see(`lifetime ${JSON.stringify(seconds)}`, ask({ expirationSeconds: seconds }), lifetime);
  }
  const extension = {
    "pod, 3607 s": [running, 3607],
    "pod, 3606 s": [running, 3606],
    "pod, 3608 s": [running, 3608],
    "pod without a node, 3607 s": [pending, 3607],
    "secret, 3607 s": [key, 3607],
    "node, 3607 s": [host, 3607],
    "pod, 3607 s, API audience spelt out": [running, 3607, [ISSUER]],
    "pod, 3607 s, other audience": [running, 3607, ["vault"]],
    "pod, 3607 s, API and other audience": [running, 3607, [ISSUER, "vault"]],
  };
  for (const [name, [bound, expirationSeconds, audiences]] of Object.entries(extension)) {
    await t.see(`extension: ${name}`, ask({ boundObjectRef: ref(bound), expirationSeconds, audiences }), lifetime);
  }

  for (const audiences of [null, [], ["vault"], ["b", "a"], ["a", "a"], [""], ["has space", "ünï"]]) {
    await t.see(`audiences ${JSON.stringify(audiences)}`, ask({ audiences }), ({ spec, status }) => ({
      spec: spec.audiences,
      aud: claims(status.token).aud,
    }));
  }

  const references = {
    "pod without uid": ref(running),
    "pod with its uid": ref(running, { uid: running.metadata.uid }),
    "pod with another uid": ref(running, { uid: key.metadata.uid }),
    "secret with its uid": ref(key, { uid: key.metadata.uid }),
    "secret with another uid": ref(key, { uid: "other" }),
    "node with its uid": ref(host, { uid: host.metadata.uid }),
    "node with another uid": ref(host, { uid: "other" }),
    "missing pod": ref(running, { name: "missing" }),
    "missing secret": ref(key, { name: "missing" }),
    "missing node": ref(host, { name: "missing" }),
    "pod of another namespace": ref(running, { name: "elsewhere" }),
    "secret of another namespace": ref(key, { name: "elsewhere" }),
    "pod of another account": ref(foreign),
    "pod of another account with another uid": ref(foreign, { uid: "other" }),
    "pod without a name": ref(running, { name: undefined }),
    "pod without apiVersion": ref(running, { apiVersion: undefined }),
    "pod with apiVersion v2": ref(running, { apiVersion: "v2" }),
    "pod with apiVersion apps/v1": ref(running, { apiVersion: "apps/v1" }),
    "kind in lower case": ref(running, { kind: "pod" }),
    ConfigMap: { apiVersion: "v1", kind: "ConfigMap", name: "settings" },
    ServiceAccount: ref(account),
    "empty reference": {},
  };
  for (const [name, boundObjectRef] of Object.entries(references)) {
    await t.see(`bind: ${name}`, ask({ boundObjectRef }), ({ spec }) => mask(spec.boundObjectRef, known));
  }

  const metadata = {
    "its name and namespace": { name: "web", namespace: "shop" },
    "another name": { name: "default" },
    "another namespace": { namespace: "other" },
    "its uid": { uid: account.metadata.uid },
    "another uid": { uid: key.metadata.uid },
  };
  for (const [name, given] of Object.entries(metadata))
    await t.see(`metadata with ${name}`, t.admin.post(url, { ...tokenRequest(), metadata: given }));
  await t.see("reply carries the uid of the account", ask(), (body) => mask(body.metadata.uid, known));
  await t.see("body without apiVersion, kind or spec", t.admin.post(url, {}), lifetime);
  await t.see("body of another kind", t.admin.post(url, { ...tokenRequest(), kind: "TokenReview" }));
  await t.see(
    "status in the request is ignored",
    t.admin.post(url, { ...tokenRequest(), status: { token: "mine" } }),
    ({ status }) => status.token !== "mine",
  );
  await t.see("dry run", t.admin.post(`${url}?dryRun=All`, tokenRequest()), ({ status }) => ({
    hasToken: Boolean(status.token),
  }));
  await t.see(
    "dry run with a short lifetime",
    t.admin.post(`${url}?dryRun=All`, tokenRequest({ expirationSeconds: 1 })),
  );
  await t.see("missing account", requestToken(t, serviceAccount("shop", "missing")));
  await t.see(
    "missing account and a short lifetime",
    requestToken(t, serviceAccount("shop", "missing"), { expirationSeconds: 1 }),
  );
  await t.see("missing namespace", requestToken(t, serviceAccount("missing", "default")));
  await t.see("GET", t.admin.get(url));
  await t.see("an ordinary request warns", ask(), warned);

  const minter = role("shop", "minter", [
    { apiGroups: [""], resources: ["serviceaccounts/token"], resourceNames: ["web"], verbs: ["create"] },
  ]);
  const owner = role("shop", "owner", [{ apiGroups: [""], resources: ["serviceaccounts"], verbs: ["*"] }]);
  await t.create(
    minter,
    owner,
    binding("shop", "minter", minter, [{ kind: "User", name: "alice" }]),
    binding("shop", "owner", owner, [{ kind: "User", name: "bob" }]),
  );
  await t.see("caller granted the subresource by name", requestToken(t, account, {}, t.as("alice")));
  await t.see(
    "that caller binds to a secret that it cannot read",
    requestToken(t, account, { boundObjectRef: ref(key) }, t.as("alice")),
  );
  await t.see(
    "that caller asks for another account",
    requestToken(t, serviceAccount("shop", "default"), {}, t.as("alice")),
  );
  await t.see("caller granted only serviceaccounts", requestToken(t, account, {}, t.as("bob")));
  await t.see("account asks for its own token", requestToken(t, account, {}, t.bearer(token)));

  const run = await t.kubectl([
    "create",
    "token",
    "web",
    "-n",
    "shop",
    "--duration=15m",
    "--audience=vault",
    "--bound-object-kind=Pod",
    "--bound-object-name=running",
  ]);
  await t.see("kubectl create token", run.ok && shape({ status: { token: run.stdout.trim() } }));
}
