import { describe, expect, test } from "vitest";
import { binding, granted, rule } from "../../analysis/cluster-objects.ts";
import { folderWith } from "../../support/folder.ts";
import { repositoryWith } from "../../support/git.ts";
import { expectOneLine, kubevouch } from "../support.ts";

const user = (name) => ({ kind: "User", name });
const manifests = (...objects) =>
  objects
    .flat()
    .map((each) => `${JSON.stringify(each)}\n`)
    .join("---\n");
const PROD = { apiVersion: "v1", kind: "Namespace", metadata: { name: "prod" } };
const reader = (name) => granted("prod", "reader", user(name), rule("get", "secrets"));
const admin = (name) => binding("", name, ["ClusterRole", "cluster-admin"], [user(name)]);
const UNSEEN = binding("prod", "vendor", ["ClusterRole", "vendor"], [user("vendor")]);
const rules = (...lines) =>
  ["apiVersion: kubevouch.io/v1", "kind: AccessRules", "rules:", "- name: r", ...lines, ""].join("\n");
const SECRETS = ["  goal: read-secrets", "  namespaces: [prod]"];
const ADMINS = rules("  goal: cluster-admin");

function check(objects, ruleLines, ...flags) {
  const folder = folderWith({ "cluster.yaml": manifests(PROD, ...objects), "rules.yaml": rules(...ruleLines) });
  return kubevouch(folder, "check", "-f", ".", "--rules", "rules.yaml", ...flags);
}

test("the shop's example has a violation, and an edit that ends it", async () => {
  const flags = ["-f", "examples/shop", "--rules", "examples/shop/access-rules.yaml", "--suggest"];
  const { code, stdout } = await kubevouch(".", "check", ...flags);
  expect(code).toBe(1);
  expect(stdout).toContain("admins: ServiceAccount monitoring/dashboard can become cluster-admin");
  expect(stdout).toMatch(/ends every violation:\n.*\(examples\/shop\/\w+\.yaml:\d+\)/);
  expect(stdout).not.toMatch(/blind spot|In the rules/);
});

test("ended and unused exceptions are told with their lines", async () => {
  const allowed = ["  allowed:", "  - {subject: user/eve, until: 2020-01-31}", "  - {subject: user/evee}"];
  const { code, stdout } = await check([reader("eve")], [...SECRETS, ...allowed]);
  expect(code).toBe(1);
  expect(stdout).toContain(
    "r: User eve can read Secrets in prod\n  Its exception ended on 2020-01-31.\n  1. read Secrets",
  );
  expect(stdout).toContain("rules.yaml:8: r allowed user/eve until 2020-01-31, and no longer does");
  expect(stdout).toContain("rules.yaml:9: r allows user/evee, which does not need it; did you mean user/eve?");
});

test("an all-clear names who has a grave right that is not followed", async () => {
  const objects = [granted("kube-system", "reader", user("eve"), rule("list", "secrets"))];
  const { code, stdout } = await check(objects, ["  goal: cluster-admin"]);
  expect(code).toBe(0);
  expect(stdout).toContain("Not followed: user/eve can read the Secrets of kube-system");
});

