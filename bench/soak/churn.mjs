// What comes and goes in a cluster. Each round uses new names and removes what it made, so that whatever stays is a leak.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:http2";
import { promisify } from "node:util";
import * as make from "../../test/parity/lib/objects.mjs";
import { productCommand } from "../../test/parity/lib/servers.mjs";
import { widgetDefinition } from "../cluster/widgets.mjs";
import { range } from "../lists.mjs";

const HOME = "soak";
const STANDING = 200;
const MAPS = `/api/v1/namespaces/${HOME}/configmaps`;

const data = (round) => ({ text: String(round).padEnd(100 + ((round * 7919) % 8000), "x") });
const remove = (t, object) => t.must(t.admin.delete(t.path(object), { gracePeriodSeconds: 0 }));
const gone = (t, path) => t.until(async () => (await t.admin.get(path)).code === 404, 60_000);

/** The objects that stay, and that `updates` rewrites. */
export const groundwork = () => [
  make.namespace(HOME),
  make.node("node-a"),
  ...range(STANDING, (i) => make.configMap(HOME, `standing-${i}`, { data: data(i) })),
];

async function updates(t, round) {
  const path = (offset) => `${MAPS}/standing-${(round + offset) % STANDING}`;
  await t.must(t.admin.patch(path(0), { data: data(round), metadata: { labels: { round: `r${round}` } } }));
  const applied = make.configMap(HOME, path(100).split("/").at(-1), { data: { applied: String(round) } });
  await t.must(t.admin.patch(`${path(100)}?fieldManager=soak`, applied, "apply"));
}

async function podsAndTokens(t, round) {
  const name = `app-${round}`;
  const [account, secret] = [make.serviceAccount(HOME, name), make.secret(HOME, name, { stringData: data(round) })];
  const pod = make.pod(HOME, name, { nodeName: "node-a", serviceAccountName: name, imagePullSecrets: [{ name }] });
  await t.create(account, secret, pod);
  await t.must(t.as("node-a").get(t.path(secret)));
  const request = make.tokenRequest({ boundObjectRef: { apiVersion: "v1", kind: "Pod", name } });
  const { status } = await t.must(t.admin.post(`${t.path(account)}/token`, request));
  await t.must(t.bearer(status.token).get("/api"));
  for (const object of [pod, secret, account]) await remove(t, object);
}

async function grants(t, round) {
  const name = `user-${round}`;
  const role = make.role(HOME, name, [{ apiGroups: [""], resources: ["configmaps"], verbs: ["list"] }]);
  const binding = make.binding(HOME, name, role, [{ kind: "User", name }]);
  await t.create(role, binding);
  await t.must(t.admin.with({ "impersonate-user": name }).get(`${MAPS}?limit=5`));
  for (const object of [binding, role]) await remove(t, object);
}

async function owners(t, round) {
  const owner = await t.create(make.configMap(HOME, `owner-${round}`));
  const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: owner.metadata.name, uid: owner.metadata.uid }];
  const dependents = range(3, (i) => make.secret(HOME, `dependent-${round}-${i}`, { metadata: { ownerReferences } }));
  await t.create(dependents);
  await remove(t, owner);
  for (const dependent of dependents) await gone(t, t.path(dependent));
}

/** The watches end with their connection, which is cut without a goodbye. */
async function watches(t, round) {
  const session = connect(t.url, { ca: t.space.ca }).on("error", () => {});
  const queries = [`fieldSelector=metadata.name%3Dw${round}`, `labelSelector=round%3Dr${round}`, "resourceVersion=0"];
  const open = async (query) => {
    const stream = session.request({ ":path": `${MAPS}?watch=1&${query}`, ...t.admin.headers });
    const [{ ":status": code }] = await once(stream.on("error", () => {}).resume(), "response");
    if (code !== 200) throw new Error(`a watch answered ${code}`);
  };
  try {
    await Promise.all(queries.map(open));
    await updates(t, round);
  } finally {
    session.destroy();
  }
}

async function namespaces(t, round) {
  const name = `passing-${round}`;
  const view = make.binding(name, "view", make.role(null, "view"), [{ kind: "Group", name }]);
  await t.create(make.namespace(name), view, make.secret(name, "s"), make.configMap(name, "c", { data: data(round) }));
  await remove(t, make.namespace(name));
  await gone(t, t.path(make.namespace(name)));
}

async function definitions(t, round) {
  const group = `g${round}.example.com`;
  const definition = widgetDefinition(group);
  const widget = (i) => make.object(`${group}/v2`, "Widget", `w${i}`, HOME, { spec: { ports: [{ name: `p${i}` }] } });
  await t.create(definition);
  await t.until(() => t.admin.get(t.collection(widget(0))));
  await t.create(range(3, widget));
  await t.must(t.admin.get(`/openapi/v3/apis/${group}/v1`));
  await remove(t, definition);
  await gone(t, t.path(definition));
}

function backups({ space }) {
  const [command, ...args] = productCommand();
  return promisify(execFile)(command, [...args, "backup", space.path("soak.backup"), "--data-dir", space.path("data")]);
}

/** Each kind of churn, with the seconds from one round to the next. */
export const CHURN = [
  [updates, 0.25],
  [podsAndTokens, 0.5],
  [grants, 0.5],
  [owners, 2],
  [watches, 2],
  [namespaces, 3],
  [definitions, 5],
  [backups, 60],
];
