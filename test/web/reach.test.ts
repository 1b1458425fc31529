import { expect, test } from "vitest";
import { account, binding, declaredAccount, role, rule, user } from "../analysis/policy-objects.ts";
import { soon } from "./looking.ts";
import { describeInBrowsers, openPage } from "./support.ts";

const NAME = "<img src=x>";
const OBJECTS = [
  role("shop/minter", [rule("create", "serviceaccounts/token")]),
  binding("shop/minters", "shop/minter", user(NAME)),
  binding("boss", "cluster-admin", account("shop/boss")),
  ...Array.from({ length: 7 }, (_, i) => declaredAccount(`shop/app-${i}`)),
];
const hash = `#/User/${encodeURIComponent(NAME)}/reach`;

describeInBrowsers("the graph of reach", () => {
  test("the way to cluster-admin is told and drawn, and a box opens its evidence", async () => {
    const page = await openPage(OBJECTS, { hash });
    expect(await page.locator(".reach-steps").innerText()).toContain(`As User ${NAME}, ask for a token to become`);
    expect(await page.getByRole("button", { name: "on the way to cluster-admin" }).count()).toBe(4);
    await page.getByRole("button", { name: "ServiceAccount boss" }).press("Enter");
    const panel = page.getByRole("complementary", { name: "Evidence" });
    expect(await panel.innerText()).toMatch(/shop\/minters.*test\.yaml:3.*create on serviceaccounts\/token/s);
    await page.keyboard.press("Escape");
    await panel.waitFor({ state: "detached" });
  });

  test("a verdict of no says what was not searched", async () => {
    const page = await openPage(OBJECTS, { hash: "#/ServiceAccount/shop/app-0/reach" });
    expect(await page.locator(".reach-verdict").innerText()).toMatch(/Does not reach.*not follow what a Secret opens/s);
  });

  test("root on a node, an assumption, a closed way and a right that is not followed are shown", async () => {
    const labels = { "pod-security.kubernetes.io/enforce": "baseline" };
    const objects = [
      { apiVersion: "v1", kind: "Node", metadata: { name: "n1" } },
      { apiVersion: "v1", kind: "Namespace", metadata: { name: "shop", labels } },
      role("runner", [rule("create", "pods"), rule("create", "pods/portforward")]),
      binding("shop/runners", "runner", user(NAME), user("jo")),
      binding("lab/runners", "runner", user(NAME)),
    ];
    const page = await openPage(objects, { hash });
    await page.getByRole("button", { name: "Root on node n1" }).click();
    expect(await page.getByRole("complementary", { name: "Evidence" }).innerText()).toContain("assumes: ");
    expect(await page.locator(".reach-arrow.assumed").count()).toBeGreaterThan(0);
    await page.getByText("by port-forward or proxy").click();
    const beside = page.getByRole("region", { name: "Beside the steps" });
    expect(await beside.innerText()).toContain(`${NAME} may create on pods/portforward in namespace lab`);
    await page.evaluate(() => location.assign("#/User/jo/reach"));
    await beside.getByText("Pod Security level baseline in namespace shop").waitFor();
  });

  test("a group opens by keyboard, hands on the focus, and stays open in the URL", async () => {
    const page = await openPage(OBJECTS, { hash });
    await page.getByRole("button", { name: "8 ServiceAccounts in shop" }).press("Enter");
    await page.locator(".reach-box:focus:not(.many)").press("Enter");
    await page.reload();
    expect(await page.getByRole("complementary", { name: "Evidence" }).innerText()).toContain("shop/app-");
    expect(await page.getByRole("button", { name: "ServiceAccount app-" }).count()).toBe(7);
  });

  test("zooming keeps the place, dragging chooses no box, and Fit undoes both", async () => {
    const page = await openPage(OBJECTS, { hash, viewport: { width: 1000, height: 800 } });
    const [picture, box] = [page.getByLabel("Graph of reach"), page.getByRole("button", { name: "Role minter" })];
    const press = async (name, times = 1) => {
      for (let i = 0; i < times; i++) await page.getByRole("button", { name }).click();
    };
    const middle = async () => {
      const { x, y, width, height } = await box.boundingBox();
      return [x + width / 2, y + height / 2];
    };
    const width = async () => (await picture.boundingBox()).width;
    await press("Fit");
    const fitted = await width();
    await press("Zoom in", 3);
    await box.hover();
    const [[x, y], zoomed] = [await middle(), await width()];
    await page.keyboard.down("Control");
    await page.mouse.wheel(0, -100);
    await page.keyboard.up("Control");
    await expect.poll(width).toBeGreaterThan(zoomed);
    expect((await middle())[0]).toBeCloseTo(x, -1);
    await page.mouse.down();
    await page.mouse.move(x - 60, y, { steps: 4 });
    await page.mouse.up();
    expect((await middle())[0]).toBeCloseTo(x - 60, -1);
    expect(page.url()).not.toContain("box=");
    await press("Zoom out", 8);
    await press("Fit");
    expect(await width()).toBe(fitted);
    await box.click();
    expect(page.url()).toContain("box=");
  });

  test("a box's link opens the same thing after the sources change, or says that it is gone", async () => {
    const page = await openPage(OBJECTS, { hash });
    await page.getByRole("button", { name: "8 ServiceAccounts in shop" }).click();
    await page.getByRole("button", { name: "ServiceAccount app-3" }).click();
    const more = Array.from({ length: 40 }, (_, i) => declaredAccount(`shop/api-${i}`));
    const later = await openPage([...more, ...OBJECTS], { hash: new URL(page.url()).hash });
    expect(await later.getByRole("complementary", { name: "Evidence" }).innerText()).toContain("shop/app-3");
    await soon(() => allInView(later.getByRole("button", { name: "ServiceAccount app-3" }))).toBe(true);
    await later.evaluate(() => location.assign(location.hash.replace(/box=.*/, "box=gone")));
    await later.getByText("The box that this link points to is not in this graph").waitFor();
  });

  test("a way that passes a fan of other accounts is in view to its end", async () => {
    const page = await openPage(
      [
        ...["shop/web", "shop/db", "lab/a", "lab/b"].map((name) => declaredAccount(name)),
        role("issuer", [rule("get create", "secrets")]),
        binding("issuer", "issuer", account("shop/web")),
      ],
      { hash: "#/ServiceAccount/shop/web/reach" },
    );
    await soon(() => allInView(page.locator(".reach-box.marked"))).toBe(true);
  });

  test("a way by certificate is in view at once, and five bindings lead to one role", async () => {
    const certificates = (verbs, resources) => rule(verbs, resources, { apiGroups: ["certificates.k8s.io"] });
    const page = await openPage(
      [
        role("signer", [
          certificates("create get", "certificatesigningrequests"),
          certificates("update", "certificatesigningrequests/approval"),
          certificates("approve", "signers"),
        ]),
        binding("signer", "signer", user(NAME)),
        ...OBJECTS.slice(2),
        ...["a", "b", "c", "d"].map((name) => ({ apiVersion: "v1", kind: "Node", metadata: { name } })),
        ...Array.from({ length: 5 }, (_, i) => binding(`team-${i}/look`, "view", user("jo"))),
      ],
      { hash },
    );
    await soon(() => allInView(page.locator(".reach-box.marked"))).toBe(true);
    await page.evaluate(() => location.assign("#/User/jo/reach"));
    await page.getByRole("button", { name: "ClusterRole view", exact: true }).waitFor();
    expect(await page.getByRole("button", { name: "5 ClusterRoles" }).count()).toBe(0);
  });
});

/** Whether there are some, and a click in the middle of each would hit it without scrolling. */
function allInView(locator) {
  return locator.evaluateAll(
    (elements) =>
      elements.length > 0 &&
      elements.every((element) => {
        const { x, y, width, height } = element.getBoundingClientRect();
        return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
      }),
  );
}
