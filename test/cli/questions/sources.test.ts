import { execFile } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { productCommand, startProduct, startReference } from "../../parity/lib/servers.mjs";
import { Workspace } from "../../parity/lib/workspace.mjs";
import { collectionOf } from "../../support/engine.ts";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";
import { hasSamples, SAMPLES } from "../../support/samples.ts";
import { expectOneLine } from "../support.ts";

const SLOW = { timeout: 90_000 };
const RBAC = "rbac.authorization.k8s.io";
const CANARY = "canary-canary";
const annotations = { "kubectl.kubernetes.io/last-applied-configuration": CANARY, note: CANARY };
const object = (apiVersion, kind, name, rest) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: "default", annotations },
  ...rest,
});
const podSpec = {
  nodeName: "n",
  serviceAccountName: "app",
  containers: [
    {
      name: "c",
      image: "i",
      command: [CANARY],
      args: [CANARY],
      env: [
        { name: "A", value: CANARY },
        { name: "B", valueFrom: { secretKeyRef: { name: "db", key: "k" } } },
      ],
      livenessProbe: { httpGet: { port: 80, httpHeaders: [{ name: "Authorization", value: CANARY }] } },
    },
  ],
  volumes: [{ name: "v", csi: { driver: "d.example", volumeAttributes: { password: CANARY } } }],
};
const token = object("v1", "Secret", "token", { type: "kubernetes.io/service-account-token" });
const readerBinding = (user) =>
  object(`${RBAC}/v1`, "RoleBinding", user, {
    roleRef: { kind: "Role", name: "reader" },
    subjects: [{ kind: "User", name: user }],
  });