describe("no all-clear", () => {
  test("beside a blind spot, unless a flag or the rules accept it", async () => {
    expect(await check([UNSEEN], SECRETS)).toMatchObject({ code: 2, stdout: expect.stringMatching(/^Cannot tell/) });
    const byFlag = await check([UNSEEN], SECRETS, "--accept-blind-spots");
    expect(byFlag).toMatchObject({ code: 0, stdout: expect.stringContaining("which is in no source") });
    const accept = (name) => [
      ...SECRETS,
      "acceptedBlindSpots:",
      `- {type: missing-role, object: RoleBinding/prod/${name}}`,
    ];
    const byRules = await check([UNSEEN], accept("vendor"), "-o", "json");
    expect([byRules.code, JSON.parse(byRules.stdout)]).toMatchObject([0, { blindSpots: [], acceptedBlindSpots: [{}] }]);
    expect(await check([UNSEEN], accept("other"))).toMatchObject({
      code: 2,
      stdout: expect.stringContaining("matches none"),
    });
  });

  test("for a namespace or a custom resource that is in no source, while a pattern is only told of", async () => {
    const typo = await check([reader("eve")], ["  goal: read-secrets", "  namespaces: [prdo]"]);
    expect(typo).toMatchObject({ code: 2, stdout: expect.stringContaining("in no source; did you mean prod?") });
    const pattern = await check([], ["  goal: read-secrets", "  namespaces: [team-*]"]);
    expect(pattern).toMatchObject({ code: 0, stdout: expect.stringContaining("team-*, which is in no source") });
    const custom = ["  goal: {verbs: [get], apiGroups: [example.com], resources: [vaults]}"];
    expect((await check([], custom)).code).toBe(2);
    const holder = granted("prod", "v", user("eve"), rule("get", "vaults", { apiGroups: ["example.com"] }));
    expect((await check([holder], custom)).code).toBe(1);
  });

  test.each([
    ['{verbs: [crate], apiGroups: [""], resources: [pods]}', /rules.yaml:5: .*"crate".*did you mean create\?/],
    ['{verbs: [get], apiGroups: [""], resources: [secret]}', /did you mean secrets\?/],
    ['{verbs: [get], apiGroups: [""], resources: [pods/logs]}', /did you mean pods\/log\?/],
    ['{verbs: [get], apiGroups: [""], resources: [deployments]}', /with apiGroups: \["apps"\]/],
    ["{verbs: [get], apiGroups: [apps/v1], resources: [deployments]}", /without a version/],
  ])("for the goal %s", async (goal, message) => {
    expectOneLine(await check([], [`  goal: ${goal}`]), message);
  });
});

test("SARIF points at the binding, and keeps its fingerprint when lines move", async () => {
  const resultOf = async (objects) =>
    JSON.parse((await check(objects, SECRETS, "-o", "sarif", "--suggest")).stdout).runs[0].results[0];
  const [result, moved] = [await resultOf([reader("eve")]), await resultOf([UNSEEN, reader("eve")])];
  const place = (startLine) => ({
    physicalLocation: { artifactLocation: { uri: "cluster.yaml" }, region: { startLine } },
  });
  expect(result).toMatchObject({ ruleId: "access/r", level: "error", locations: [place(5)] });
  expect(result.relatedLocations[0]).toMatchObject(place(3));
  expect(result.message.text).toContain("To end it, remove");
  expect([moved.locations[0], moved.partialFingerprints]).toMatchObject([place(7), result.partialFingerprints]);
});

