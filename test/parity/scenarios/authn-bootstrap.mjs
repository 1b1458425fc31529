// Bootstrap tokens: which Secrets in kube-system make a credential, and the user that it gives.
import { BOOTSTRAP_SECRET, bootstrapSecret, seeName, seeReview, seeSelf, whoami } from "./support/credentials.mjs";

export const prepare = async () => ({ flags: { "enable-bootstrap-token-auth": true } });

export default async function (t) {
  const inSeconds = (seconds) => new Date(Date.now() + seconds * 1000).toISOString();
  const groups = (list) => ({ "auth-extra-groups": list });
  /** Case to [data, the rest of the Secret]. */
  const cases = {
    plain: [],
    "extra groups": [groups("system:bootstrappers:workers,system:bootstrappers:kubeadm:default-node-token")],
    "extra group twice": [groups("system:bootstrappers:a,system:bootstrappers:a")],
    "extra groups empty": [groups("")],
    "extra group outside the prefix": [groups("system:bootstrappers:a,system:masters")],
    "extra group that is the base group": [groups("system:bootstrappers")],
    "extra groups with a space": [groups("system:bootstrappers:a, system:bootstrappers:b")],
    "extra group in upper case": [groups("system:bootstrappers:A")],
    "expires in an hour": [{ expiration: inSeconds(3600) }],
    "expires with an offset": [{ expiration: "2099-01-01T00:00:00+02:00" }],
    "expired 5 s ago": [{ expiration: inSeconds(-5) }],
    "expiration is only a date": [{ expiration: "2099-01-01" }],
    "expiration empty": [{ expiration: "" }],
    "usage false": [{ "usage-bootstrap-authentication": "false" }],
    "usage True": [{ "usage-bootstrap-authentication": "True" }],
    "usage for signing only": [{ "usage-bootstrap-authentication": undefined, "usage-bootstrap-signing": "true" }],
    "token-id differs from the name": [{ "token-id": "zzzzzz" }],
    "token-secret differs": [{ "token-secret": "f".repeat(16) }],
    "type Opaque": [{}, { type: "Opaque" }],
    "in another namespace": [{}, { ns: "default" }],
    "under another name": [{}, { name: "my-token" }],
  };
  const id = (index) => `id${String(index).padStart(4, "0")}`;
  await t.create(Object.values(cases).map((rest, index) => bootstrapSecret(id(index), ...rest)));
  for (const [index, name] of Object.keys(cases).entries())
    await seeSelf(t, name, t.bearer(`${id(index)}.${BOOTSTRAP_SECRET}`));

  await t.create(
    bootstrapSecret("short"),
    bootstrapSecret("upper0", { "token-secret": "ABCDEFGHIJKLMNOP" }),
    bootstrapSecret("long00", { "token-secret": `${BOOTSTRAP_SECRET}0` }),
  );
  const forms = {
    "id of five characters": `short.${BOOTSTRAP_SECRET}`,
    "secret in upper case": "upper0.ABCDEFGHIJKLMNOP",
    "secret of 17 characters": `long00.${BOOTSTRAP_SECRET}0`,
    "unknown id": `nobody.${BOOTSTRAP_SECRET}`,
  };
  for (const [name, token] of Object.entries(forms)) await seeName(t, name, t.bearer(token));

  const good = `${id(0)}.${BOOTSTRAP_SECRET}`;
  await seeReview(t, "review", good, { whole: true });
  await seeReview(t, "review for another audience", good, { audiences: ["vault"] });
  await t.see(
    "may list certificate requests by default",
    t.bearer(good).get("/apis/certificates.k8s.io/v1/certificatesigningrequests"),
  );

  const revoked = {
    deleted: bootstrapSecret("gone00"),
    "deleted but held by a finalizer": bootstrapSecret(
      "held00",
      {},
      { metadata: { finalizers: ["example.com/hold"] } },
    ),
  };
  const client = (item) => t.bearer(`${item.stringData["token-id"]}.${BOOTSTRAP_SECRET}`);
  await t.create(Object.values(revoked));
  for (const item of Object.values(revoked)) {
    await t.must(whoami(client(item)));
    await t.must(t.admin.delete(t.path(item)));
  }
  await t.settle(11_000);
  for (const [name, item] of Object.entries(revoked)) await seeName(t, `secret ${name}`, client(item));
}
