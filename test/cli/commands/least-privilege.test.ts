import { describe, expect, test } from "vitest";
import { parseTimeWindow } from "../../../src/cli/commands/least-privilege/time-window.ts";
import { granted, rule } from "../../analysis/cluster-objects.ts";
import { folderWith } from "../../support/folder.ts";
import { expectOneLine, kubevouch } from "../support.ts";

const WEB = "system:serviceaccount:shop:web";
const account = (name) => ({ kind: "ServiceAccount", namespace: "shop", name });
const event = (day, verb, requestURI, rest = {}) => ({
  level: "Metadata",
  auditID: requestURI,
  stage: "ResponseComplete",
  verb,
  requestURI,
  user: { username: WEB },
  responseStatus: { code: 200 },
  requestReceivedTimestamp: `2026-01-0${day}T12:00:00Z`,
  ...rest,
});
const review = (rest) =>
  event(2, "create", "/apis/authorization.k8s.io/v1/subjectaccessreviews", { user: { username: "kubelet" }, ...rest });
const spec = { user: WEB, resourceAttributes: { verb: "get", resource: "nodes", subresource: "metrics" } };
const lines = (...events) => events.map((each) => `${JSON.stringify(each)}\n`).join("");
const list = (...items) => JSON.stringify({ apiVersion: "v1", kind: "List", items: items.flat() });

const SECRET = event(1, "get", "/api/v1/namespaces/shop/secrets/db");
const PODS = event(3, "list", "/api/v1/namespaces/shop/pods");
const exact = granted(
  "shop",
  "web",
  account("web"),
  rule("get", "secrets", { resourceNames: ["db"] }),
  rule("list", "pods"),
);
const FILES = {
  log: lines(SECRET, PODS),
  cut: lines(SECRET) + lines(PODS).slice(0, 90),
  reviewed: lines(review({ responseObject: { spec, status: { allowed: true } } })),
  hidden: lines(review({})),
  exec: lines(event(1, "get", "/api/v1/namespaces/shop/pods/p/exec?command=sh")),
  "exact.json": list(exact),
  "scraper.json": list(exact, granted("", "scraper", account("web"), rule("get", "nodes/metrics"))),
  "all.json": list(exact, granted("", "idle", account("idle"), rule("list", "secrets"))),
};
const ask = (line) => kubevouch(folderWith(FILES), "least-privilege", ...line.split(" "));
const askJson = async (line) => {
  const { code, stdout } = await ask(`${line} -o json`);
  return { code, ...JSON.parse(stdout) };
};

test.each(["", " --any-name"])("an account whose role is what it used exits 0%s", async (flag) => {
  expect(await askJson(`--audit-log log --as ${WEB} -f exact.json${flag}`)).toMatchObject({
    code: 0,
    unused: [],
    log: { used: 2, skipped: [], gaps: [], period: { from: expect.stringMatching(/^2026-01-01T12/) } },
  });
});

test("what could not be read stands beside what was never used", async () => {
  const { code, stdout } = await ask(`--audit-log cut --as ${WEB} -f exact.json`);
  expect(stdout).toMatch(/1 record used and 1 skipped.*never used.*list on pods.*! 1 record skipped.*cut:2/s);
  expect(code).toBe(1);
  const yaml = await ask(`--audit-log cut --as ${WEB} -o yaml`);
  for (const text of [yaml.stdout, yaml.stderr]) expect(text).toMatch(/1 record skipped/);
});

test("a reviewed grant is used, a hidden one undetermined, and any other unused", async () => {
  const scraper = (logs) => askJson(`--audit-log log ${logs}--as ${WEB} -f scraper.json`);
  const grant = { rules: [rule("get", "nodes/metrics")] };
  const used = await scraper("--audit-log reviewed ");
  expect(used).toMatchObject({ code: 0, unused: [], undetermined: [] });
  expect(used.roles[0]).toMatchObject(grant);
  expect(await scraper("--audit-log hidden ")).toMatchObject({
    unused: [],
    undetermined: [grant],
    log: { gaps: [expect.stringMatching(/RequestResponse/)] },
  });
  expect(await scraper("")).toMatchObject({ code: 1, unused: [grant] });
});

