import { describe, expect, test } from "vitest";
import { AbacAuthorizer } from "../../src/authz/abac/abac-authorizer.ts";
import { parsePolicyFile } from "../../src/authz/abac/policy-file.ts";
import { resourceAttributesFor } from "../../src/model/attributes.ts";
import { testEngine } from "../support/engine.ts";
import { folderWith } from "../support/folder.ts";

const TYPE = { apiVersion: "abac.authorization.kubernetes.io/v1beta1", kind: "Policy" };
const current = (spec) => JSON.stringify({ ...TYPE, spec });
const PODS = { namespace: "shop", resource: "pods" };

function load(...lines) {
  const warnings = [];
  const log = { warn: (message, fields) => warnings.push({ message, ...fields }) };
  const abac = new AbacAuthorizer(parsePolicyFile("abac.jsonl", lines.join("\n"), log));
  const ask = (username, groups, action = resourceAttributesFor("get", "pods", { namespace: "shop" })) =>
    abac.authorize({ user: { username, groups }, action });
  return { ask, warnings };
}

test("an allow names its line, counting comments and blank lines", () => {
  const { ask, warnings } = load("# team", "", current({ user: "ann", group: "dev", ...PODS }));
  expect(ask("ann", ["dev"])).toEqual({ decision: "allow", because: { by: "abac", line: 3 } });
  expect([ask("ann", []), ask("bob", ["dev"]), ask("dev", ["ann"])].map(({ decision }) => decision)).not.toContain(
    "allow",
  );
  expect(warnings).toEqual([]);
});

test("a line without a subject does not match a review without a user", () => {
  expect(load(current(PODS)).ask("", [""]).decision).toBe("no-opinion");
});

describe("a line that a slip would widen grants nobody, and the other lines stay in force", () => {
  test.each([
    ['{"usr":"ann"}', /"usr" is unknown/],
    ['{"User":"ann"}', /"User" is unknown/],
    ['{"user ":"ann"}', /"user " is unknown/],
    ['{"groups":["dev"]}', /"groups" is unknown/],
    ['{"__proto__":{"user":"ann"}}', /"__proto__" is unknown/],
    ['{"user":"ann","namspace":"lab"}', /"namspace" is unknown/],
    ['{"user":""}', /its user is empty/],
    ['{"group":null}', /its group is empty/],
    ['{"spec":{"user":"ann"}}', /"spec" is unknown in a line without the apiVersion/],
    [current({ user: "ann", ...PODS }).replace("apiVersion", "apiversion"), /"apiversion" is unknown/],
    ['{"user":"ann","user":"bob"}', /"user" is repeated/],
    [current({ user: "ann", readonly: true, ...PODS }).replace("}}", ',"readonly":false}}'), /readonly" is repeated/],
    [current({ usr: "ann", group: "dev", ...PODS }), /"spec.usr" is unknown/],
    [current({ user: "bob", ...PODS, readOnly: true }), /"spec.readOnly" is unknown/],
    [JSON.stringify({ ...TYPE, readonly: true, spec: { user: "bob", ...PODS } }), /"readonly" is unknown/],
  ])("%s", (line, problem) => {
    const { ask, warnings } = load('{"user":"eve"}', line);
    const message = expect.stringContaining("grants nothing");
    expect(warnings).toContainEqual({ message, file: "abac.jsonl", line: 2, problem: expect.stringMatching(problem) });
    const decisions = ["ann", "bob", "eve"].map((user) => ask(user, ["dev", "system:authenticated"]).decision);
    expect(decisions).toEqual(["no-opinion", "no-opinion", "allow"]);
  });

  test("but an empty user beside a group is no slip", () => {
    const { ask, warnings } = load('{"user":"","group":"dev"}');
    expect([ask("ann", ["dev"]).decision, ask("ann", []).decision, warnings]).toEqual(["allow", "no-opinion", []]);
  });
});

describe("a line that is read as Kubernetes reads it, with a warning", () => {
  test.each([
    ['{"resource":"pods"}', /applies to every authenticated user/, "allow"],
    ['{"user":"bob","apiGroup":"apps"}', /"apiGroup" is ignored/, "allow"],
    [current({ user: "*", group: "dev", ...PODS }), /its group is ignored/, "allow"],
    [current({ user: "bob ", ...PODS }), /spaces around its user/, "no-opinion"],
    [current({ user: "b*", ...PODS }), /only when it is the whole user/, "no-opinion"],
    [current({ user: "bob", ...PODS, resource: "pods, nodes" }), /not a list/, "no-opinion"],
    [current({ user: "bob", ...PODS, resource: "pods/log" }), /subresources/, "no-opinion"],
    [current({ user: "bob", namespace: "*" }), /allows nothing/, "no-opinion"],
    [current(PODS), /applies to nobody/, "no-opinion"],
  ])("%s", (line, problem, decision) => {
    const { ask, warnings } = load("", line);
    expect(warnings).toContainEqual(
      expect.objectContaining({ file: "abac.jsonl", line: 2, problem: expect.stringMatching(problem) }),
    );
    expect(ask("bob", ["system:authenticated"]).decision).toBe(decision);
  });
});

test.each([
  ["user,namespace,resource", /not valid JSON/],
  ["ann;shop;pods", /separated by semicolons/],
  ['{"user":"ann"};{"user":"bob"}', /separated by semicolons/],
  ['{"user":"a;b"} # note', /not valid JSON/],
  ["{", /one whole JSON object on each line/],
  ["null", /not a JSON object/],
  ['[{"user":"ann"}]', /not a JSON object/],
  ['{"user":["ann"]}', /user must be one string/],
  ['{"user":"ann","readonly":"true"}', /readonly must be true or false/],
  [JSON.stringify({ ...TYPE, apiVersion: "v1" }), /apiVersion must be/],
  [JSON.stringify({ apiVersion: TYPE.apiVersion, spec: { user: "ann" } }), /kind must be Policy/],
])("%s is refused", (line, cause) => {
  expect(() => load("# first", line)).toThrow(cause);
  expect(() => load("# first", line)).toThrow(/^abac\.jsonl:2: /);
});

test.each(["utf8", "utf16le"])("a byte order mark and CRLF change nothing in %s", async (encoding) => {
  const text = `\ufeff${current({ user: "alice", ...PODS })}\r\n# end\r\n`;
  const authorizationPolicyFile = `${folderWith({ abac: Buffer.from(text, encoding) })}/abac`;
  const { as } = await testEngine({ options: { authorizationMode: ["ABAC"], authorizationPolicyFile } });
  expect((await as("alice").get("/api/v1/namespaces/shop/pods")).code).toBe(200);
  expect((await as("bob").get("/api/v1/namespaces/shop/pods")).code).toBe(403);
});
