import { expect, test } from "vitest";
import { parseAccessRules } from "../../../src/cli/questions/access-rules.ts";
import { loadInventories } from "../../../src/sources/load.ts";
import { folderWith } from "../../support/folder.ts";

const RULES = `# Who may do what.
apiVersion: kubevouch.io/v1
kind: AccessRules
rules:
- name: prod-secrets
  goal: read-secrets
  namespaces: [prod, team-*]
  allowed:
  - {subject: group/sre, reason: on call, until: 2027-06-30}
  - subject: sa/monitoring/*
- name: exec
  goal: {verbs: [create], apiGroups: [""], resources: [pods/exec]}
acceptedBlindSpots:
- {type: missing-role, object: RoleBinding/prod/*}
controllers:
- {name: releaser, serviceAccount: ops/releaser, resources: [releases.example.com]}
`;
const parse = (text) => parseAccessRules(text, "rules.yaml");
const data = (text) => JSON.parse(JSON.stringify(parse(text)));

test("a file is read as it is written", () => {
  expect(data(RULES)).toEqual({
    file: "rules.yaml",
    rules: [
      {
        name: "prod-secrets",
        goal: "read-secrets",
        namespaces: ["prod", "team-*"],
        allowed: [{ subject: "group/sre", reason: "on call", until: "2027-06-30" }, { subject: "sa/monitoring/*" }],
      },
      { name: "exec", goal: { verbs: ["create"], apiGroups: [""], resources: ["pods/exec"] }, allowed: [] },
    ],
    acceptedBlindSpots: [{ type: "missing-role", object: "RoleBinding/prod/*" }],
    controllers: [{ name: "releaser", serviceAccount: "ops/releaser", resources: ["releases.example.com"] }],
  });
});

test.each([
  ["CRLF", RULES.replaceAll("\n", "\r\n")],
  ["dashes around it", `---\n${RULES}---\n`],
  ["a quoted date", RULES.replace("2027-06-30", '"2027-06-30"')],
  ["a date that a library wrote back", RULES.replace("2027-06-30", "2027-06-30T00:00:00.000Z")],
  ["metadata", `${RULES}metadata: {name: ours}\n`],
])("%s changes nothing", (_, text) => {
  expect(data(text)).toEqual(data(RULES));
});

test("JSON with tabs is read too", () => {
  const { file, ...content } = data(RULES);
  const text = JSON.stringify({ apiVersion: "kubevouch.io/v1", kind: "AccessRules", ...content }, null, "\t");
  expect(data(text)).toEqual({ file, ...content });
});

test.each([
  ["rules:", "rule:", '4: the file has no key "rule"; did you mean rules?'],
  ["  allowed:", "  alowed:", '8: rules[0] has no key "alowed"; did you mean allowed?'],
  ["namespaces:", "namespace:", '7: rules[0] has no key "namespace"; did you mean namespaces?'],
  ["until:", "expires:", '9: rules[0].allowed[0] has no key "expires"; it has subject, reason, until'],
  ["read-secrets", "read-secret", '6: rules[0].goal "read-secret" is not known; did you mean read-secrets?'],
  ["  goal: read-secrets\n", "", "5: rules[0].goal is missing; write cluster-admin, read-secrets, node, or {verbs"],
  ["read-secrets", "node", "7: rules[0].namespaces does not go with the goal node"],
  ["group/sre", "grop/sre", '9: rules[0].allowed[0].subject "grop/sre" is not a subject; did you mean "group/sre"?'],
  ["group/sre", "Group sre", 'is not a subject; did you mean "group/sre"?'],
  ["sa/monitoring/*", "sa/web", '10: rules[0].allowed[1].subject "sa/web" is not a subject; give user/NAME'],
  ["sa/monitoring/*", '"*"', '10: rules[0].allowed[1].subject "*" is not a subject; give user/*'],
  ["subject: sa/monitoring/*", "group/dev", '10: rules[0].allowed[1] "group/dev" must be a map'],
  ["2027-06-30", "2027-06-31", '9: rules[0].allowed[0].until "2027-06-31" must be a day of the calendar'],
  ["2027-06-30", "2027-13-01", "must be a day of the calendar"],
  ["2027-06-30", "30.06.2027", "must be a day of the calendar"],
  ["2027-06-30", "null", "must be a day of the calendar"],
  ["[prod, team-*]", "prod", '7: rules[0].namespaces "prod" must be a list'],
  ["[prod, team-*]", "[]", "7: rules[0].namespaces is empty"],
  ["[prod, team-*]", "[no]", "7: rules[0].namespaces[0] must be text; put it in quotes"],
  ["team-*", "team-.*", '7: rules[0].namespaces[1] "team-.*" is no namespace'],
  ["name: exec", "name: prod-secrets", '11: rules[1].name "prod-secrets" is the name of an earlier rule'],
  ["verbs:", "verb:", '12: rules[1].goal has no key "verb"; did you mean verbs?'],
  ['apiGroups: [""], ', "", "12: rules[1].goal.apiGroups is missing"],
  [
    "missing-role",
    "missing-roles",
    '14: acceptedBlindSpots[0].type "missing-roles" is not known; did you mean missing-role?',
  ],
  [
    "serviceAccount:",
    "serviceaccount:",
    '16: controllers[0] has no key "serviceaccount"; did you mean serviceAccount?',
  ],
  ["ops/releaser", "a/b/c", '16: controllers[0].serviceAccount "a/b/c" is not valid'],
  ["kind: AccessRules", "kind: Role", '3: kind "Role" is not known; write AccessRules'],
  ["kubevouch.io/v1", "kubevouch.io/v2", '2: apiVersion "kubevouch.io/v2" is not known'],
  ["acceptedBlindSpots:", "rules:", "4: rules is written twice"],
  ["acceptedBlindSpots:", "---\nacceptedBlindSpots:", "14: a rules file has one document"],
  [RULES, "# nothing\n", "1: there are no rules here"],
])("%j written as %j is refused with its place", (right, wrong, message) => {
  expect(() => parse(RULES.replace(right, wrong))).toThrow(/^\d/.test(message) ? `rules.yaml:${message}` : message);
});

test("among the sources it is no object and no blind spot, unless kubectl would take it for a list", async () => {
  const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: "prod" } };
  const asList = { apiVersion: "kubevouch.io/v1", kind: "AccessRules", items: [namespace] };
  const folder = folderWith({ "rules.yaml": RULES, "list.json": JSON.stringify(asList) });
  for (const paths of [[folder], [`${folder}/rules.yaml`, `${folder}/list.json`]]) {
    const [{ items, blindSpots, problems }] = await loadInventories({ paths });
    expect(items.filter(({ origin }) => origin.from === "file").map(({ object }) => object.kind)).toEqual([
      "Namespace",
    ]);
    expect([...blindSpots, ...problems]).toEqual([]);
  }
});
