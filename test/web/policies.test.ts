import { expect, test } from "vitest";
import { account, binding, declaredAccount, role, rule, user } from "../analysis/policy-objects.ts";
import { on, policy } from "../analysis/reach/policies/objects.ts";
import { describeInChromium, openPage } from "./support.ts";

/** The parts of CEL that could lean on Node.js. */
const HOLDS = [
  "'é' < '😀'",
  "bytes('a') + b'b' == b'ab'",
  "isIP('::1')",
  "url('https://a/é%20').getEscapedPath() == '/%C3%A9%20'",
  "'%x'.format(['a']) == '61'",
].join(" && ");

describeInChromium("policies in the page", () => {
  test.each([
    ["^bo+ss$", false],
    ["^other$", true],
  ])("refusing %s leaves the way open: %s", async (pattern, open) => {
    const objects = [
      role("shop/minter", [rule("create", "serviceaccounts/token")]),
      binding("shop/minters", "shop/minter", user("alice")),
      binding("boss", "cluster-admin", account("shop/boss")),
      declaredAccount("shop/boss"),
      ...policy("guard", on("CREATE", "serviceaccounts/token"), `!(${HOLDS} && request.name.matches('${pattern}'))`),
    ];
    const page = await openPage(objects, { hash: "#/User/alice/reach" });
    expect(/Does not reach/.test(await page.locator(".reach-verdict").innerText())).toBe(!open);
  });
});
