import { expect, test } from "vitest";
import { describeInChromium, openPage } from "./support.ts";

describeInChromium("the frame", () => {
  test("a subject's URL opens its page", async () => {
    const page = await openPage([{ apiVersion: "v1", kind: "Node", metadata: { name: "a" } }], {
      hash: "#/Node/a/reach",
    });
    expect(await page.locator("h1").textContent()).toBe("Node a");
    expect(await page.locator("main").textContent()).toContain("test.yaml:1");
  });
});
