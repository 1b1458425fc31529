import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { binding } from "../analysis/cluster-objects.ts";
import { describeInChromium, openPage, openUrl, writeReport } from "./support.ts";

const bound = (roleName) => binding("", "b", ["ClusterRole", roleName], [{ kind: "User", name: "jane" }]);
const textOf = (locator) => expect.poll(() => locator.innerText(), { timeout: 10_000 });

describeInChromium("what the explorer's answers rest on", () => {
  test("a blind spot shows on every view, with its place and fix, and forbids an all-clear", async () => {
    const page = await openPage([bound("<img src=x>")]);
    const spots = page.getByRole("group", { name: "Blind spots" });
    await textOf(spots).toMatch(/1 blind spot.*test\.yaml:1.*ClusterRole <img src=x>.*Fix: add the role/s);
    await textOf(page.getByRole("banner")).toContain("Kubernetes 1.34");
    await page.evaluate(() => location.assign("#/User/jane/reach"));
    await page.getByRole("heading", { name: "Cannot tell whether it reaches cluster-admin" }).waitFor();
    await textOf(spots).toContain("1 blind spot could change these answers");
  });

  test("without one there is an all-clear, and an unverified version is marked", async () => {
    const report = writeReport([bound("view")], ["--kube-version", "1.36"]);
    const page = await openUrl(pathToFileURL(report).href, { hash: "#/User/jane/reach" });
    await page.getByRole("heading", { name: "Does not reach cluster-admin" }).waitFor();
    await textOf(page.getByRole("note")).toContain("Kubernetes 1.36, whose rules are unverified");
    expect(await page.getByRole("group", { name: "Blind spots" }).count()).toBe(0);
  });
});

test("a blind spot quotes no value in the page, and has no digest to check a guess against", () => {
  const pod = (name, env) => ({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name },
    spec: { containers: [{ name: "c", image: "i", env }] },
  });
  const page = readFileSync(
    writeReport([pod("a", [{ name: "KEY{{hunter2}}" }]), pod("b", [{ name: "KEY=$HUNTER2" }]), bound("gone")]),
    "utf8",
  );
  const { blindSpots } = JSON.parse(/id="kubevouch-data">([^<]*)/.exec(page)[1]).roots[0].inventory;
  expect(blindSpots.map(({ object, digest }) => [object.name, digest])).toContainEqual(["b", ""]);
  expect(page).not.toMatch(/hunter2/i);
});
