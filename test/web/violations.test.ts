import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { account, binding, declaredAccount, role, rule, user } from "../analysis/policy-objects.ts";
import { folderWith } from "../support/folder.ts";
import { isInView } from "./looking.ts";
import { describeInChromium, openPage, openUrl, writeReport } from "./support.ts";

const BOSS = [declaredAccount("shop/boss"), binding("boss", "cluster-admin", account("shop/boss"))];
const MINTER = role("shop/minter", [rule("create", "serviceaccounts/token")]);
const textOf = (locator) => expect.poll(() => locator.innerText(), { timeout: 15_000 });
const violationsOf = (page) => page.getByRole("region", { name: "Violations" });
const yaml = (...objects) => objects.map((each) => JSON.stringify(each)).join("\n---\n");

function openWithRules(objects, rules) {
  const file = yaml({ apiVersion: "kubevouch.io/v1", kind: "AccessRules", ...rules });
  const flags = ["--rules", join(folderWith({ "rules.yaml": file }), "rules.yaml")];
  return openUrl(pathToFileURL(writeReport(objects, flags)).href);
}

describeInChromium("violations in the explorer", () => {
  test("ticked edits show which ways remain, also in the graph and after a reload", async () => {
    const page = await openPage([
      ...BOSS,
      MINTER,
      binding("shop/first", "shop/minter", user("<b>eve")),
      role("shop/actor", [rule("impersonate", "serviceaccounts")]),
      binding("shop/second", "shop/actor", user("<b>eve")),
      role("crds", [rule("delete", "customresourcedefinitions", { apiGroups: ["apiextensions.k8s.io"] })]),
      binding("crds", "crds", user("<b>eve")),
    ]);
    const violations = violationsOf(page);
    const [outcome, eve] = [violations.getByRole("status"), violations.getByRole("article")];
    expect(await page.getByRole("main").getByRole("heading", { level: 2 }).first().innerText()).toBe("Violations");
    await textOf(eve).toMatch(/high User <b>eve can become cluster-admin.*ask for a token.*Cuts this way: .*first/s);
    await eve.getByText("Evidence").click();
    await textOf(eve).toMatch(/RoleBinding shop\/first.*test\.yaml:7/s);

    await violations.getByRole("checkbox", { name: "shop/first" }).check();
    await textOf(outcome).toBe("1 edit would end 0, and leave 1 violation.");
    await textOf(eve).toMatch(/remains by another way.*impersonate.*RoleBinding shop\/second/s);
    await eve.getByRole("link", { name: "Reach graph of" }).click();
    await textOf(page.getByRole("main")).toMatch(/after 1 ticked edit.*As User <b>eve, impersonate/s);
    await page.getByRole("button", { name: "Show it as it is" }).click();
    await textOf(page.locator(".reach-steps")).toContain("ask for a token");
    await page.goBack();

    await violations.getByRole("button", { name: "Tick the set" }).click();
    await page.reload();
    await textOf(outcome).toBe("2 edits would end 1, and leave none.");
    expect(await eve.count()).toBe(0);
    await textOf(violations).toContain("Not followed: User <b>eve could still change or delete a CRD");
    await violations.getByRole("button", { name: "Clear" }).click();
    await textOf(outcome).toContain("1 violation");
  });

  test("a violation that no single edit ends shows the edit of a rule on its way, before any is ticked", async () => {
    const harmless = rule("get list watch", "configmaps services endpoints");
    const page = await openPage([
      ...BOSS,
      role("shop/ops", [rule("create", "serviceaccounts/token"), harmless]),
      binding("shop/ops", "shop/ops", user("eve")),
      role("shop/actor", [rule("impersonate", "serviceaccounts"), harmless]),
      binding("shop/actor", "shop/actor", user("eve")),
    ]);
    const eve = violationsOf(page).getByRole("article");
    await textOf(eve).toContain("Cuts this way: remove the rule (create on serviceaccounts/token) from Role shop/ops");
  });

  test("on a phone the first violation is in view at once, and so is the outcome of a tick", async () => {
    const users = Array.from({ length: 9 }, (_, i) => binding(`shop/b${i}`, "shop/minter", user(`user-${i}`)));
    const page = await openPage([...BOSS, MINTER, ...users], { viewport: { width: 390, height: 800 } });
    const violations = violationsOf(page);
    expect(await isInView(violations.getByRole("article").first())).toBe(true);
    await violations.getByRole("checkbox", { name: "RoleBinding shop/b0" }).check();
    await textOf(violations.getByRole("status")).toBe("1 edit would end 1, and leave 8 violations.");
    expect(await isInView(violations.getByRole("status"))).toBe(true);
  });

  test("a team's rules and controllers hold, and edits give no all-clear beside a rule that matches nothing", async () => {
    const page = await openWithRules(
      [
        ...BOSS,
        role("lab/releases", [rule("create", "releases", { apiGroups: ["example.com"] })]),
        binding("lab/releases", "lab/releases", user("eve")),
      ],
      {
        rules: [
          { name: "admins", goal: "cluster-admin", allowed: [{ subject: "sa/shop/boss" }] },
          { name: "typo", goal: "read-secrets", namespaces: ["shpo"], allowed: [{ subject: "sa/shop/boss" }] },
        ],
        controllers: [{ name: "releaser", serviceAccount: "shop/boss", resources: ["releases.example.com"] }],
      },
    );
    const violations = violationsOf(page);
    await textOf(violations).toMatch(/Of 2 rules.*eve can become cluster-admin \(admins\).*did you mean shop\?/s);
    await violations.getByRole("button", { name: "Tick the set" }).click();
    await textOf(violations.getByRole("status")).toContain("no all-clear, because a rule may match nothing");
    await page.evaluate(() => location.assign("#/User/eve/reach"));
    await page.getByRole("heading", { name: "Becomes cluster-admin" }).waitFor();
  });

  test("each root has its own answer, and links, Back and a reload keep the choice", async () => {
    const repository = folderWith({
      "clusters/dev/all.yaml": yaml(MINTER, binding("shop/b", "missing", user("eve"))),
      "clusters/prod/all.yaml": yaml(MINTER, binding("shop/b", "shop/minter", user("eve"))),
    });
    const page = await openUrl(pathToFileURL(writeReport(BOSS, ["-f", repository])).href);
    await textOf(violationsOf(page)).toContain("Cannot tell whether there is one, because of the blind spots");
    await page.getByRole("button", { name: "prod 1 violation" }).press("Enter");
    await textOf(page.locator(":focus")).toContain("prod");
    await violationsOf(page).getByRole("link", { name: "Reach graph of" }).click();
    await page.reload();
    await textOf(page.locator(".reach-verdict")).toContain("Becomes cluster-admin");
    await page.getByRole("combobox", { name: "Root" }).selectOption({ index: 0 });
    await textOf(page.locator(".reach-verdict")).toContain("Cannot tell");
    await page.goBack();
    await textOf(page.locator(".reach-verdict")).toContain("Becomes cluster-admin");
    await page.goto(page.url().replace(/root=[^#]*/, "root=gone"));
    await page.getByText("This report has no root gone").waitFor();
  });
});
