// OpenTofu's `kubernetes_manifest` builds its types from /openapi/v2, and plans with dry runs of an apply.
import { execFile } from "node:child_process";
import { realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { definition, WIDGETS, widget } from "../../support/definitions.ts";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";
import { startServer } from "../../support/server.ts";

const DEPLOYMENT = "/apis/apps/v1/namespaces/default/deployments/web";

const deployment = (replicas) => {
  const labels = { app: "web" };
  const container = { name: "web", image: "web", resources: { limits: { cpu: "500m" } } };
  const spec = {
    replicas,
    selector: { matchLabels: labels },
    strategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: "10%" } },
    template: { metadata: { labels }, spec: { containers: [container] } },
  };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web", namespace: "default" }, spec };
};

const configuration = (kubeconfig, manifests) => ({
  terraform: { required_providers: { kubernetes: { source: "registry.terraform.io/hashicorp/kubernetes" } } },
  provider: { kubernetes: { config_path: kubeconfig } },
  resource: {
    kubernetes_manifest: Object.fromEntries(manifests.map((manifest) => [manifest.kind.toLowerCase(), { manifest }])),
  },
});

describeWith(["tofu"], "OpenTofu", ({ tofu }) => {
  test("creates, changes and destroys built-in and custom objects", { timeout: 180_000 }, async () => {
    const server = await startServer();
    onTestFinished(() => server.stop());
    const admin = server.admin();
    const cwd = folderWith({ tofurc: "" });
    const env = { HOME: cwd, TF_CLI_CONFIG_FILE: join(cwd, "tofurc"), TF_IN_AUTOMATION: "1" };
    const run = (...args) => promisify(execFile)(tofu, [...args, "-no-color"], { cwd, env });
    const declare = (...manifests) =>
      writeFileSync(join(cwd, "main.tf.json"), JSON.stringify(configuration(server.kubeconfig, manifests)));
    const crd = definition({ spec: { type: "object", properties: { size: { type: "integer" } } } });

    declare(crd, deployment(1));
    // With a folder of providers, no registry is asked. conda-forge puts them there.
    await run("init", `-plugin-dir=${join(dirname(realpathSync(tofu)), "..", "plugins")}`);
    await run("apply", "-auto-approve");
    declare(crd, deployment(2), widget("one", { size: 3 }));
    await run("apply", "-auto-approve");
    expect((await admin.get(DEPLOYMENT)).body.spec).toMatchObject(deployment(2).spec);
    expect((await admin.get(`${WIDGETS}/one`)).body.spec).toEqual({ size: 3 });
    expect((await run("plan")).stdout).toContain("No changes.");

    declare(crd);
    await run("apply", "-auto-approve");
    expect([(await admin.get(DEPLOYMENT)).code, (await admin.get(`${WIDGETS}/one`)).code]).toEqual([404, 404]);
  });
});
