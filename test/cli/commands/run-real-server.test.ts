// The roles of `run --learn`, held to the real kube-apiserver.
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { productCommand, startReference } from "../../parity/lib/servers.mjs";
import { Workspace } from "../../parity/lib/workspace.mjs";
import { describeWith } from "../../support/programs.ts";
import { run } from "../support.ts";

const RBAC = "rbac.authorization.k8s.io";
const INSTALLER = "system:serviceaccount:shop:installer";

const rbac = (kind, name, rest) => ({ apiVersion: `${RBAC}/v1`, kind, metadata: { name }, ...rest });
const binding = (kind, roleKind, name) =>
  rbac(kind, name, {
    roleRef: { apiGroup: RBAC, kind: roleKind, name },
    subjects: [{ kind: "ServiceAccount", name: "web", namespace: "shop" }],
  });
const ACCESS = [
  rbac("Role", "web", { rules: [{ apiGroups: ["coordination.k8s.io"], resources: ["leases"], verbs: ["*"] }] }),
  rbac("ClusterRole", "web-nodes", {
    rules: [
      { apiGroups: [""], resources: ["nodes", "nodes/metrics"], verbs: ["get", "list"] },
      { nonResourceURLs: ["/metrics"], verbs: ["get"] },
    ],
  }),
  binding("RoleBinding", "Role", "web"),
  binding("RoleBinding", "ClusterRole", "system:auth-delegator"),
  binding("ClusterRoleBinding", "ClusterRole", "web-nodes"),
  { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "hook", annotations: { "helm.sh/hook": "pre-install" } } },
];

describeWith(["openssl", "etcd", "kube-apiserver", "kubectl", "helm"], "on Kubernetes 1.34", ({ kubectl, helm }) => {
  test("the roles learned around helm install let that install succeed", { timeout: 240_000 }, async () => {
    const space = new Workspace();
    onTestFinished(() => space.remove());
    const server = await startReference(space, { controllers: false });
    onTestFinished(() => server.stop());
    const admin = space.kubeconfig(server.url, { token: "admin-token" });
    const tool = (KUBECONFIG, ...command) => run(command, { env: { HOME: space.dir, KUBECONFIG } });
    const must = async (...args) => {
      const { code, stdout, stderr } = await tool(...args);
      expect(code, stderr).toBe(0);
      return stdout.trim();
    };
    const [chart, roles] = [space.path("chart"), space.path("roles.yaml")];
    await must(admin, helm, "create", chart);
    space.file("chart/templates/service.yaml", ACCESS.map((each) => JSON.stringify(each)).join("\n---\n"));
    const install = [helm, "install", "web", chart];

    await must(admin, ...productCommand(), "run", "--as", INSTALLER, "--learn", roles, "--", ...install);
    expect(readFileSync(roles, "utf8")).not.toMatch(/\b(?:escalate|bind|warning)\b/);

    await must(admin, kubectl, "create", "namespace", "shop");
    await must(admin, kubectl, "create", "serviceaccount", "installer", "-n=shop");
    const token = await must(admin, kubectl, "create", "token", "installer", "-n=shop");
    const installer = space.kubeconfig(server.url, { token });
    expect((await tool(installer, ...install, "-n=shop")).stderr).toContain("forbidden");
    await must(admin, kubectl, "apply", "-f", roles);
    // The server's authorizer learns of roles a moment after their write.
    for (const resource of ["secrets", "nodes"])
      await vi.waitFor(() => must(installer, kubectl, "auth", "can-i", "list", resource, "-n=shop"), 10_000);
    expect(await must(installer, ...install, "-n=shop")).toContain("STATUS: deployed");
    expect((await tool(installer, kubectl, "get", "secrets", "-n=default")).stderr).toContain("forbidden");
  });
});
