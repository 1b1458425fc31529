import { expect, test } from "vitest";
import { ruleFor } from "../../src/audit/policy.ts";
import { resourceAttributesFor } from "../../src/model/attributes.ts";
import { readAuditPolicy } from "../../src/server/config/audit/policy-file.ts";
import { folderWith } from "../support/folder.ts";
import { policyText } from "./support.ts";

const read = (text) => readAuditPolicy(`${folderWith({ "policy.yaml": text })}/policy.yaml`);
const rule = (rest) => ({ level: "Metadata", ...rest });
const core = (resources, resourceNames) => ({ resources: [{ resources, resourceNames }] });
const ALICE = { username: "alice", groups: ["dev"] };
const ACTIONS = {
  pod: resourceAttributesFor("get", "pods", { namespace: "shop", name: "web" }),
  log: resourceAttributesFor("get", "pods", { namespace: "shop", name: "db", subresource: "log" }),
  node: resourceAttributesFor("list", "nodes"),
  foreign: resourceAttributesFor("get", "pods", { group: "example.com", namespace: "lab" }),
  path: { verb: "get", path: "/healthz/ping" },
};

test.each([
  [{}, "pod log node foreign path"],
  [{ users: ["bob"] }, ""],
  [{ userGroups: ["ops", "dev"], verbs: ["list"] }, "node"],
  [{ verbs: ["*"] }, ""],
  [{ namespaces: [""] }, "node"],
  [core(["pods"]), "pod"],
  [core(["pods/*"]), "pod log"],
  [core(["*/log"]), "log"],
  [core(["*"], ["db"]), "log"],
  [{ resources: [{ group: "example.com" }] }, "foreign"],
  [{ nonResourceURLs: ["*"] }, "path"],
  [{ nonResourceURLs: ["/healthz*"] }, "path"],
  [{ nonResourceURLs: ["/healthz"] }, ""],
])("%j matches: %s", (given, expected) => {
  const rules = read(policyText([rule(given)]));
  expect(
    Object.keys(ACTIONS)
      .filter((name) => ruleFor(rules, ALICE, ACTIONS[name]))
      .join(" "),
  ).toBe(expected);
});

test("a rule about users never matches a failed authentication", () => {
  const rules = read(policyText([{ level: "None", users: [""] }, { level: "None", userGroups: ["dev"] }, rule()]));
  expect(ruleFor(rules, undefined, ACTIONS.pod).level).toBe("Metadata");
});

test("omitted stages add up, a rule's omitManagedFields wins, and a BOM or CRLF changes nothing", () => {
  const text = `\uFEFFapiVersion: audit.k8s.io/v1
kind: Policy
metadata: {name: mine}
omitStages: [Panic]
omitManagedFields: true
rules:
- {level: Request, omitStages: [RequestReceived], omitManagedFields: false}
- level: None
`;
  expect(read(text.replaceAll("\n", "\r\n"))).toMatchObject([
    { omitStages: ["Panic", "RequestReceived"], omitManagedFields: false },
    { omitStages: ["Panic"], omitManagedFields: true },
  ]);
});

test.each([
  [[], "rules: needs at least one rule"],
  [[{ level: "All" }], "rules[0].level: must be one of"],
  [[rule({ user: ["alice"] })], 'rules[0]: unknown field "user"'],
  [[rule({ omitStages: ["Done"] })], "rules[0].omitStages[0]"],
  [[rule({ nonResourceURLs: ["/a", "/*/b"] })], "rules[0].nonResourceURLs[1]"],
  [[rule({ nonResourceURLs: ["/a"], namespaces: ["x"] })], "rules[0].nonResourceURLs: cannot"],
  [[rule({ resources: [{ group: "apps/v1" }] })], "rules[0].resources[0].group"],
  [[rule(core([], ["x"]))], "rules[0].resources[0].resourceNames"],
])("%j is refused", (rules, problem) => {
  expect(() => read(policyText(rules))).toThrow(`policy.yaml: ${problem}`);
});