test("a check inside a write is not called unused if such a write was made", async () => {
  const [RBAC, CERTIFICATES] = ["rbac.authorization.k8s.io", "certificates.k8s.io"];
  const grant = (verb, resource, group) => ({ apiGroups: [group], resources: [resource], verbs: [verb] });
  const [approve, sign] = ["approve", "sign"].map((verb) => grant(verb, "signers", CERTIFICATES));
  const [bind, escalate] = ["bind", "escalate"].map((verb) => grant(verb, "clusterroles", RBAC));
  const finalizers = grant("update", "deployments/finalizers", "apps");
  const meta = { apiVersion: `${RBAC}/v1`, metadata: { name: "r" } };
  const roleRef = { apiGroup: RBAC, kind: "ClusterRole", name: "r" };
  const items = [
    { ...meta, kind: "ClusterRole", rules: [approve, sign, bind, escalate, finalizers] },
    { ...meta, kind: "ClusterRoleBinding", roleRef, subjects: [{ kind: "User", name: WEB }] },
  ];
  const log = [
    ["update", `/apis/${CERTIFICATES}/v1/certificatesigningrequests/c/approval`],
    ["create", `/apis/${RBAC}/v1/namespaces/shop/rolebindings`],
  ].map(([verb, requestURI]) =>
    JSON.stringify({ auditID: verb, stage: "ResponseComplete", verb, requestURI, user: { username: WEB } }),
  );
  const folder = folderWith({
    log: log.join("\n"),
    "in.json": JSON.stringify({ apiVersion: "v1", kind: "List", items }),
  });
  const answer = async (whom) =>
    JSON.parse((await kubevouch(folder, "least-privilege", "--audit-log=log", "-f", "in.json", "-ojson", whom)).stdout);
  const verbsOf = (rules) => rules.flatMap(({ verbs }) => verbs).sort();
  const { unused, undetermined } = await answer(`--as=${WEB}`);
  expect(verbsOf(unused[0].rules)).toEqual(["escalate", "sign"]);
  expect(verbsOf(undetermined[0].rules)).toEqual(["approve", "bind", "update"]);
  const { accounts } = await answer("--all-service-accounts");
  expect(verbsOf(accounts[0].dangerous)).toEqual(["escalate", "sign"]);
});

test("an exec needs create from 1.35, and an older answer says so", async () => {
  const [older, newer] = await Promise.all(
    ["1.34", "1.35"].map((version) => askJson(`--audit-log exec --as ${WEB} --kube-version ${version}`)),
  );
  expect([older.roles[0].rules[0].verbs, older.warnings]).toEqual([["get"], [expect.stringMatching(/1\.35/)]]);
  expect([newer.roles[0].rules[0].verbs, newer.warnings]).toEqual([["create", "get"], []]);
});

test("only the requests of the time window count", async () => {
  expect(await askJson(`--audit-log log --as ${WEB} -f exact.json --until 2026-01-01`)).toMatchObject({
    unused: [{ rules: [rule("list", "pods")] }],
    log: { used: 1, outsideWindow: 1 },
  });
});

test("all service accounts are ranked, and get roles", async () => {
  const { code, stdout } = await ask("--audit-log log --all-service-accounts -f all.json");
  expect(stdout).toMatch(/1\. \S+:idle {2}1 critical\n.*no request in the log\n.*list on secrets cluster-wide/);
  expect([code, stdout.includes(WEB)]).toEqual([1, false]);
  expect((await askJson("--audit-log log --all-service-accounts -f exact.json")).code).toBe(0);
  const roles = await ask("--audit-log log --all-service-accounts -o yaml");
  expect([roles.code, roles.stdout]).toEqual([0, expect.stringContaining(`least-privilege:${WEB}`)]);
});

test.each([
  [`--audit-log log --as ${WEB} --since 2026-02-01`, /no event is in the time window/],
  ["--audit-log log --all-service-accounts", /needs the accounts' grants/],
  ["--audit-log hidden --all-service-accounts -f all.json", /no request with an outcome by a service account/],
  [`--audit-log hidden --as ${WEB}`, /no request by.*reviews without their bodies/],
])("%s is refused", async (line, message) => {
  expectOneLine(await ask(line), message);
});

describe("the time window", () => {
  const now = Date.parse("2026-03-10T00:00:00Z");

  test.each([
    ["since", "2026-01-31", "2026-01-31T00:00:00Z"],
    ["until", "2026-01-31", "2026-01-31T23:59:59.999Z"],
    ["since", "2026-01-31 08:00", "2026-01-31T08:00:00Z"],
    ["until", "2026-01-31T08:00:00.5+02:00", "2026-01-31T06:00:00.500Z"],
    ["since", "7d", "2026-03-03T00:00:00Z"],
    ["since", "1d12h", "2026-03-08T12:00:00Z"],
    ["until", "90m", "2026-03-09T22:30:00Z"],
  ])("--%s %s", (flag, text, time) => {
    expect(parseTimeWindow({ [flag]: text }, now)[flag]).toBe(Date.parse(time));
  });

  test.each(["2026-02-30", "2026-01-31T25:00", "01/02/2026", "7", "-1h", "1w", "yesterday"])(
    "%s is no time",
    (since) => {
      expect(() => parseTimeWindow({ since }, now)).toThrow(/is not a time/);
    },
  );

  test("cannot end before it starts", () => {
    expect(() => parseTimeWindow({ since: "1d", until: "2d" }, now)).toThrow(/later than/);
  });
});
