// Lists: label and field selectors, pages and resource versions.
import { configMap, namespace, node, object, pod, secret, serviceAccount } from "../lib/objects.mjs";

const MAPS = "/api/v1/namespaces/shop/configmaps";
const names = (body) => body.items.map((item) => item.metadata.name);

export default async function (t) {
  await t.create(namespace("shop"), namespace("shop-2"));
  await t.until(() => t.admin.get(`${MAPS}/kube-root-ca.crt`));
  const list = (path, parameters) => t.admin.get(`${path}?${new URLSearchParams(parameters)}`);
  const labels = {
    d: {},
    b: { tier: "db", n: "10" },
    a: { tier: "web", n: "2" },
    c: { tier: "" },
    e: { tier: "web", "example.com/x": "y" },
  };
  await t.create(
    Object.entries(labels).map(([name, own]) =>
      configMap("shop", name, { metadata: { labels: { set: "x", ...own } } }),
    ),
    configMap("shop-2", "a", { metadata: { labels: { set: "x" } } }),
  );
  await t.see("shape of a list", list(MAPS, { labelSelector: "set" }), (body) => [
    body.apiVersion,
    body.kind,
    Object.keys(body.metadata),
    Object.keys(body.items[0]).sort(),
    names(body),
  ]);
  await t.see("order across namespaces", list("/api/v1/configmaps", { labelSelector: "set" }), (body) =>
    body.items.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`),
  );
  const selectors = [
    "tier=web",
    "tier==web",
    "tier!=web",
    "tier",
    "!tier",
    "tier=",
    "tier in (web, db)",
    "tier notin (web)",
    "tier in ()",
    " tier = web , n ",
    "n>5",
    "n<5",
    "example.com/x=y",
    "tier=web,tier=db",
    "tier in web",
    "tier=a b",
    "=web",
    "n>x",
    "tier,",
  ];
  for (const selector of selectors)
    await t.see(`labels: ${selector}`, list(MAPS, { labelSelector: `set,${selector}` }), names);

  await t.create(
    serviceAccount("shop", "web"),
    node("node-a"),
    node("node-b", { spec: { unschedulable: true } }),
    secret("shop", "s1"),
    secret("shop", "s2", { type: "example.com/own" }),
  );
  await t.create(
    pod("shop", "p1", { nodeName: "node-a" }),
    pod("shop", "p2", { nodeName: "node-b", serviceAccountName: "web" }),
    pod("shop-2", "p3"),
  );
  await t.create(
    object("v1", "Event", "ev", "shop", {
      reason: "Started",
      involvedObject: { kind: "Pod", namespace: "shop", name: "p1" },
    }),
  );
  const fields = {
    pods: [
      "metadata.name=p1",
      "metadata.name!=p1",
      "metadata.namespace==shop-2",
      "spec.nodeName=node-a",
      "spec.nodeName=",
      "spec.nodeName!=,spec.nodeName!=node-a",
      "spec.serviceAccountName=web",
      "status.phase!=Failed",
      "spec.priority=0",
      "metadata.name",
      "metadata.name in (p1)",
    ],
    secrets: ["type=Opaque", "type!=Opaque", "spec.nodeName=node-a"],
    nodes: ["spec.unschedulable=true", "spec.unschedulable=false"],
    events: ["involvedObject.name=p1,involvedObject.kind=Pod", "reason=Started"],
    namespaces: ["status.phase=Terminating"],
    services: ["spec.clusterIP!=None,metadata.namespace=shop"],
  };
  for (const [resource, cases] of Object.entries(fields))
    for (const fieldSelector of cases)
      await t.see(`fields of ${resource}: ${fieldSelector}`, list(`/api/v1/${resource}`, { fieldSelector }), names);

  const page = (body) => ({
    names: names(body),
    more: Boolean(body.metadata.continue),
    remaining: body.metadata.remainingItemCount,
  });
  const { body: one } = await t.see("first page", list(MAPS, { limit: 2 }), page);
  const { resourceVersion } = one.metadata;
  await t.create(configMap("shop", "cc"));
  await t.must(t.admin.delete(`${MAPS}/d`));
  await t.must(t.admin.patch(`${MAPS}/c`, { data: { changed: "yes" } }));
  await t.settle();
  const { body: two } = await t.see(
    "second page ignores later writes",
    list(MAPS, { limit: 2, continue: one.metadata.continue }),
    (body) => ({
      ...page(body),
      data: body.items[0].data,
      sameVersion: body.metadata.resourceVersion === resourceVersion,
    }),
  );
  await t.see("last page", list(MAPS, { limit: 2, continue: two.metadata.continue }), page);
  await t.see("a page can be read twice, with another limit", list(MAPS, { continue: one.metadata.continue }), page);
  const cases = {
    "a page with a selector has no count": { limit: 1, labelSelector: "tier=web" },
    "limit 0 means everything": { limit: 0 },
    "a limit that is no number": { limit: "x" },
    "a made-up continue token": { continue: "nonsense" },
    "continue together with a version": { continue: one.metadata.continue, resourceVersion },
    "version 0": { resourceVersion: 0 },
    "an old version means at least that new": { resourceVersion },
    NotOlderThan: { resourceVersion, resourceVersionMatch: "NotOlderThan" },
    "Exact gives the past": { resourceVersion, resourceVersionMatch: "Exact" },
    "Exact without a version": { resourceVersionMatch: "Exact" },
    "Exact with version 0": { resourceVersion: 0, resourceVersionMatch: "Exact" },
    "a version from the future": { resourceVersion: 10 ** 12 },
    "sendInitialEvents on a list": { sendInitialEvents: true },
  };
  for (const [label, parameters] of Object.entries(cases)) await t.see(label, list(MAPS, parameters), page);
}
