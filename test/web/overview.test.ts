import { expect, test } from "vitest";
import { account, binding, pod, role, rule, user } from "../analysis/policy-objects.ts";
import { ADMISSION, on, policy } from "../analysis/reach/policies/objects.ts";
import { describeInChromium, openPage } from "./support.ts";

describeInChromium("the overview", () => {
  test("leads with what the sources add, bounds its lists and links to the graph", async () => {
    const crowd = Array.from({ length: 12 }, (_, i) => user(`ops-${i}`));
    const page = await openPage([
      binding("boss", "cluster-admin", ...crowd),
      binding("kube-system/ci", "edit", account("shop/default")),
      role("shop/typo", [rule("get", "secret")]),
      pod("shop/runner", "node-a", { emptyDir: {} }),
    ]);
    const region = (name) => page.getByRole("region", { name, exact: true });
    const admins = region("Cluster-admins");
    expect(await admins.getByRole("row").nth(1).innerText()).toMatch(/ops-0\s+ClusterRoleBinding boss.*test\.yaml:1/s);
    expect(await admins.innerText()).not.toContain("system:masters");
    expect(await admins.getByRole("row").count()).toBe(11);
    await admins.getByRole("button", { name: "Show all 12" }).click();
    await admins.getByText("1 subject built into Kubernetes").click();
    expect(await admins.innerText()).toMatch(/ops-9.*system:masters/s);
    expect(await region("Nodes that reach the most").innerText()).toMatch(/node-a.*Yes.*shop\/default/s);
    expect(await region("Lint findings").innerText()).toMatch(/shop\/typo\s+test\.yaml:5/);
    await region("Can become cluster-admin").getByRole("link", { name: "Reach graph of" }).click();
    expect(page.url()).toContain("#/ServiceAccount/shop/default/reach");
    await page.goBack();
    await expect.poll(() => admins.innerText()).toMatch(/ops-9.*system:masters/s);
  });

  test("says that there are no nodes, and what was left out", async () => {
    const page = await openPage([role("shop/broken", [{ verbs: ["get"] }])]);
    expect(await page.locator(".overview").innerText()).toMatch(/The sources have no nodes.*broken.*left out/s);
  });

  test("shows a misspelt field, a borrowed controller, a right that is not followed and a closed way", async () => {
    const withSpec = (path, more) => ({ ...pod(path), spec: { containers: [{ name: "c", image: "i" }], ...more } });
    const page = await openPage([
      withSpec("shop/typo", { serviceAcountName: "web" }),
      withSpec("kube-system/chart", { serviceAccountName: "clusterrole-aggregation-controller" }),
      role("hooks", [rule("delete", "validatingwebhookconfigurations", { apiGroups: [ADMISSION] })]),
      binding("hooks", "hooks", user("hal")),
      role("shop/minter", [rule("create", "serviceaccounts/token")]),
      binding("shop/minters", "shop/minter", user("alice")),
      ...policy("guard", on("CREATE", "serviceaccounts/token"), "false"),
    ]);
    const textOf = (name) => page.getByRole("region", { name, exact: true }).innerText();
    expect(await textOf("Problems in the sources")).toMatch(/shop\/typo.*no field spec\.serviceAcountName/s);
    for (const name of ["Violations", "Can become cluster-admin"])
      expect(await textOf(name)).toMatch(/clusterrole-aggregation-controller.*used by Pod kube-system\/chart/s);
    expect(await textOf("Dangerous rights that were not followed")).toMatch(/User hal\s.*webhook/s);
    expect(await textOf("Closed by admission")).toMatch(/alice.*Policy guard.*test\.yaml:13.*ask for a token/s);
  });
});
