// The roles of `preflight` and `least-privilege`, held to the real kube-apiserver.
import { existsSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { readManifests } from "../../../src/sources/manifests/manifests.ts";
import { productCommand, startReference } from "../../parity/lib/servers.mjs";
import { Workspace } from "../../parity/lib/workspace.mjs";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";
import { hasSamples, SAMPLES } from "../../support/samples.ts";
import { kubevouch, run } from "../support.ts";

const DIALLED = /^(?:Service|APIService|\w+WebhookConfiguration)$/;
const KEPT = /^(?:Namespace|CustomResourceDefinition)$/;
const TOO_LARGE_FOR_CLIENT_SIDE = ["argo-cd", "kube-prometheus"];
const RBAC = "rbac.authorization.k8s.io";
const SLOW = 240_000;
const NAMES = "argo-cd calico cert-manager flux ingress-nginx istio kube-prometheus kubeflow-roles metrics-server";

const list = (items) => ({ apiVersion: "v1", kind: "List", items });
const rbac = (kind, name, rest) => ({ apiVersion: `${RBAC}/v1`, kind, metadata: { name }, ...rest });
const binding = (kind, name, roleKind, role) =>
  rbac(kind, name, {
    roleRef: { apiGroup: RBAC, kind: roleKind, name: role },
    subjects: [{ kind: "User", name: "x" }],
  });
const awkward = (id) => [
  binding("RoleBinding", `${id}-early`, "Role", id),
  rbac("Role", id, { rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }] }),
  rbac("ClusterRole", id, { aggregationRule: { clusterRoleSelectors: [{ matchLabels: { to: id } }] } }),
  binding("ClusterRoleBinding", `${id}-missing`, "ClusterRole", "nowhere"),
  binding("RoleBinding", `${id}-admin`, "ClusterRole", "cluster-admin"),
];

