// The real kubectl on ordinary objects: apply, diff, edit commands, nodes, delete, wait and discovery.
import { configMap, namespace, node, object, pod, role } from "../lib/objects.mjs";

const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim().replace(/\s+/g, " "))
    .filter(Boolean);
const timeless = (text) => lines(text).map((line) => line.replace(/\b(\d+[smh])+\b/g, "AGE"));

export default async function (t) {
  const run = (command, options) => t.kubectl(["-n", "shop", ...command.split(" ")], options);
  /** Whether the command succeeds, what it prints, and the Status reason if the server refused it. */
  async function see(name, command, { pick = lines, from } = {}) {
    const { ok, stdout, stderr } = await run(command, { input: JSON.stringify(from) });
    await t.see(name, { ok, out: stdout && pick(stdout), refused: stderr.match(/Error from server \((\w+)\)/)?.[1] });
    if (!ok) t.seen[name].hint = stderr.slice(0, 240);
  }
  const stored = (name, item, pick) => t.see(name, t.admin.get(t.path(item)), pick);
  await t.create(namespace("shop"));

  await see("version", "version -o json", { pick: (text) => JSON.parse(text).serverVersion.minor });
  await see("api-resources", "api-resources --api-group=rbac.authorization.k8s.io -o wide", {
    pick: (text) => lines(text).map((line) => line.split(/[ ,]/).sort().join(" ")),
  });
  await see("an unknown kind", "get things");

  const map = (data) => configMap("shop", "settings", { data });
  const changed = (text) => lines(text).filter((line) => /^[-+] \w: /.test(line));
  await see("apply creates", "apply -f -", { from: map({ a: "1", b: "1" }) });
  await see("apply again", "apply -f -", { from: map({ a: "1", b: "1" }) });
  await t.must(t.admin.patch(t.path(map()), { data: { c: "by hand" } }));
  await see("diff without a change", "diff -f -", { from: map({ a: "1", b: "1" }), pick: changed });
  await see("diff with a change", "diff -f -", { from: map({ a: "2" }), pick: changed });
  await see("apply a change", "apply -f -", { from: map({ a: "2" }) });
  await stored("apply keeps what others added", map(), (body) => body.data);
  await see("server-side apply takes over from client-side", "apply --server-side -f -", { from: map({ a: "3" }) });
  await see("server-side apply with a conflict", "apply --server-side -f -", { from: map({ a: "3", c: "mine" }) });
  await see("server-side apply by force", "apply --server-side --force-conflicts -f -", { from: map({ c: "mine" }) });
  await stored("after server-side apply", map(), (body) => body.data);
  const typo = role("shop", "typo", [
    { apiGroups: [""], resources: ["secrets"], verbs: ["get"], resourceName: ["one"] },
  ]);
  await see("apply with an unknown field", "apply -f -", { from: typo });
  await see("apply with an unknown field and --validate=warn", "apply --validate=warn -f -", { from: typo });
  await see("apply a List", "apply -f -", {
    from: { apiVersion: "v1", kind: "List", items: [configMap("shop", "x"), role("shop", "x", [])] },
  });
  await see("replace", "replace -f -", { from: map({ r: "1" }) });

  await see("label", "label cm settings tier=web");
  await see("annotate", "annotate cm settings note=hi");
  await see("patch", 'patch cm settings -p {"data":{"s":"1"}}');
  await see("patch that changes nothing", 'patch cm settings --type=merge -p {"data":{"s":"1"}}');
  await see("JSON patch", 'patch cm settings --type=json -p [{"op":"remove","path":"/data/r"}]');
  await see("get by label", "get cm -l tier=web -o jsonpath={.items[*].data},{.items[*].metadata.annotations.note}");
  await see("get in pages", "get cm --chunk-size=1 -o name");

  await see("create deployment", "create deployment web --image=app --replicas=2 --port=80");
  const deployment = object("apps/v1", "Deployment", "web", "shop");
  const template = ({ spec }) => [
    spec.replicas,
    spec.selector,
    spec.template.spec.containers.map(({ name, image, ports }) => [name, image, ports[0].containerPort]),
  ];
  await see("set image", "set image deployment/web app=app:2");
  await stored("the deployment", deployment, template);
  await see("run", "run solo --image=app --env=A=1");
  await stored("the pod", pod("shop", "solo"), ({ metadata, spec }) => [
    metadata.labels,
    spec.serviceAccountName,
    spec.containers[0].env,
  ]);

  const ready = { conditions: [{ type: "Ready", status: "True" }], nodeInfo: { kubeletVersion: "v1.34.3" } };
  await t.create(
    node("node-a", { metadata: { labels: { "node-role.kubernetes.io/worker": "" } }, status: ready }),
    node("node-b"),
  );
  await t.create(pod("shop", "placed", { nodeName: "node-a" }), pod("shop", "done", { nodeName: "node-a" }));
  await t.must(t.admin.patch(`${t.path(pod("shop", "done"))}/status`, { status: { phase: "Succeeded" } }));
  await t.create(object("coordination.k8s.io/v1", "Lease", "lock", "shop", { spec: { holderIdentity: "me" } }));
  await see("taint", "taint node node-a team=x:NoSchedule");
  await see("cordon", "cordon node-a");
  await stored("the node", node("node-a"), ({ spec }) => [
    spec.unschedulable,
    spec.taints.filter(({ key }) => key === "team"),
  ]);
  for (const what of ["nodes", "pods", "pods -o wide", "leases"])
    await see(`get ${what}`, `get ${what}`, { pick: timeless });
  await see("describe node", "describe node node-a", {
    pick: (text) => lines(text).filter((line) => /^(Name|Roles|Unschedulable|Non-terminated Pods):/.test(line)),
  });
  await see("describe pod", "describe pod placed", {
    pick: (text) => lines(text).filter((line) => /^(Service Account|Node|Status|Events):/.test(line)),
  });
  await see("drain without --force", "drain node-a");
  const drained = see("drain", "drain node-a --force --timeout=15s", { pick: (text) => lines(text).sort() });
  await t.until(async () => (await t.admin.get(t.path(pod("shop", "placed")))).body.metadata.deletionTimestamp);
  await t.must(t.admin.delete(t.path(pod("shop", "placed")), { gracePeriodSeconds: 0 })); // as the kubelet would
  await drained;
  await see("uncordon", "uncordon node-a");

  const waited = see("wait for a condition", "wait --for=condition=Ready node/node-b --timeout=15s");
  await t.settle(500);
  await t.must(t.admin.patch("/api/v1/nodes/node-b/status", { status: ready }));
  await waited;
  await see("wait that times out", "wait --for=delete cm/settings --timeout=1s");
  await see("delete", "delete cm settings");
  await see("delete what is missing", "delete cm settings");
  await see("delete by label", "delete pods -l run=solo");
  await see("delete in the foreground", "delete deployment web --cascade=foreground --timeout=15s");
}