test("a name stays text in a terminal and in Markdown", async () => {
  const objects = [reader("x`\n```\n# <b>@all\u001b[2J")];
  expect((await check(objects, SECRETS, "--suggest")).stdout).not.toMatch(/^```|^# |\p{Cc}\[/mu);
  const { stdout } = await check(objects, SECRETS, "--suggest", "-o", "markdown");
  expect(stdout.replace(/^```text\n[\s\S]*?^```$/gm, "").replace(/`[^`\n]*`/g, "")).not.toMatch(/@all|`/);
});

test("every root is checked, and an exception that one of them needs is not unused", async () => {
  const folder = folderWith({
    "clusters/prod/rbac.yaml": manifests(binding("", "ops", ["ClusterRole", "cluster-admin"], [user("eve")])),
    "clusters/test/rbac.yaml": manifests(binding("", "ops", ["ClusterRole", "cluster-admin"], [user("sam")])),
    "rules.yaml": `${ADMINS}  allowed: [{subject: user/sam}]\n`,
  });
  const { code, stdout } = await kubevouch(folder, "check", "-f", ".", "--rules", "rules.yaml", "-o", "json");
  const answer = JSON.parse(stdout);
  expect([code, answer]).toMatchObject([
    1,
    { violations: [{ key: "r user/eve", roots: ["clusters/prod"] }], unused: [] },
  ]);
  expect(answer.roots.map(({ violations }) => violations.length)).toEqual([1, 0]);
});

describe("--since", () => {
  const since = (top, ...flags) => kubevouch(top, "check", "--rules", "rules.yaml", "--since", "main", ...flags);

  test("reports only new violations and new blind spots", async () => {
    const { top, write } = repositoryWith({ "deploy/a.yaml": manifests(admin("old"), UNSEEN), "rules.yaml": ADMINS });
    const unchanged = await since(top, "-f", ".");
    expect(unchanged).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("main has them too: 1 violation and 1 blind spot."),
    });
    write({ "deploy/b.yaml": manifests(binding("prod", "more", ["ClusterRole", "more"], [user("x")])) });
    expect((await since(top, "-f", ".")).code).toBe(2);
    write({ "deploy/b.yaml": manifests(admin("new")) });
    const { code, stdout } = await since(top, "-f", ".", "--suggest", "-o", "json");
    expect([code, JSON.parse(stdout)]).toMatchObject([
      1,
      { violations: [{ key: "r user/new" }], suggestions: { set: { ends: ["r user/new"] } } },
    ]);
  });

  test("reports an old violator that reaches a further namespace of the rule", async () => {
    const readerIn = (namespace) => granted(namespace, "reader", user("eve"), rule("get", "secrets"));
    const namespaces = ["prod-eu", "prod-us", "test"].map((name) => ({ ...PROD, metadata: { name } }));
    const { top, write } = repositoryWith({
      "a.yaml": manifests(namespaces, readerIn("prod-eu")),
      "rules.yaml": rules("  goal: read-secrets", '  namespaces: ["prod-*"]'),
    });
    write({ "b.yaml": manifests(readerIn("test")) });
    expect((await since(top, "-f", ".")).code).toBe(0);
    write({ "b.yaml": manifests(readerIn("prod-us")) });
    expect(await since(top, "-f", ".")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("User eve can read Secrets in prod-us"),
    });
  });

  test("reports what a folder adds although its neighbour has it, unless that one is common to all", async () => {
    const again = manifests(binding("", "again", ["ClusterRole", "cluster-admin"], [user("ann")]));
    const codeBeside = async (neighbour) => {
      const { top, write } = repositoryWith({
        [`${neighbour}/a.yaml`]: manifests(admin("ann")),
        "eu/ns.yaml": manifests(PROD),
        "rules.yaml": ADMINS,
      });
      write({ "eu/b.yaml": again });
      return (await since(top, "-f", ".")).code;
    };
    expect([await codeBeside("us"), await codeBeside("common")]).toEqual([1, 0]);
  });

  test("takes every path at the revision, over what is outside of git", async () => {
    const { top, write } = repositoryWith({
      "a/x.yaml": manifests(PROD),
      "b/x.yaml": manifests(admin("old")),
      "rules.yaml": ADMINS,
    });
    write({ "a/x.yaml": manifests(admin("new")) });
    const outside = folderWith({ "x.yaml": manifests(admin("outside")) });
    const { stdout } = await since(top, "-f", outside, "-f", "a", "-f", "b", "-o", "json");
    expect(JSON.parse(stdout)).toMatchObject({ violations: [{ key: "r user/new" }], earlier: { violations: 2 } });
    expectOneLine(await since(top, "-f", outside), /--since takes a file or folder of a git repository/);
    expectOneLine(await since(top, "-f", "nowhere"), /no such file or folder/);
  });
});

test("an audit log names the requests that an edit would break", async () => {
  const event = (username, code) => ({
    auditID: username,
    stage: "ResponseComplete",
    verb: "get",
    requestURI: "/api/v1/namespaces/prod/secrets/db",
    user: { username },
    responseStatus: { code },
  });
  const log = (code) =>
    `${folderWith({ log: [event("eve", code), event("sam", 200)].map((each) => JSON.stringify(each)).join("\n") })}/log`;
  const told = async (code) => (await check([reader("eve")], SECRETS, "--suggest", "--audit-log", log(code))).stdout;
  expect(await told(200)).toContain('breaks requests in the log: eve: get secrets named "db" in namespace prod');
  expect(await told(403)).not.toContain("breaks");
  expectOneLine(await check([], SECRETS, "--audit-log", log(200)), /--audit-log is for --suggest/);
});
