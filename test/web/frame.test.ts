// The search, the links, the keys and the widths, on a cluster with long lists.
import { expect, test } from "vitest";
import { account, binding, role, rule, user } from "../analysis/policy-objects.ts";
import { hasFocus, isInView, layoutFaults, region, soon, textOf, visit } from "./looking.ts";
import { UNDECLARED } from "./shop.ts";
import { describeInBrowsers, sharedReport } from "./support.ts";

const TEAMS = Array.from({ length: 200 }, (_, i) => `team-${i}`);
const OBJECTS = [
  ...UNDECLARED,
  ...TEAMS.map((team) => binding(`${team}/deploys`, "edit", account("shop/web"))),
  role("all-secrets", [rule("get", "secrets")]),
  binding("all-secrets", "all-secrets", account("shop/web")),
  // No two of these namespaces are alike.
  ...TEAMS.slice(0, 8).flatMap((team) => [
    role(`${team}/own`, [rule("get", "configmaps", { resourceNames: [team] })]),
    binding(`${team}/own`, `${team}/own`, user("jane")),
    binding(`${team}/views`, "view", user("jane")),
  ]),
];
const open = sharedReport(OBJECTS);
const WEB = "#/ServiceAccount/shop/web";
const FAR_CELL = "#/User/jane/permissions?verb=list&resource=services&namespace=team-7";
const chosenCell = (page) => page.locator(".matrix [aria-pressed=true]");

