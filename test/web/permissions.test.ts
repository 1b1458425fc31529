import { expect, test } from "vitest";
import { binding, pod, role, rule, user } from "../analysis/policy-objects.ts";
import { describeInChromium, openPage } from "./support.ts";

const OBJECTS = [
  role("shop/app", [rule("get", "secrets", { resourceNames: ["db"] }), rule("list", "*", { apiGroups: ["apps"] })]),
  binding("shop/app", "shop/app", user("jane")),
  pod("shop/web", "node-a", { secret: { secretName: "db" } }),
];

describeInChromium("the matrix", () => {
  test("opens a cell by keyboard, keeps it in the URL, and finds a type under a wildcard", async () => {
    const page = await openPage(OBJECTS, { hash: "#/User/jane/permissions" });
    const [rows, detail] = [page.locator(".matrix th[scope=row]"), page.getByRole("complementary")];
    await page.getByRole("button", { name: "list *.apps in shop: all" }).focus();
    expect(await rows.allInnerTexts()).toEqual(["secrets credentials", "* apps wildcard"]);
    for (const key of ["ArrowUp", "ArrowLeft", "ArrowLeft", "Enter"]) await page.keyboard.press(key);
    expect(page.url()).toContain("?verb=get&resource=secrets&namespace=shop");
    await page.reload();
    expect(await detail.innerText()).toMatch(/only for "db".*RoleBinding shop\/app.*test\.yaml:3.*get on secrets/s);
    await page.getByLabel("Filter the rows").fill("deployments/scale");
    await page.getByRole("button", { name: "list deployments.apps/scale in shop: all" }).waitFor();
    expect(await rows.count()).toBe(2);
  });

  test("a namespace in the filter keeps what holds there through a cluster-wide binding", async () => {
    const objects = [...OBJECTS, binding("viewers", "view", user("jane"))];
    const page = await openPage(objects, { hash: "#/User/jane/permissions?filter=kube-system%20configmaps" });
    expect(await page.locator(".matrix th[scope=row]").allInnerTexts()).toEqual(["configmaps"]);
  });

  test("shows a node's chain, and folds what everybody has", async () => {
    const page = await openPage(OBJECTS, {
      hash: "#/Node/node-a/permissions?verb=get&resource=secrets&namespace=shop",
    });
    expect(await page.getByRole("complementary").innerText()).toMatch(/Node node-a.*Pod shop\/web.*Secret shop\/db/s);
    const health = page.getByRole("button", { name: "get /healthz: all" });
    expect(await health.count()).toBe(0);
    await page.getByLabel("Show what every node has").click();
    await health.waitFor();
  });
});