describeWith(["openssl", "etcd", "kube-apiserver", "kubectl", "helm"], "on Kubernetes 1.34", (programs) => {
  let space: Workspace;
  let server: Awaited<ReturnType<typeof startReference>>;
  let kubeconfig: string;

  beforeAll(async () => {
    space = new Workspace();
    const rules = [{ level: "Metadata", users: ["alice"] }];
    const policy = space.file("policy.json", { apiVersion: "audit.k8s.io/v1", kind: "Policy", rules });
    const flags = { "audit-policy-file": policy, "audit-log-path": space.path("audit.log") };
    server = await startReference(space, { controllers: false, flags });
    kubeconfig = space.kubeconfig(server.url, { token: "admin-token" });
  }, SLOW);

  afterAll(async () => {
    await server?.stop();
    space.remove();
  });

  const env = () => ({ PATH: process.env.PATH, HOME: space.dir, KUBECONFIG: kubeconfig });
  const tool = (name, ...args) => run([programs[name], ...args], { env: env(), maxBuffer: 2 ** 26 });
  const must = async (name, ...args) => {
    const { code, stdout, stderr } = await tool(name, ...args);
    expect(code, stderr).toBe(0);
    return stdout;
  };

  async function grant(user, path, method, ...more) {
    const args = ["--as", user, "--install", path, "--method", method, "-o", "yaml", ...more];
    const { code, stdout, stderr } = await kubevouch(space.dir, "preflight", ...args);
    expect(code, stderr).toBe(1);
    await must("kubectl", "apply", "-f", space.file("roles.yaml", stdout));
    // The server's authorizer learns of roles a moment after their write.
    const last = (await readManifests([space.path("roles.yaml")])).at(-2).object;
    await allowed(
      user,
      last.rules.find((rule) => rule.resources),
      last.metadata.namespace,
    );
  }

  function allowed(user, { apiGroups, resources, resourceNames, verbs }, namespace) {
    const [resource, subresource] = resources[0].split("/");
    const attributes = {
      group: apiGroups[0],
      resource,
      subresource,
      name: resourceNames?.[0],
      verb: verbs[0],
      namespace,
    };
    const review = { spec: { user, resourceAttributes: attributes } };
    return vi.waitFor(async () => {
      const { body } = await server.admin.post("/apis/authorization.k8s.io/v1/subjectaccessreviews", review);
      expect(body.status.allowed).toBe(true);
    }, 10_000);
  }

  async function installSample(name, method, ...methodFlags) {
    const [folder, user] = [join(SAMPLES, name), `${name}-${method}`];
    const isKustomized = existsSync(join(folder, "kustomization.yaml"));
    const path = isKustomized ? space.file("built.yaml", await must("kubectl", "kustomize", folder)) : folder;
    const objects = (await readManifests([path])).map(({ object }) => object);
    const namespaces = new Set(objects.map(({ metadata }) => metadata.namespace).filter(Boolean));
    for (const { kind, metadata } of objects) if (kind === "Namespace") namespaces.delete(metadata.name);
    for (const each of namespaces) await server.admin.post("/api/v1/namespaces", { metadata: { name: each } });
    await grant(user, path, method);
    const file = (items) => space.file("set.yaml", items.map((each) => `---\n${JSON.stringify(each)}\n`).join(""));
    const apply = (items, ...flags) =>
      items.length > 0 && must("kubectl", "apply", `--as=${user}`, "-f", file(items), ...methodFlags, ...flags);
    const stored = objects.filter(({ kind }) => !DIALLED.test(kind));
    await apply(stored.filter(({ kind }) => kind === "CustomResourceDefinition"));
    await apply(stored.filter(({ kind }) => kind !== "CustomResourceDefinition"));
    await apply(
      objects.filter(({ kind }) => DIALLED.test(kind)),
      "--dry-run=server",
    );
    return () => must("kubectl", "delete", "--wait=false", "-f", file(stored.filter(({ kind }) => !KEPT.test(kind))));
  }

  test.runIf(hasSamples).each(NAMES.split(" "))("preflight's roles install %s", { timeout: SLOW }, async (name) => {
    const uninstall = await installSample(name, "server-side", "--server-side");
    if (TOO_LARGE_FOR_CLIENT_SIDE.includes(name)) return;
    await uninstall();
    await installSample(name, "apply");
  });

  test.each([["apply"], ["server-side", "--server-side"]])(
    "preflight's roles get aggregation and early bindings past %s, twice",
    { timeout: SLOW },
    async (method, ...flags) => {
      const path = space.file("awkward.json", list(awkward(method)));
      const apply = ["kubectl", "apply", `--as=${method}`, "-f", path, ...flags];
      expect((await tool(...apply)).code).toBe(1);
      await grant(method, path, method);
      await must(...apply);
      const labelled = awkward(method).map((each) => ({ ...each, metadata: { ...each.metadata, labels: { v: "2" } } }));
      space.file("awkward.json", list(labelled));
      await must(...apply);
    },
  );

  test("preflight's roles install and upgrade a chart with a hook", { timeout: SLOW }, async () => {
    const chart = space.path("chart");
    await must("helm", "create", chart);
    const annotations = { "helm.sh/hook": "pre-install,pre-upgrade" };
    const hook = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "hook", annotations } };
    space.file(
      "chart/templates/service.yaml",
      [hook, ...awkward("helm")].map((each) => JSON.stringify(each)).join("\n---\n"),
    );
    await grant("helm", space.file("rendered.yaml", await must("helm", "template", "web", chart)), "helm");
    await must("helm", "install", "web", chart, "--kube-as-user=helm");
    await must("helm", "upgrade", "web", chart, "--kube-as-user=helm", "--set=replicaCount=2");
  });

  test("preflight's roles serve a chart that depends on its cluster and its revision", { timeout: SLOW }, async () => {
    const named = (kind, name) => `---\n{apiVersion: v1, kind: ${kind}, metadata: {name: ${name}}}`;
    const template = [
      named("ConfigMap", "revision-{{ $.Release.Revision }}"),
      named("Secret", "random-{{ randAlphaNum 8 | lower }}"),
      named("Endpoints", 'time-{{ now | date "20060102150405" }}'),
      `{{ if .Release.IsUpgrade }}\n${named("ServiceAccount", "later")}\n{{ end }}`,
      `{{ if .Capabilities.APIVersions.Has "apps/v1/Deployment" }}\n${named("LimitRange", "served")}\n{{ end }}`,
      `{{ if .Capabilities.APIVersions.Has "zoo.io/v1" }}\n${named("ResourceQuota", "absent")}\n{{ end }}`,
    ];
    const chart = folderWith({
      "Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}",
      "templates/all.yaml": template.join("\n"),
    });
    await server.admin.post("/api/v1/namespaces", { metadata: { name: "moving" } });
    const flags = ["--as=moving", `--install=${chart}`, "--method=helm", "--default-namespace=moving", "--uninstall"];
    const PATH = [dirname(programs.helm), process.env.PATH].join(delimiter);
    const ask = (...more) => run([...productCommand(), "preflight", ...flags, ...more], { env: { PATH } });
    const { stdout } = await ask("--kubeconfig", kubeconfig, "-o", "yaml");
    expect(stdout).not.toContain("resourcequotas");
    await must("kubectl", "apply", "-f", space.file("roles.yaml", stdout));
    await allowed("moving", { apiGroups: [""], resources: ["secrets"], verbs: ["create"] }, "moving");
    expect(await ask("--kubeconfig", kubeconfig)).toMatchObject({ code: 0 });
    expect(await ask("-f", space.path("roles.yaml"))).toMatchObject({
      code: 2,
      stdout: expect.stringContaining("ResourceQuota absent"),
    });
    for (const words of [
      ["install", "c", chart],
      ["upgrade", "c", chart],
      ["upgrade", "c", chart],
      ["uninstall", "c"],
    ])
      await must("helm", ...words, "--namespace=moving", "--kube-as-user=moving");
    expect(await must("kubectl", "get", "configmaps,secrets,endpoints", "--namespace=moving", "-o", "name")).toBe("");
  });

  test("preflight asks the cluster which of the objects it has", { timeout: SLOW }, async () => {
    const file = (name) => space.file(`${name}.yaml`, { apiVersion: "v1", kind: "ConfigMap", metadata: { name } });
    await must("kubectl", "create", "-f", file("there"));
    const ask = async (name, ...flags) =>
      (
        await kubevouch(
          space.dir,
          "preflight",
          "--as=jane",
          `--kubeconfig=${kubeconfig}`,
          "--install",
          file(name),
          ...flags,
        )
      ).stdout;
    expect(await ask("there", "--method=helm")).toContain("belongs to no release");
    expect(await ask("gone", "--method=helm")).not.toContain("Refused");
    expect(await ask("there", "--once")).toContain("patch");
    expect(await ask("gone", "--once")).not.toContain("patch");
    expect(await ask("gone", "--upgrade-from", file("gone"))).toContain("create");
    expect(await ask("there", "--upgrade-from", file("there"))).not.toContain("create");
  });

  test("preflight takes its kubeconfig from a pipe", async () => {
    const file = space.file("piped.yaml", { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "piped" } });
    const script = '"$@" --kubeconfig <(cat "$0")';
    const words = ["preflight", "--as=jane", "--as-group=system:masters", "--install", file];
    const { code, stdout, stderr } = await run(["bash", "-c", script, kubeconfig, ...productCommand(), ...words], {
      env: env(),
    });
    expect([code, stdout.includes("Not checked")], stderr).toEqual([0, false]);
  });

  test("least-privilege's roles allow the same run again, and no more", { timeout: SLOW }, async () => {
    const asAlice = ["kubectl", `--kubeconfig=${space.kubeconfig(server.url, { token: "alice-token" })}`, "-n=run"];
    const map = space.file("map.json", { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "applied" } });
    const lease = space.file("lease.json", {
      apiVersion: "coordination.k8s.io/v1",
      kind: "Lease",
      metadata: { name: "put" },
    });
    const steps = [
      "get namespace run",
      "create serviceaccount web",
      "create token web",
      `apply --server-side -f ${map}`,
      `replace --raw /apis/coordination.k8s.io/v1/namespaces/run/leases/put -f ${lease}`,
      "get secrets --field-selector metadata.name=one",
      "get --raw /api/v1/namespaces/run/pods?watch=1&timeoutSeconds=1",
      "get --raw /livez/ping",
      "auth whoami --as=bob --as-group=ops --as-uid=7",
      "auth whoami --as=system:serviceaccount:run:web",
      "delete serviceaccount/web configmap/applied lease/put",
    ];
    const play = async () => {
      for (const step of steps) await must(...asAlice, ...step.split(" "));
    };
    await must("kubectl", "create", "namespace", "run");
    await must("kubectl", "create", "clusterrolebinding", "wide", "--clusterrole=cluster-admin", "--user=alice");
    await play();
    await vi.waitFor(() =>
      expect(readFileSync(space.path("audit.log"), "utf8")).toMatch(/Complete.*put","verb":"delete/),
    );
    const flags = ["--audit-log=audit.log", "--as=alice", "--output=yaml"];
    const { code, stdout, stderr } = await kubevouch(space.dir, "least-privilege", ...flags);
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    await must("kubectl", "apply", "-f", space.file("least.yaml", stdout));
    await must("kubectl", "delete", "clusterrolebinding", "wide");
    await vi.waitFor(
      async () => expect((await tool(...asAlice, "get", "secrets")).stderr).toMatch(/Forbidden/),
      20_000,
    );
    await play();
    for (const step of ["create configmap other", "get namespace default", "auth whoami --as=bob --as-group=dev"])
      expect((await tool(...asAlice, ...step.split(" "))).code, step).toBe(1);
  });
});
