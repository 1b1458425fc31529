import { describe, expect, it } from "vitest";
import { alwaysAllow, alwaysDeny, NO_OPINION } from "../../src/authz/authorizer.ts";
import { AuthorizerChain } from "../../src/authz/chain.ts";
import { explain } from "../../src/authz/explain.ts";
import { actionOf, userOf } from "./support.ts";

const ALLOWED = { decision: "allow", because: { by: "always-allow" } };
const DENIED = { ...ALLOWED, decision: "deny" };
const denying = { authorize: () => DENIED };
const later = (member) => ({ authorize: async (request) => member.authorize(request) });
const ask = (members, user = userOf("ann")) =>
  new AuthorizerChain(members).authorize({ user, action: actionOf("get pods") });

describe("the chain", () => {
  it.each([
    ["no member", [], NO_OPINION],
    ["AlwaysDeny", [alwaysDeny], NO_OPINION],
    ["AlwaysDeny before an allow", [alwaysDeny, alwaysAllow], ALLOWED],
    ["a deny before an allow", [denying, alwaysAllow], DENIED],
    ["an allow before a deny", [alwaysAllow, denying], ALLOWED],
  ])("with %s gives one answer, at once unless a member waits", async (_, members, expected) => {
    expect(ask(members)).toEqual(expected);
    await expect(ask([later(alwaysDeny), ...members.map(later)])).resolves.toEqual(expected);
  });

  it("does not wait for a member that it never asks", () => {
    expect(ask([alwaysAllow, later(denying)])).toEqual(ALLOWED);
  });

  it("allows the group system:masters before any member, and not a user of that name", () => {
    expect(ask([denying], userOf("ann", "system:masters"))).toEqual({ decision: "allow", because: { by: "masters" } });
    expect(ask([denying], userOf("system:masters"))).toEqual(DENIED);
  });

  it("does not go on to an allow after a member has failed", async () => {
    const failing = { authorize: () => Promise.reject(new Error("broken")) };
    await expect(ask([failing, alwaysAllow])).rejects.toThrow("broken");
  });
});

it("explains in one line that cannot steer a terminal", () => {
  expect(explain({ by: "node-rule", scope: "any", node: 'a"\n\u001b\u009b\u2028\u202e' })).toMatch(/^[ -~]+$/);
});
