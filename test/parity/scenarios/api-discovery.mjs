// What the server says of itself: discovery, version, health, and the Table and metadata-only views.
import { namespace, secret } from "../lib/objects.mjs";

const RESOURCES = {
  v1: "bindings configmaps events namespaces namespaces/finalize namespaces/status nodes nodes/status persistentvolumeclaims persistentvolumes pods pods/binding pods/ephemeralcontainers pods/eviction pods/status secrets serviceaccounts serviceaccounts/token services",
  "apps/v1": "deployments deployments/status",
  "apiextensions.k8s.io/v1": "customresourcedefinitions",
  "authentication.k8s.io/v1": "selfsubjectreviews tokenreviews",
  "authorization.k8s.io/v1":
    "localsubjectaccessreviews selfsubjectaccessreviews selfsubjectrulesreviews subjectaccessreviews",
  "certificates.k8s.io/v1":
    "certificatesigningrequests certificatesigningrequests/approval certificatesigningrequests/status",
  "coordination.k8s.io/v1": "leases",
  "rbac.authorization.k8s.io/v1": "clusterrolebindings clusterroles rolebindings roles",
  "resource.k8s.io/v1": "resourceclaims resourceslices",
  "storage.k8s.io/v1": "csidrivers csinodes volumeattachments",
};
const AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
const view = (kind) => `application/json;as=${kind};v=v1;g=meta.k8s.io`;

export default async function (t) {
  const { admin } = t;
  const accepting = (accept, client = admin) => client.with({ accept });
  await t.see("/api", admin.get("/api"), ({ kind, versions }) => ({ kind, versions }));
  await t.see("/apis", admin.get("/apis"), ({ kind, apiVersion, groups }) => [
    kind,
    apiVersion,
    groups.find(({ name }) => name === "rbac.authorization.k8s.io"),
  ]);
  await t.see("one group", admin.get("/apis/authentication.k8s.io"), (body) => body);
  await t.see("/ lists paths", admin.get("/"), ({ paths }) =>
    ["/api", "/apis", "/healthz", "/version"].filter((path) => paths.includes(path)),
  );
  for (const [groupVersion, wanted] of Object.entries(RESOURCES)) {
    const { body } = await t.see(
      groupVersion,
      admin.get(groupVersion === "v1" ? "/api/v1" : `/apis/${groupVersion}`),
      (list) => [list.kind, list.groupVersion],
    );
    for (const name of wanted.split(" ")) {
      const {
        storageVersionHash,
        verbs = [],
        ...entry
      } = body.resources?.find((resource) => resource.name === name) ?? {};
      await t.see(`${groupVersion} ${name}`, { ...entry, verbs: verbs.toSorted() });
    }
  }

  const aggregated = accepting(`${AGGREGATED},application/json`);
  const find = (body, group, name) =>
    body.items
      .find(({ metadata }) => (metadata.name ?? "") === group)
      .versions[0].resources.find(({ resource }) => resource === name);
  const core = await t.see("aggregated /api", aggregated.get("/api"), (body, { headers }) => [
    headers["content-type"],
    body.kind,
    body.apiVersion,
    body.items[0].versions.map((v) => [v.version, v.freshness]),
  ]);
  await t.see("aggregated service accounts", find(core.body, "", "serviceaccounts"));
  const { body: groups, headers } = await t.see("aggregated /apis", aggregated.get("/apis"), (body) => body.kind);
  for (const [group, name] of [
    ["rbac.authorization.k8s.io", "clusterroles"],
    ["authentication.k8s.io", "tokenreviews"],
    ["certificates.k8s.io", "certificatesigningrequests"],
  ])
    await t.see(`aggregated ${name}`, find(groups, group, name));
  await t.see(
    "aggregated discovery with its ETag",
    aggregated
      .with({ "if-none-match": headers.etag ?? "" })
      .get("/apis")
      .then(({ code }) => code),
  );

  await t.see("/version", admin.get("/version"), (body) => [
    body.major,
    body.minor,
    /^v1\.34\.\d+/.test(body.gitVersion),
    ["gitCommit", "buildDate", "goVersion", "platform"].map((key) => typeof body[key]),
  ]);
  for (const path of ["/healthz", "/livez", "/readyz", "/readyz/ping"])
    await t.see(path, admin.get(path), (body) => body);
  await t.see("/readyz?verbose", admin.get("/readyz?verbose"), (body) => [
    body.includes("[+]ping ok"),
    body.trim().split("\n").at(-1),
  ]);
  await t.see("/openapi/v3", admin.get("/openapi/v3"), ({ paths }) =>
    ["api/v1", "apis/rbac.authorization.k8s.io/v1"].map((key) => paths[key].serverRelativeURL.split("?")[0]),
  );
  for (const path of ["/version", "/readyz", "/readyz/ping", "/api", "/apis/apps/v1", "/openapi/v3", "/"]) {
    await t.see(`who may read ${path}`, {
      anonymous: (await t.anonymous.get(path)).code,
      carol: (await t.as("carol").get(path)).code,
    });
  }

  const SECRETS = "/api/v1/namespaces/shop/secrets";
  await t.create(
    namespace("shop"),
    secret("shop", "a", { stringData: { k: "v" }, metadata: { labels: { l: "x" } } }),
    secret("shop", "b"),
  );
  const tables = accepting(`${view("Table")},application/json`);
  const table = (body) => ({
    kind: body.kind,
    apiVersion: body.apiVersion,
    rows: body.rows.map((row) => [row.cells.slice(0, -1), row.object?.kind ?? null]),
    more: Boolean(body.metadata.continue),
  });
  await t.see("columns of a table", tables.get(SECRETS), (body) =>
    body.columnDefinitions.map(({ name, type, format, priority }) => [name, type, format, priority]),
  );
  for (const rest of [
    "",
    "/a",
    "?includeObject=Object",
    "?includeObject=None",
    "?includeObject=All",
    "?limit=1",
    "?labelSelector=none",
    "/none",
  ])
    await t.see(`table of secrets${rest}`, tables.get(SECRETS + rest), table);
  const partial = (item) => [item.apiVersion, item.kind, Object.keys(item).sort(), item.metadata.labels];
  await t.see("metadata of one object", accepting(view("PartialObjectMetadata")).get(`${SECRETS}/a`), partial);
  await t.see("metadata of a list", accepting(view("PartialObjectMetadataList")).get(SECRETS), (body) => [
    body.kind,
    body.items.map(partial),
  ]);
  await t.see("metadata of a list, asked as one object", accepting(view("PartialObjectMetadata")).get(SECRETS));
  await t.see(
    "metadata after a patch",
    accepting(view("PartialObjectMetadata")).patch(`${SECRETS}/b`, { metadata: { labels: { m: "y" } } }),
    partial,
  );
  await t.see(
    "an unknown view falls back",
    accepting(`${view("Poster")},application/json`).get(SECRETS),
    (body) => body.kind,
  );
  await t.see(
    "metadata needs the same permission",
    accepting(view("PartialObjectMetadataList"), t.as("carol")).get(SECRETS),
  );
  await t.settle();
  for (const [kind, pick] of [
    ["Table", (item) => [item.kind, item.rows.length, Boolean(item.columnDefinitions?.length)]],
    ["PartialObjectMetadata", (item) => Object.keys(item).sort()],
  ]) {
    const stream = await accepting(view(kind)).watch(`${SECRETS}?watch=true&resourceVersion=0`);
    await t.see(
      `watch as ${kind}`,
      stream
        .take(2)
        .then((events) => events.map(({ object }) => pick(object)))
        .finally(stream.close),
    );
  }
}