const OBJECTS = [
  object("v1", "ServiceAccount", "app"),
  object("v1", "Secret", "db", { stringData: { k: CANARY } }),
  {
    ...token,
    metadata: { ...token.metadata, annotations: { ...annotations, "kubernetes.io/service-account.name": "app" } },
  },
  object("v1", "ConfigMap", "settings", { data: { k: CANARY } }),
  object("v1", "Pod", "web", { spec: podSpec }),
  object("batch/v1", "Job", "once", {
    spec: { template: { metadata: { annotations }, spec: { ...podSpec, restartPolicy: "Never" } } },
  }),
  object(`${RBAC}/v1`, "Role", "reader", { rules: [{ apiGroups: [""], resources: ["secrets"], verbs: ["get"] }] }),
  readerBinding("ana"),
];
const question = (user, groups = []) => ({
  spec: { user, groups, resourceAttributes: { verb: "get", resource: "secrets", namespace: "default", name: "db" } },
});
const jsonLines = (...values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");
const QUESTIONS = jsonLines(
  question("ana"),
  question("bo"),
  ...["n", "m"].map((name) => question(`system:node:${name}`, ["system:nodes"])),
);
const parsed = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const verdicts = (text) => parsed(text).map(({ status }) => status.allowed);
const fileOf = (value) => join(folderWith({ "a.json": JSON.stringify(value) }), "a.json");

/** In an empty home, so that no kubeconfig is found but one that is named. */
function kubevouch(args, input = "", env = {}) {
  const [command, ...rest] = [...productCommand(), ...args];
  const home = folderWith();
  return new Promise((resolve) => {
    const done = (error, stdout, stderr) => resolve({ code: error ? error.code : 0, stdout, stderr });
    const { stdin } = execFile(command, rest, { cwd: home, env: { PATH: process.env.PATH, HOME: home, ...env } }, done);
    stdin.on("error", () => {}).end(input);
  });
}

async function expectFaithfulSnapshot(source) {
  const out = fileOf("older");
  chmodSync(out, 0o644);
  const { code, stderr } = await kubevouch(["snapshot", ...source, "--out", out]);
  expect(code, stderr).toBe(0);
  const text = readFileSync(out, "utf8");
  for (const form of [CANARY, Buffer.from(CANARY).toString("base64"), "last-applied", '"data"'])
    expect(text).not.toContain(form);
  expect(JSON.parse(text).objects.find(({ object }) => object.metadata.name === "token").object).toMatchObject({
    type: token.type,
    metadata: { annotations: { "kubernetes.io/service-account.name": "app" } },
  });
  expect(statSync(out).mode & 0o777).toBe(0o600);
  expect(verdicts((await kubevouch(["review", "-f", out], QUESTIONS)).stdout)).toEqual([true, false, true, false]);
  expect(JSON.parse((await kubevouch(["snapshot", "-f", out, "--out", "-"])).stdout)).toEqual(JSON.parse(text));
}

describe("review", SLOW, () => {
  test.each([
    ["UTF-8", (text) => text],
    [
      "UTF-16 with CRLF and empty lines",
      (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n\r\n")}`, "utf16le"),
    ],
  ])("gives the same lines with their status, from %s", async (_, encoded) => {
    const stale = { ...question("bo"), status: { allowed: true } };
    const { code, stdout } = await kubevouch(
      ["review", "-f", fileOf(OBJECTS)],
      encoded(jsonLines(question("ana"), stale)),
    );
    expect([code, ...parsed(stdout)]).toEqual([
      0,
      { ...question("ana"), status: { allowed: true, reason: expect.stringContaining("reader") } },
      { ...question("bo"), status: { allowed: false } },
    ]);
  });

  test.each([
    ["{", /not valid JSON.*jq -c/],
    ['{"spec":{"user":"ana"}}', /resourceAttributes/],
    ['{"kind":"TokenReview"}', /TokenReview/],
  ])("stops at %s, and names its line", async (bad, cause) => {
    const { code, stdout, stderr } = await kubevouch(
      ["review", "-f", fileOf(OBJECTS)],
      `${QUESTIONS}${bad}\n${QUESTIONS}`,
    );
    expect([code, verdicts(stdout).length]).toEqual([2, 4]);
    expect(stderr).toContain("(standard input):5: ");
    expect(stderr).toMatch(cause);
  });

  test.each([
    [["-f", "-"], /standard input holds the reviews/],
    [[], /give manifests with -f PATH, or a cluster/],
    [["-f", ".", "--without", "pods"], /--without is for a live cluster/],
  ])("refuses %j", async (args, message) => expectOneLine(await kubevouch(["review", ...args]), message));

  test.runIf(hasSamples)("gives kube-apiserver's verdicts on the samples", async () => {
    for (const file of readdirSync(join(SAMPLES, "answers"))) {
      const recorded = readFileSync(join(SAMPLES, "answers", file), "utf8");
      const questions = jsonLines(...parsed(recorded).map(({ status, ...review }) => review));
      const { stdout } = await kubevouch(["review", "-f", join(SAMPLES, file.replace(".jsonl", ""))], questions);
      expect(verdicts(stdout), file).toEqual(verdicts(recorded));
    }
  });
});

describe("a snapshot", SLOW, () => {
  const empty = { apiVersion: "snapshot.kubevouch.io/v1", kind: "Snapshot", unread: [], objects: [] };

  test("of files answers as they do, and holds no secret", () => expectFaithfulSnapshot(["-f", fileOf(OBJECTS)]));

  test("gets no default roles added back", async () => {
    const admin = jsonLines(question("system:kube-controller-manager"));
    expect(verdicts((await kubevouch(["review", "-f", fileOf(OBJECTS)], admin)).stdout)).toEqual([true]);
    expect(verdicts((await kubevouch(["review", "-f", fileOf(empty)], admin)).stdout)).toEqual([false]);
  });

  test.each([
    [{ ...empty, apiVersion: "snapshot.kubevouch.io/v2" }, /upgrade it/],
    [
      { ...empty, objects: [{ object: { ...OBJECTS[6], rules: [{}] }, origin: { from: "cluster" } }] },
      /damaged.*objects\[0\]/,
    ],
    [[empty, empty], /cannot be joined/],
  ])("is refused if it cannot be trusted: %#", async (content, message) => {
    expectOneLine(await kubevouch(["review", "-f", fileOf(content)]), message);
  });
});

describeWith(["openssl"], "a live kubevouch", () => againstServer(startProduct));
describeWith(["openssl", "etcd", "kube-apiserver"], "a live kube-apiserver", () =>
  againstServer((space) => startReference(space, { controllers: false })),
);

function againstServer(start) {
  let [space, server] = [undefined, undefined];
  const admin = () => space.kubeconfig(server.url, { token: "admin-token" });
  const as = (user) => ["--kubeconfig", space.kubeconfig(server.url, { token: "admin-token", as: user })];

  beforeAll(async () => {
    space = new Workspace();
    server = await start(space);
    const rules = [
      {
        apiGroups: [""],
        resources: [
          "namespaces",
          "nodes",
          "serviceaccounts",
          "replicationcontrollers",
          "persistentvolumes",
          "persistentvolumeclaims",
        ],
        verbs: ["list"],
      },
      {
        apiGroups: [RBAC, "apps", "batch", "apiextensions.k8s.io", "storage.k8s.io", "resource.k8s.io"],
        resources: ["*"],
        verbs: ["list"],
      },
    ];
    const named = { apiVersion: `${RBAC}/v1`, metadata: { name: "auditor" } };
    const auditor = [
      { ...named, kind: "ClusterRole", rules },
      {
        ...named,
        kind: "ClusterRoleBinding",
        roleRef: { kind: "ClusterRole", name: "auditor" },
        subjects: [{ kind: "User", name: "auditor" }],
      },
    ];
    for (const each of [...OBJECTS, ...auditor])
      await vi.waitFor(async () => expect((await server.admin.post(collectionOf(each), each)).code).toBe(201), 10_000);
    return async () => {
      await server.stop();
      space.remove();
    };
  }, SLOW.timeout);

  test("its snapshot answers as it does, and holds no secret", SLOW, () =>
    expectFaithfulSnapshot(["--kubeconfig", admin()]),
  );

  test("is found through KUBECONFIG, and named", SLOW, async () => {
    const { stdout, stderr } = await kubevouch(["review"], QUESTIONS, { KUBECONFIG: admin() });
    expect([verdicts(stdout), stderr]).toEqual([
      [true, false, true, false],
      `Read the cluster at ${server.url}.\nJudged as Kubernetes 1.34.\n`,
    ]);
  });

  test("has files laid over it", SLOW, async () => {
    const { stdout } = await kubevouch(
      ["review", "--kubeconfig", admin(), "-f", fileOf(readerBinding("bo"))],
      QUESTIONS,
    );
    expect(verdicts(stdout)).toEqual([true, true, true, false]);
  });

  test("gives no answer if lists are refused, and names them all", SLOW, async () => {
    expectOneLine(
      await kubevouch(["review", ...as("auditor")], QUESTIONS),
      /"list".*: secrets, pods; .*--without secrets,pods/,
    );
    expectOneLine(await kubevouch(["review", ...as("nobody")], QUESTIONS), /no answer without all roles/);
  });

  test("what --without leaves out is remembered by a snapshot", SLOW, async () => {
    const out = fileOf("");
    const saving = await kubevouch(["snapshot", ...as("auditor"), "--without", "secrets,pods", "--out", out]);
    const asking = await kubevouch(["review", "-f", out], QUESTIONS);
    for (const { stderr } of [saving, asking])
      expect(stderr).toContain("Not read from the cluster\n    the cluster's secrets, pods were not read");
    expect(verdicts(asking.stdout)).toEqual([true, false, false, false]);
  });
}
