import { expect, test } from "vitest";
import { account, binding, pod, role, rule, user } from "../analysis/policy-objects.ts";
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
});
