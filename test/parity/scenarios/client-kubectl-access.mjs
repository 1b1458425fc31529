// The real kubectl managing identities and permissions: create, token, auth, and the tables of these kinds.
import { binding, claims, namespace, node, pod, role } from "../lib/objects.mjs";

const RBAC = "/apis/rbac.authorization.k8s.io/v1";
const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim().replace(/\s+/g, " "))
    .filter(Boolean);
const timeless = (text) => lines(text).map((line) => line.replace(/\b(\d+[smh])+\b|\d{4}-\S+Z/g, "TIME"));

export default async function (t) {
  const run = (command, options) => t.kubectl(["-n", "shop", ...command.split(" ")], options);
  /** Whether the command succeeds, what it prints, and the Status reason if the server refused it. */
  async function see(name, command, { pick = lines, ...options } = {}) {
    const { ok, stdout, stderr } = await run(command, options);
    await t.see(name, { ok, out: stdout && pick(stdout), refused: stderr.match(/Error from server \((\w+)\)/)?.[1] });
    if (!ok) t.seen[name].hint = stderr.slice(0, 240);
  }
  await t.create(namespace("shop"), node("node-a"));

  const CORE = "/api/v1/namespaces/shop";
  const creations = {
    "serviceaccount web": `${CORE}/serviceaccounts/web`,
    "role reader --verb=get,list --resource=pods,deploy,pods/status": `${RBAC}/namespaces/shop/roles/reader`,
    "role one-secret --verb=get --resource=secrets --resource-name=db": `${RBAC}/namespaces/shop/roles/one-secret`,
    "clusterrole metrics --verb=get --non-resource-url=/metrics": `${RBAC}/clusterroles/metrics`,
    "clusterrole gathered --aggregation-rule=gather=true": `${RBAC}/clusterroles/gathered`,
    "rolebinding readers --role=reader --user=alice --group=ops --serviceaccount=shop:web": `${RBAC}/namespaces/shop/rolebindings/readers`,
    "clusterrolebinding metrics --clusterrole=metrics --group=dev": `${RBAC}/clusterrolebindings/metrics`,
    "secret generic db --from-literal=password=x": `${CORE}/secrets/db`,
    "configmap settings --from-literal=a=1 --from-literal=b=2": `${CORE}/configmaps/settings`,
  };
  for (const [command, path] of Object.entries(creations)) {
    const short = command.replace(/ --.*/, "");
    await see(`create ${short}`, `create ${command}`);
    await t.see(`stored ${short}`, t.admin.get(path), ({ metadata, ...rest }) => rest);
  }
  await t.settle();
  await see("create what exists", "create serviceaccount web");
  await see("create as a dry run on the server", "create serviceaccount dry --dry-run=server");
  await see("create without permission", "create serviceaccount mine", { as: "alice" });

  const {
    metadata: { uid },
  } = await t.create(pod("shop", "web", { nodeName: "node-a", serviceAccountName: "web" }));
  const about = (jwt) => {
    const { sub, aud, exp, iat, "kubernetes.io": bound } = claims(jwt);
    return { sub, aud, seconds: exp - iat, bound: Object.keys(bound).sort() };
  };
  const tokens = {
    plain: "web",
    "audiences and duration": "web --audience=vault --audience=db --duration=20m",
    "too short": "web --duration=1m",
    "bound to a pod": `web --bound-object-kind=Pod --bound-object-name=web --bound-object-uid=${uid}`,
    "bound to a secret": "web --bound-object-kind=Secret --bound-object-name=db",
    "bound to a node": "web --bound-object-kind=Node --bound-object-name=node-a",
    "a missing account": "none",
  };
  for (const [label, rest] of Object.entries(tokens))
    await see(`create token: ${label}`, `create token ${rest}`, { pick: about });
  const token = (await run("create token web")).stdout.trim();

  const questions = [
    ["alice", "list pods"],
    ["alice", "delete pods"],
    ["alice", "list pods -A"],
    ["alice", "get deploy/any"],
    ["alice", "get pods --subresource=status"],
    ["alice", "get /metrics"],
    ["admin", "* *"],
    ["admin", "list pods --as=system:serviceaccount:shop:web"],
    ["admin", "list pods --as=dave --as-group=ops"],
    ["admin", "list pods --as=dave"],
    ["alice", "list pods --as=admin"],
  ];
  for (const [as, question] of questions) await see(`${as}: can-i ${question}`, `auth can-i ${question}`, { as });
  const sorted = (text) => lines(text).sort();
  await see("can-i --list", "auth can-i --list", { as: "alice", pick: sorted });
  await see("can-i --list --as", "auth can-i --list --as=system:serviceaccount:shop:web", { pick: sorted });
  await see("whoami", "auth whoami", { as: "bob" });
  await see(
    "whoami with an issued token",
    "auth whoami -o jsonpath={.status.userInfo.username},{.status.userInfo.groups}",
    { token },
  );
  await see("whoami --as", "auth whoami --as=dave --as-group=x --as-uid=7");
  await see("whoami with a bad token", "auth whoami", { token: "nonsense" });

  const rule = (resource) => ({ apiGroups: [""], resources: [resource], verbs: ["get"] });
  const reconcile = (name, to, resource, user, flags = "") => {
    const items = [
      role("shop", "synced", [rule(resource)]),
      binding("shop", "synced", role("shop", to), [{ kind: "User", name: user }]),
    ];
    return see(name, `auth reconcile -f -${flags}`, {
      input: JSON.stringify({ apiVersion: "v1", kind: "List", items }),
    });
  };
  const synced = async () => {
    const [{ rules }, { roleRef, subjects }] = await Promise.all(
      ["roles", "rolebindings"].map((kind) => t.must(t.admin.get(`${RBAC}/namespaces/shop/${kind}/synced`))),
    );
    return [rules.flatMap(({ resources }) => resources), roleRef.name, subjects.map(({ name }) => name)];
  };
  const steps = [
    ["creates", "synced", "pods", "a"],
    ["adds", "synced", "secrets", "b"],
    ["removes extras", "synced", "secrets", "b", " --remove-extra-permissions --remove-extra-subjects"],
    ["changes the role", "reader", "secrets", "c"],
  ];
  for (const [label, ...rest] of steps) {
    await reconcile(`reconcile ${label}`, ...rest);
    await t.see(`after reconcile ${label}`, synced());
  }

  const tables = [
    "sa",
    "secrets,cm",
    "roles",
    "rolebindings",
    "rolebindings -o wide",
    "clusterrole metrics",
    "clusterrolebinding metrics -o wide",
    "ns shop --show-labels",
  ];
  for (const what of tables) await see(`get ${what}`, `get ${what}`, { pick: timeless });
  await see("get without permission", "get secrets", { as: "alice" });
  for (const what of ["sa web", "role reader", "rolebinding readers", "secret db"])
    await see(`describe ${what}`, `describe ${what}`);
}
