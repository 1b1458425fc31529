// The explorer with kube-apiserver as its source, held to that server's own answers.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { run } from "../cli/support.ts";
import { productCommand, startReference } from "../parity/lib/servers.mjs";
import { Workspace } from "../parity/lib/workspace.mjs";
import { describeWith } from "../support/programs.ts";
import { region, textOf, visit } from "./looking.ts";
import { core, UNDECLARED } from "./shop.ts";
import { describeInChromium, openUrl } from "./support.ts";

const OPS = "CN=Ops Team,OU=Groups,DC=corp";
const ITEMS = [
  core("Namespace", "shop", { metadata: { name: "shop" } }),
  ...UNDECLARED,
  core("Secret", "signing-key", { stringData: { key: "hunter2" } }),
  core("Pod", "placed", {
    spec: { nodeName: "node-a", serviceAccountName: "web", containers: [{ name: "main", image: "main" }] },
  }),
];
const QUESTIONS = [
  ["jo", OPS, "patch", "secrets/signing-key", "Yes"],
  ["jo", "CN=Ops Team", "patch", "secrets/signing-key", "No"],
  ["patcher", "staff", "patch", "secrets/webhook-ca", "Yes"],
  ["patcher", "staff", "get", "secrets/webhook-ca", "No"],
  ["system:node:node-a", "system:nodes", "get", "secrets/registry", "Yes"],
  ["system:node:node-a", "system:nodes", "get", "secrets/signing-key", "No"],
];

describeWith(["openssl", "etcd", "kube-apiserver", "kubectl"], "on Kubernetes 1.34", ({ kubectl }) => {
  describeInChromium("the explorer", () => {
    test("shows what is stored, holds no value, and answers as the server does", { timeout: 240_000 }, async () => {
      const space = new Workspace();
      onTestFinished(() => space.remove());
      const server = await startReference(space, { controllers: false });
      onTestFinished(() => server.stop());
      const admin = `--kubeconfig=${space.kubeconfig(server.url, { token: "admin-token" })}`;
      const tool = (...command) => run([...command, admin], { env: { HOME: space.dir } });
      const list = space.file("list.json", JSON.stringify({ apiVersion: "v1", kind: "List", items: ITEMS }));
      expect(await tool(kubectl, "apply", "-f", list)).toMatchObject({ code: 0 });
      const report = space.path("report.html");
      expect(await tool(...productCommand(), "explore", "--out", report)).toMatchObject({ code: 0 });
      expect(readFileSync(report, "utf8")).not.toMatch(new RegExp(`hunter2|${btoa("hunter2")}|admin-token`));

      const page = await openUrl(pathToFileURL(report).href, { hash: "#/Secret/shop/registry" });
      await textOf(region(page, "Used by")).toMatch(/Pod shop\/placed.*Node node-a.*in the cluster/);
      await textOf(page.locator("footer")).toContain(`the cluster at ${new URL(server.url).host}`);
      await textOf(page.locator("header.top")).toContain("Kubernetes 1.34");
      for (const [as, groups, verb, target, expected] of QUESTIONS) {
        const asked = await tool(
          kubectl,
          "auth",
          "can-i",
          verb,
          target,
          "-n=shop",
          `--as=${as}`,
          `--as-group=${groups}`,
        );
        expect(asked.stdout, `${as} ${verb} ${target}`).toMatch(new RegExp(`^${expected}`, "i"));
        await visit(page, `#/can?${new URLSearchParams({ as, groups, verb, target, namespace: "shop" })}`);
        await textOf(page.locator(".can-verdict")).toMatch(new RegExp(`^${expected}`));
      }
    });
  });
});
