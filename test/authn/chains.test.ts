import { expect, test, vi } from "vitest";
import { PASSED } from "../../src/authn/authenticator.ts";
import { bearerAuthenticator, requestChain, tokenChain } from "../../src/authn/chain.ts";
import { serviceAccountAuthenticator } from "../../src/authn/service-account.ts";
import { OBJECTS, tokenWorld } from "../tokens/world.ts";

const accepted = (username, groups = []) => ({ outcome: "accepted", user: { username, groups } });
const failed = (reason) => ({ outcome: "failed", reason });
const tokens = tokenChain([{ authenticateToken: (token) => (token === "good" ? accepted("ann") : PASSED) }]);
const presenting = (values, warn = () => {}) => ({ header: () => values, certificates: [], warn });
const nameOf = (result) => result.user?.username ?? result.outcome;
const chainOf = (answers, anonymous = true) =>
  requestChain(
    answers.map((answer) => ({ authenticate: () => answer })),
    { anonymous },
  ).authenticate(presenting([]));

test.each([
  [["Bearer good"], "ann"],
  [["  bEARER good more words "], "ann"],
  [["Bearer good", "Bearer bad"], "ann"],
  [["Bearer bad", "Bearer good"], "failed"],
  [["Bearer Bearer good"], "failed"],
  [["Basic eDp5", "Bearer good"], "passed"],
  [["Bearer\tgood"], "passed"],
  [["Bearer "], "passed"],
  [[], "passed"],
])("Authorization %j: %s", (values, expected) => {
  expect(nameOf(bearerAuthenticator(tokens, ["api"]).authenticate(presenting(values)))).toBe(expected);
});

test("two spaces after Bearer pass with a warning", () => {
  const warn = vi.fn();
  expect(bearerAuthenticator(tokens, ["api"]).authenticate(presenting(["Bearer  good"], warn))).toBe(PASSED);
  expect(warn).toHaveBeenCalledOnce();
});

test("a bearer token on which everyone passes fails, after a wait too", async () => {
  const bearer = bearerAuthenticator({ authenticateToken: async () => PASSED }, ["api"]);
  expect(nameOf(await bearer.authenticate(presenting(["Bearer any"])))).toBe("failed");
});

test.each([
  ["good\n", "ann"],
  ["good more", "ann"],
  ["good\nmore", "failed"],
  [" good", "failed"],
  [" ", "failed"],
])("a review of %j: %s", (token, expected) => {
  expect(nameOf(tokens.authenticateToken(token, ["api"], () => {}))).toBe(expected);
});

test("the first to accept wins, and only a request without failures is anonymous", async () => {
  expect(nameOf(chainOf([failed("a"), accepted("ann"), accepted("bob")]))).toBe("ann");
  expect(nameOf(await chainOf([Promise.resolve(PASSED), accepted("bob")]))).toBe("bob");
  expect(await chainOf([failed("a"), Promise.resolve(failed("b")), PASSED])).toEqual(failed("a; b"));
  expect(chainOf([PASSED])).toEqual(accepted("system:anonymous", ["system:unauthenticated"]));
  expect(nameOf(chainOf([PASSED], false))).toBe("failed");
});

test.each([
  ["ann", ["dev"], ["dev", "system:authenticated"]],
  ["ann", ["system:authenticated", "dev"], ["system:authenticated", "dev"]],
  ["ann", ["system:unauthenticated"], ["system:unauthenticated"]],
  ["system:anonymous", [], []],
])("%s in %j ends up in %j", (username, groups, expected) => {
  expect(chainOf([accepted(username, groups)]).user.groups).toEqual(expected);
});

test("a service account's token gives its user until its pod goes, and other tokens pass", async () => {
  const { issue, verifier, cluster } = tokenWorld();
  const ask = (token) =>
    serviceAccountAuthenticator(verifier, { bound() {} }).authenticateToken(token, ["x", "api"], () => {});
  const { token, id } = await issue({ pod: OBJECTS.pods, node: { name: "node-b" } });
  expect(ask(token)).toEqual({
    outcome: "accepted",
    audiences: ["api"],
    issuance: expect.objectContaining({ after: undefined, node: { name: "node-b", uid: "" } }),
    user: {
      username: "system:serviceaccount:shop:web",
      uid: "account-uid",
      groups: ["system:serviceaccounts", "system:serviceaccounts:shop"],
      extra: {
        "authentication.kubernetes.io/credential-id": [id],
        "authentication.kubernetes.io/node-name": ["node-b"],
        "authentication.kubernetes.io/pod-name": ["web-1"],
        "authentication.kubernetes.io/pod-uid": ["pod-uid"],
      },
    },
  });
  cluster.remove("pods", "shop", "web-1");
  expect(ask(token)).toEqual(failed(`the token's Pod "shop/web-1" does not exist`));
  expect(ask("a.b.c")).toBe(PASSED);
});
