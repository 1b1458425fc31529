// How a real request's method and URL become the verb, resource and name that RBAC checks.
import { configMap, namespace, pod } from "../lib/objects.mjs";
import { grant, user } from "./support/access.mjs";

const GRANTS = [
  ...["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"].map(
    (verb) => `${verb} configmaps`,
  ),
  "* configmaps named a",
  "* pods",
  "* pods/status",
  "* namespaces",
  "* namespaces/status",
  "* namespaces/finalize",
  "get /metrics",
  "post /metrics",
  "get /custom/*",
];
export const users = Object.fromEntries(GRANTS.map((_, i) => [`u${i}`, [`u${i}`, []]]));

const SHOP = "/api/v1/namespaces/shop";
const MAPS = `${SHOP}/configmaps`;
const REQUESTS = [
  ["GET", `${MAPS}/a`],
  ["GET", `${MAPS}/b`],
  ["GET", `${MAPS}/%61`],
  ["GET", `${MAPS}/a/`],
  ["HEAD", `${MAPS}/a`],
  ["HEAD", MAPS],
  ["GET", MAPS],
  ["GET", `${MAPS}/`],
  ["GET", "/api/v1/configmaps"],
  ["GET", `${MAPS}/a/extra`],
  ...["true", "1", "false", "0", "False", "no", ""].map((value) => ["GET", `${MAPS}?watch=${value}`]),
  ["GET", `${MAPS}/a?watch=true`],
  ["GET", "/api/v1/watch/namespaces/shop/configmaps"],
  ["GET", "/api/v1/watch/namespaces/shop/configmaps/a"],
  ...[
    "metadata.name=a",
    "metadata.name==a",
    "metadata.name=b",
    "metadata.name!=b",
    "metadata.name=a,metadata.namespace=shop",
    "metadata.namespace=shop",
  ].map((selector) => ["GET", `${MAPS}?fieldSelector=${selector}`]),
  ["GET", `${MAPS}?watch=true&fieldSelector=metadata.name=a`],
  ["GET", `${MAPS}?labelSelector=metadata.name=a`],
  ["POST", `${MAPS}?dryRun=All`, configMap("shop", "a")],
  ["PUT", `${MAPS}/a?dryRun=All`, configMap("shop", "a")],
  ["PATCH", `${MAPS}/a?dryRun=All`, {}],
  ["PATCH", `${MAPS}/b?dryRun=All`, {}],
  ["DELETE", `${MAPS}/a?dryRun=All`],
  ["DELETE", `${MAPS}?dryRun=All`],
  ["DELETE", `${MAPS}?dryRun=All&fieldSelector=metadata.name=a`],
  ["OPTIONS", `${MAPS}/a`],
  ["GET", `${SHOP}/pods/web`],
  ["GET", `${SHOP}/pods/web/status`],
  ["GET", `${SHOP}/pods/status`],
  ["GET", SHOP],
  ["GET", `${SHOP}/status`],
  ["PUT", `${SHOP}/finalize?dryRun=All`, namespace("shop")],
  ["GET", "/api/v2/namespaces/shop/configmaps/a"],
  ["GET", "/apis/apps/v1/namespaces/shop/configmaps/a"],
  ["GET", "/metrics"],
  ["GET", "/metrics?a=b"],
  ["POST", "/metrics"],
  ["HEAD", "/metrics"],
  ["GET", "/metrics/"],
  ["GET", "/custom/a/b"],
  ["GET", "/custom"],
];

export default async function (t) {
  await t.create(namespace("shop"), configMap("shop", "a"), configMap("shop", "b"), pod("shop", "web"));
  await t.create(GRANTS.flatMap((text, i) => grant(null, `u${i}`, user(`u${i}`), text)));
  const send = async (client, method, path, body) => {
    if (method === "PATCH") return client.patch(path, body);
    if (!path.includes("watch")) return client.send(method, path, body);
    const opened = await client.watch(path);
    opened.close();
    return opened;
  };
  for (const [method, path, body] of REQUESTS) {
    const enough = [];
    for (const [i, text] of GRANTS.entries())
      if ((await send(t.as(`u${i}`), method, path, body)).code !== 403) enough.push(text);
    await t.see(`grants that let through ${method} ${path}`, enough);
  }

  const as = (text) => t.as(`u${GRANTS.indexOf(text)}`);
  const names = ({ items }) => items.map(({ metadata }) => metadata.name);
  await t.see(
    "a list allowed by name holds that name only",
    as("* configmaps named a").get(`${MAPS}?fieldSelector=metadata.name=a`),
    names,
  );
  await t.see(
    "a list that selects two names",
    as("* configmaps named a").get(`${MAPS}?fieldSelector=metadata.name=a,metadata.name=b`),
    names,
  );
  await t.see(
    "a second fieldSelector parameter is not read",
    as("* configmaps named a").get(`${MAPS}?fieldSelector=metadata.name=a&fieldSelector=`),
    names,
  );
  await t.see(
    "update under an allowed name with another in the body",
    as("* configmaps named a").put(`${MAPS}/a`, configMap("shop", "b")),
  );
  await t.see("a missing object, with permission", as("get configmaps").get(`${MAPS}/absent`));
  await t.see("a missing object, without permission", as("list configmaps").get(`${MAPS}/absent`));
  const refused = await as("list configmaps").get(`${MAPS}/a`);
  await t.see("a refusal names its object", {
    kind: refused.body.kind,
    status: refused.body.status,
    code: refused.body.code,
    details: refused.body.details,
  });

  const apply = (client, name) => client.patch(`${MAPS}/${name}?fieldManager=test`, configMap("shop", name), "apply");
  await t.see("apply to an existing object with patch alone", apply(as("patch configmaps"), "b"));
  await t.see("apply that creates, with patch alone", apply(as("patch configmaps"), "new"));
  await t.create(grant("shop", "applier", user("alice"), "patch,create configmaps named new"));
  await t.see("apply that creates, with patch and create on that name", apply(t.as("alice"), "new"));
}
