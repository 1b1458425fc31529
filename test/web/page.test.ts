import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { focused, region, textOf, visit } from "./looking.ts";
import { serveExample } from "./served.ts";
import { bind, rbac, SHOP } from "./shop.ts";
import { describeInBrowsers, describeInChromium, openPage, openUrl, sharedReport, writeReport } from "./support.ts";

const openShop = sharedReport(SHOP);

// Playwright cannot set Firefox's colour scheme.
describeInChromium("the explorer's theme", () => {
  test("stays as chosen, and follows the system again once that is chosen", async () => {
    const page = await openShop({ colorScheme: "dark" });
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const dark = await background();
    await page.getByRole("button", { name: "Switch to the light theme" }).click();
    await page.reload();
    const light = await background();
    expect([dark, light]).toEqual(["rgb(15, 18, 23)", "rgb(246, 247, 249)"]);

    await page.getByRole("button", { name: "Switch to the dark theme" }).click();
    await page.emulateMedia({ colorScheme: "light" });
    await expect.poll(background).toBe(light);
  });
});

describeInBrowsers("the explorer", () => {
  test("served, it drops the token from the address and survives a reload", async () => {
    const { url } = await serveExample();
    const page = await openUrl(url.href, { hash: "#/Node/node-a/bindings" });
    expect(await page.evaluate(() => location.href)).toBe(`${url.origin}${url.pathname}#/Node/node-a/bindings`);
    await page.reload();
    await textOf(region(page, "Pods")).toContain("Pod default/web");
    expect(await page.evaluate(() => document.cookie)).toBe("");
  });

  test("the keyboard alone skips, searches, follows links and asks", async () => {
    const page = await openShop();
    const { keyboard } = page;
    await keyboard.press("Tab");
    await keyboard.press("Enter");
    expect(await focused(page)).toBe("MAIN");

    await keyboard.type("/web");
    const selected = page.getByRole("option", { selected: true });
    await textOf(selected).toBe("ServiceAccount shop/web");
    await keyboard.press("Escape");
    await page.getByRole("combobox", { name: "Search", expanded: false }).waitFor();
    await keyboard.press("ArrowDown");
    await selected.waitFor();
    await keyboard.press("ArrowDown");
    await textOf(selected).toBe("RoleBinding shop/web-reads");
    await keyboard.press("Enter");
    await textOf(region(page, "Subjects")).toContain("ServiceAccount shop/web");
    expect([await page.title(), await focused(page)]).toEqual(["RoleBinding shop/web-reads · kubevouch", "MAIN"]);

    await keyboard.press("Tab");
    await keyboard.press("Enter");
    await textOf(page.locator("h1")).toBe("Role shop/reader");
    await textOf(region(page, "Rules")).toMatch(/get.*secrets.*db-password.*test\.yaml:7/);

    await visit(page, "#/can");
    await page.getByLabel("Verb").waitFor();
    for (const word of ["sa/shop/web", "get", "secrets/db-password", "", "", "shop"]) {
      await keyboard.press("Tab");
      await keyboard.type(word);
    }
    await textOf(region(page, "Answer")).toMatch(/^Yes.*RoleBinding shop\/web-reads.*test\.yaml:9/);
    expect(new URL(page.url()).hash).toBe("#/can?as=sa/shop/web&verb=get&target=secrets/db-password&namespace=shop");
  });

  test("each view opens by its URL", async () => {
    const page = await openShop({ hash: "#/can?as=sa/shop/web&verb=get&target=secrets/other&namespace=shop" });
    await textOf(region(page, "Answer")).toMatch(/^No.*resourceNames: \["other"\]/s);
    await textOf(region(page, "Near misses")).toContain('only for the names "db-password"');
    await visit(page, "#/can?as=jane&groups=auditors&verb=list&target=secrets&namespace=shop");
    await textOf(region(page, "Answer")).toMatch(
      /^Yes.*nothing in the sources names User jane.*aggregated from ClusterRole lister/,
    );
    await visit(page, "#/can?as=pod/web&verb=get&target=pods");
    await textOf(region(page, "Answer")).toContain("is not a subject");

    await visit(page, "#/Secret/shop/db-password");
    await textOf(region(page, "Who can read it")).toMatch(/Group auditors.*ServiceAccount shop\/web/);
    await textOf(region(page, "Nodes that can read it")).toContain("Node node-a");
    await region(page, "Used by").getByRole("link", { name: "Pod shop/web-1" }).click();
    await textOf(region(page, "Secrets that it uses")).toContain("Secret shop/pull");
    await page.goBack();
    await textOf(page.locator("h1")).toBe("Secret shop/db-password");

    await visit(page, "#/ClusterRole/lister");
    await textOf(region(page, "Held by")).toMatch(/Group auditors.*in shop.*as part of ClusterRole view/);
    for (const hash of ["#/RoleBinding/shop/gone", "#/%E0", "#/Node/node-a/other", "#/nothing"]) {
      await visit(page, "#/User/stranger/bindings");
      await textOf(page.locator("main")).toContain("Nothing in the sources names it");
      await visit(page, hash);
      await textOf(page.locator("h1")).toBe("Not found");
    }
  });

  test("hostile names stay text in the explorer", async () => {
    const name = `</script><!--<script><img src=x onerror=alert(1)> $' "?#%/\\`;
    const role = "<img src=x onerror=alert(2)>";
    const page = await openPage(
      [
        rbac("Role", role, { rules: [{ apiGroups: [name], resources: [name], resourceNames: [name], verbs: [name] }] }),
        bind("__proto__", "Role", role, [
          { kind: "User", name },
          { kind: "Group", name: "admin\u202enimda" },
        ]),
      ],
      { hash: "#/RoleBinding/shop/__proto__" },
    );
    await textOf(region(page, "Subjects")).toContain("Group admin\\u202enimda");
    await textOf(region(page, "Rules")).toContain(name);
    await page.getByRole("link", { name: `User ${name}` }).click();
    await textOf(page.locator("h1")).toBe(`User ${name}`);
    await page.getByRole("combobox", { name: "Search" }).fill("alert(2)");
    await page.getByRole("option", { name: `Role shop/${role}` }).click();
    await textOf(region(page, "Held by")).toContain(name);
    expect(await page.locator("img").count()).toBe(0);
  });

  test("a damaged report says so", async () => {
    const path = writeReport(SHOP);
    writeFileSync(path, readFileSync(path, "utf8").replace('{"inventory":', "{"));
    const page = await openUrl(pathToFileURL(path).href);
    await textOf(page.getByRole("alert")).toContain("This report cannot be read");
  });
});