describeInBrowsers("the explorer's frame", () => {
  test("the search takes kubectl's names, finds Secrets that are only named, and goes on to the last match", async () => {
    const page = await open();
    const [field, options] = [page.getByRole("combobox", { name: "Search" }), page.locator("[role=option]")];
    for (const [text, first] of [
      ["webhook-ca", "Secret shop/webhook-ca"],
      ["secrets/disk-key", "Secret storage/disk-key"],
      ["sa/web", "ServiceAccount shop/web"],
      ["clusterrole/admin", "ClusterRole admin"],
    ]) {
      await field.fill(text);
      await textOf(options.first()).toContain(first);
    }
    await field.fill("rolebindings/deploys");
    await soon(async () => {
      await options.last().evaluate((last) => last.scrollIntoView());
      return options.count();
    }).toBe(200);
    await field.press("ArrowUp");
    await field.press("Enter");
    await textOf(page.locator("h1")).toBe("RoleBinding team-199/deploys");
  });

  test("a Secret has its indirect users and a reader who may only patch, and the footer counts no defaults", async () => {
    const page = await open({ hash: "#/Secret/shop/webhook-ca" });
    await textOf(region(page, "Who can read it")).toContain("User patcherpatch");
    await textOf(region(page, "Also named by")).toContain("Role shop/by-name");
    await visit(page, "#/Secret/storage/disk-key");
    await textOf(region(page, "Used by")).toContain("Pod shop/dbthrough PersistentVolume disk");
    await visit(page, "#/Secret/shop/registry");
    await textOf(region(page, "Used by")).toContain("Deployment shop/frontthrough ServiceAccount shop/web");
    await textOf(page.locator("footer")).toContain(` ${OBJECTS.length} objects`);
  });

  test("the form takes a group with commas, and several on their own lines", async () => {
    const page = await open({ hash: "#/can?as=jo&verb=patch&target=secrets/signing-key&namespace=shop" });
    await page.getByLabel("Further groups").fill("other\nCN=Ops Team,OU=Groups,DC=corp");
    await page.reload();
    await textOf(region(page, "Answer")).toMatch(/^Yes/);
    await page.getByLabel("Further groups").fill("other,system:masters");
    await textOf(region(page, "Answer")).toMatch(/^No.*one on each line/);
  });

  test("the matrix has alike namespaces once, with each one's own binding, and its filter hides no yes", async () => {
    const page = await open({ hash: `${WEB}/permissions?verb=list&resource=secrets&namespace=team-150` });
    const [scopes, panel] = [page.locator(".matrix-scope"), page.getByRole("complementary")];
    await textOf(scopes.last()).toContain("The same in 200 namespaces");
    expect(await page.locator(".matrix tr").count()).toBeLessThan(100);
    await textOf(panel).toContain("RoleBinding team-150/deploys");
    await panel.getByLabel("Bindings in").selectOption("team-7");
    await textOf(panel).toContain("RoleBinding team-7/deploys");
    const filtered = async (words) => {
      await page.getByLabel("Filter the rows").fill(words);
      return page.locator(".matrix td:nth-child(2) button").evaluateAll((all) => all.map((each) => each.ariaLabel));
    };
    expect(await filtered("team-15 secrets")).toEqual(["get secrets: all", "get secrets in team-15: all"]);
    expect(await filtered("prod secrets")).toEqual(["get secrets: all"]);
    expect(await filtered("deployments.apps/scale")).toEqual(["get deployments.apps/scale in 200 namespaces: all"]);
  });

  test("a pasted link shows its cell, on whichever page of rows, and Back returns to the place", async () => {
    const page = await open({ hash: "#/User/jane/permissions", viewport: { width: 1280, height: 500 } });
    await textOf(page.getByRole("navigation", { name: "Pages of rows" })).toContain("Rows 1 to 150 of");
    await visit(page, FAR_CELL);
    await soon(() => isInView(chosenCell(page))).toBe(true);
    await page.keyboard.press("Escape");
    await page.getByRole("complementary", { name: "Legend" }).waitFor();
    expect(await page.evaluate(() => document.activeElement.ariaLabel)).toBe("list services in team-7: all");

    await visit(page, `${WEB}/bindings`);
    await page.getByText("Show the other").click();
    const link = page.locator('a[href="#/RoleBinding/team-99/deploys"]');
    await link.click();
    await textOf(page.locator("h1")).toBe("RoleBinding team-99/deploys");
    expect(await page.evaluate(() => scrollY)).toBe(0);
    await page.evaluate(() => history.back());
    await soon(() => isInView(link)).toBe(true);
  });

  test.each([
    ["a cell", "#/User/jane/permissions", ".matrix button"],
    ["a box", "#/User/patcher/reach", ".reach-box"],
  ])("Tab goes from %s to its panel and back, and Escape closes it from anywhere", async (_, hash, selector) => {
    const page = await open({ hash });
    const [opener, panel] = [page.locator(selector).first(), page.locator(".side-panel")];
    await opener.press("Enter");
    await panel.waitFor();
    await page.keyboard.press("Tab");
    expect(await hasFocus(panel.getByRole("button", { name: "Close" }))).toBe(true);
    await page.keyboard.press("Shift+Tab");
    expect(await hasFocus(opener)).toBe(true);
    await page.locator("h1").click();
    await page.keyboard.press("Escape");
    await panel.waitFor({ state: "detached" });
    expect(await hasFocus(opener)).toBe(true);
  });

  test.each([940, 700, 375])("at %i px no word is broken, and the evidence opens in view", async (width) => {
    const page = await open({ viewport: { width, height: 700 } });
    const ask = "#/can?as=patcher&verb=get&target=secrets/webhook-ca&namespace=shop";
    for (const hash of [ask, "#/", "#/Secret/shop/registry", "#/ClusterRole/view", `${WEB}/bindings`, FAR_CELL]) {
      await visit(page, hash);
      expect(await layoutFaults(page), hash).toEqual([]);
    }
    await soon(() => isInView(chosenCell(page))).toBe(true);
    expect(await isInView(page.locator(".side-panel h2"))).toBe(true);
    await visit(page, "#/User/patcher/reach");
    await page.locator(".reach-box").last().click();
    expect(await isInView(page.locator(".side-panel h2"))).toBe(true);
    await soon(() => isInView(page.locator(".reach-box").last())).toBe(true);
    expect(await layoutFaults(page)).toEqual([]);
  });
});
