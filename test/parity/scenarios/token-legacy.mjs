// Long-lived tokens in Secrets: how the controller fills and removes them, and when the server accepts them.
import { claims, namespace, secret, serviceAccount } from "../lib/objects.mjs";
import {
  base64,
  filledToken,
  gone,
  jwtHeader,
  keyId,
  legacySecret,
  mask,
  seeName,
  seeReview,
  seeSelf,
  signJwt,
  unbase64,
  warned,
  whoami,
} from "./support/credentials.mjs";

const [LAST_USED, INVALID_SINCE] = ["last-used", "invalid-since"].map(
  (ending) => `kubernetes.io/legacy-token-${ending}`,
);
const UID = "kubernetes.io/service-account.uid";
const recent = (day) => /^\d{4}-\d\d-\d\d$/.test(day) && Date.now() - Date.parse(day) < 86_500_000;

export const prepare = async (space) => ({ controllerFlags: { "root-ca-file": space.path("ca.crt") } });

export default async function (t) {
  const account = await t.create(namespace("ci"), serviceAccount("ci", "bot", { secrets: [{ name: "listed" }] }));
  const known = { uid: account.metadata.uid, kid: keyId(t.space.signingKey) };
  const read = (item) => t.admin.get(t.path(item));
  const patch = (item, body) => t.must(t.admin.patch(t.path(item), body));
  const make = async (name, owner = "bot", rest) => {
    const item = legacySecret("ci", name, owner, rest);
    await t.create(item);
    return { ...item, token: await filledToken(t, item) };
  };
  const lastUsed = (item) => t.until(async () => recent((await read(item)).body.metadata.labels?.[LAST_USED]));

  const manual = await make("manual", "bot", { data: { mine: base64("kept") } });
  await t.see("filled secret", read(manual), ({ data, metadata }) =>
    mask(
      {
        keys: Object.keys(data).sort(),
        namespace: unbase64(data.namespace),
        caIsRootCa: unbase64(data["ca.crt"]) === t.space.ca,
        annotations: metadata.annotations,
        labels: metadata.labels,
      },
      known,
    ),
  );
  await t.see("header", mask(jwtHeader(manual.token), known));
  await t.see("claims", mask(claims(manual.token), known));
  await t.see("the account lists no further secret", read(account), (body) => body.secrets);
  await seeSelf(t, "self review", t.bearer(manual.token), known);
  await t.see("use sets last-used to today", lastUsed(manual));
  await seeReview(t, "review", manual.token, { whole: true, known });
  await seeReview(t, "review for another audience", manual.token, { audiences: ["vault"] });
  await seeReview(
    t,
    "same claims, but not the text in the secret",
    signJwt({ ...claims(manual.token), more: 1 }, t.space.signingKey),
  );
  await t.see("secret that the account does not list warns", whoami(t.bearer(manual.token)), warned);
  await t.see("secret that the account lists warns", whoami(t.bearer((await make("listed")).token)), warned);
  const stale = await make("stale", "bot", { labels: { [LAST_USED]: "2020-01-01" } });
  await seeReview(t, "token last used long ago", stale.token);
  await t.see("a review also moves last-used", lastUsed(stale));
  await t.see(
    "tracking ConfigMap says since today",
    t.until(() =>
      t.admin.get("/api/v1/namespaces/kube-system/configmaps/kube-apiserver-legacy-service-account-token-tracking"),
    ),
    ({ data }) => recent(data.since),
  );

  const invalid = await make("invalid", "bot", { labels: { [INVALID_SINCE]: "2020-01-01" } });
  await seeReview(t, "labelled invalid-since", invalid.token);
  await t.see("the refused use still sets last-used", lastUsed(invalid));
  await patch(invalid, { metadata: { labels: { [INVALID_SINCE]: null } } });
  await t.settle();
  await seeName(t, "invalid-since removed", t.bearer(invalid.token));
  await seeReview(t, "invalid-since empty", (await make("blank", "bot", { labels: { [INVALID_SINCE]: "" } })).token);

  await t.see(
    "secret without the name annotation",
    t.admin.post(t.collection(manual), secret("ci", "nameless", { type: manual.type })),
  );
  const opaque = { ...legacySecret("ci", "opaque", "bot"), type: "Opaque" };
  const orphans = {
    "a missing account": legacySecret("ci", "orphan", "nobody"),
    "another uid": legacySecret("ci", "mistaken", "bot", { annotations: { [UID]: "other" } }),
  };
  await t.create(opaque, Object.values(orphans));
  for (const [name, item] of Object.entries(orphans)) await t.see(`secret for ${name} is deleted`, gone(t, item));
  await seeName(
    t,
    "secret with the right uid",
    t.bearer((await make("exact", "bot", { annotations: { [UID]: known.uid } })).token),
  );
  await t.see("Opaque secret with the annotation", read(opaque), ({ data }) => Object.keys(data ?? {}));
  const preset = await make("preset", "bot", { data: { token: base64("my-own"), "ca.crt": base64("wrong") } });
  await t.until(async () => (await read(preset)).body.data.namespace);
  await t.see("secret that brings its own token and CA", read(preset), ({ data }) => ({
    token: unbase64(data.token),
    caIsRootCa: unbase64(data["ca.crt"]) === t.space.ca,
  }));
  await seeName(t, "that own token", t.bearer("my-own"));
  await patch(stale, { data: { token: null } });
  await t.see(
    "a removed token is filled in again",
    filledToken(t, stale).then((token) => claims(token).sub),
  );

  await t.create(
    serviceAccount("ci", "leaver"),
    serviceAccount("ci", "held", { metadata: { finalizers: ["example.com/hold"] } }),
  );
  const revoked = {
    "secret deleted": await make("deleted"),
    "secret deleted but held by a finalizer": await make("finalized", "bot", { finalizers: ["example.com/hold"] }),
    "token in the secret replaced": await make("replaced"),
    "account deleted": await make("leaver", "leaver"),
    "account deleted but held by a finalizer": await make("held", "held"),
  };
  for (const { token } of Object.values(revoked)) await t.must(whoami(t.bearer(token)));
  for (const item of [
    "secrets/deleted",
    "secrets/finalized",
    "secrets/listed",
    "serviceaccounts/leaver",
    "serviceaccounts/held",
  ])
    await t.must(t.admin.delete(`/api/v1/namespaces/ci/${item}`));
  await patch(revoked["token in the secret replaced"], { data: { token: base64("other") } });
  await t.settle(11_000);
  for (const [name, { token }] of Object.entries(revoked)) await seeReview(t, name, token);
  await seeReview(t, "untouched token", manual.token);
  await t.see("the secret goes with its account", gone(t, revoked["account deleted"]));
  await t.see(
    "a deleted secret leaves the list in its account",
    t.until(async () => !(await read(account)).body.secrets?.length),
  );
}
