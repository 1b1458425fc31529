// What is checked of a conversion webhook's answer, and of a CRD's `spec.conversion`. A failed call changes nothing.
import { CRDS, convertedReview, gadget, gadgetDefinition, gadgets } from "./support/conversion.mjs";

const [V1, V2] = [gadgets("v1"), gadgets("v2")];
const inResponse = (fields) => (good) => ({ ...good, response: { ...good.response, ...fields } });
const inObject = (fields) => (good) =>
  inResponse({ convertedObjects: [{ ...good.response.convertedObjects[0], ...fields }] })(good);
const inMetadata = (fields) => (good) =>
  inObject({ metadata: { ...good.response.convertedObjects[0].metadata, ...fields } })(good);
const REPLIES = {
  good: (good) => good,
  fails: inResponse({ result: { status: "Failure", message: "MESSAGE" } }),
  "no-result": inResponse({ result: undefined }),
  "wrong-uid": inResponse({ uid: "other" }),
  "no-objects": inResponse({ convertedObjects: [] }),
  "two-objects": (good) => inResponse({ convertedObjects: [0, 0].map((i) => good.response.convertedObjects[i]) })(good),
  "a-null": inResponse({ convertedObjects: [null] }),
  "no-response": (good) => ({ ...good, response: undefined }),
  "no-kind": ({ response }) => ({ response }),
  "http-500": (good, http) => Object.assign(http, { statusCode: 500 }) && good,
  "not-json": (_good, http) => void http.setHeader("content-type", "application/json").end("{not json"),
  "hangs-up": (_good, http) => void http.destroy().end(),
  "other-version": inObject({ apiVersion: "example.com/v3" }),
  "other-kind": inObject({ kind: "Other" }),
  "no-metadata": inObject({ metadata: undefined }),
  "other-name": inMetadata({ name: "other" }),
  "other-namespace": inMetadata({ namespace: "kube-system" }),
  "other-uid": inMetadata({ uid: "other" }),
  "adds-finalizers": inMetadata({ finalizers: ["example.com/added"], generation: 9 }),
  "changes-labels": inMetadata({ labels: { added: "yes" }, annotations: { added: "too" } }),
  "drops-labels": inMetadata({ labels: undefined }),
  "bad-label": inMetadata({ labels: { "not a key": "x" } }),
  "bad-annotation": inMetadata({ annotations: { a: 1 } }),
  "unknown-fields": inObject({ surplus: true, spec: { surplus: true } }),
};
const service = (fields) => ({ service: { namespace: "a", name: "b", ...fields } });
const CONFIGS = {
  "no address": [{}],
  "two addresses": [{ url: "https://localhost", ...service() }],
  "plain HTTP": [{ url: "http://localhost" }],
  "a query": [{ url: "https://localhost/?a=b" }],
  "a service": [service({ path: "/convert" })],
  "a service without names": [service({ name: "", namespace: "" })],
  "a bad port": [service({ port: 70_000 })],
  "a bad path": [service({ path: "convert" })],
  "a placeholder for the bundle": [{ ...service(), caBundle: "eA==" }],
  "no review versions": [service(), []],
  "unknown review versions": [service(), ["v2"]],
  "an unknown review version first": [service(), ["v2", "v1"]],
  "a review version twice": [service(), ["v1", "v1"]],
};
const shown = ({ metadata: { labels, annotations, finalizers, generation }, spec, surplus }) => ({
  labels,
  annotations,
  finalizers,
  generation,
  spec,
  surplus,
});

export default async function (t) {
  for (const [name, [clientConfig, conversionReviewVersions]] of Object.entries(CONFIGS)) {
    const { code, body } = await t.admin.post(
      `${CRDS}?dryRun=All`,
      gadgetDefinition(clientConfig, { conversionReviewVersions }),
    );
    await t.see(name, [code, body.details?.causes?.map(({ field }) => field).sort() ?? []]);
  }
  let reply = REPLIES.good;
  const { url, calls } = await t.space.mock((review, _request, http) => reply(convertedReview(review), http));
  const crd = gadgetDefinition({ url, caBundle: t.space.caBundle });
  const change = (webhook) => t.admin.patch(t.path(crd), { spec: { conversion: { webhook } } });
  await t.create(crd);
  await t.until(() => t.admin.get(V2));
  await t.create(gadget("v1", "stored", { host: "h" }, { labels: { first: "yes" } }));
  await t.settle(500);

  for (const [name, answer] of Object.entries(REPLIES)) {
    reply = answer;
    await t.see(`${name}: get`, t.admin.get(`${V2}/stored`), shown);
    await t.see(`${name}: create`, t.admin.post(`${V2}?dryRun=All`, gadget("v2", name, { replicas: 1 })), shown);
  }
  reply = REPLIES.fails;
  const failed = await t.see("while it fails: create", t.admin.post(V2, gadget("v2", "new", { replicas: 1 })));
  await t.see("while it fails: its message", failed.body.message.includes("MESSAGE"));
  await t.see("while it fails: nothing is created", t.admin.get(`${V1}/new`));
  await t.see("while it fails: patch", t.admin.patch(`${V2}/stored`, { spec: { replicas: 2 } }));
  await t.see("while it fails: the stored version", t.admin.patch(`${V1}/stored`, { spec: { size: 3 } }), shown);

  reply = REPLIES.good;
  await t.until(async () =>
    (await t.admin.get(t.path(crd))).body.status.conditions?.some(({ type }) => type === "Established"),
  );
  await t.see("a bundle that works is not replaced by one that cannot", change({ clientConfig: { caBundle: "eA==" } }));
  await t.must(change({ conversionReviewVersions: ["v1beta1", "v1"] }));
  await t.settle(2000);
  reply = REPLIES["wrong-uid"];
  await t.see("v1beta1 needs no uid", t.admin.get(`${V2}/stored`), shown);
  const { apiVersion, kind, request } = calls.at(-1);
  await t.see("the review", [apiVersion, kind, Object.keys(request).sort(), request.desiredAPIVersion]);
}
