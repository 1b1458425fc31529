import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../docs/markdown.ts";
import { binding, node, object, pod, role, secret } from "../../parity/lib/objects.mjs";
import { folderWith } from "../../support/folder.ts";

const account = (name) => ({ kind: "ServiceAccount", namespace: "ops", name });
const rule = (resource, verb) => [{ apiGroups: [""], resources: [resource], verbs: [verb] }];
const [exec, reader, maker] = [
  role("ops", "exec", rule("pods/exec", "create")),
  role("prod", "reader", rule("secrets", "get")),
  role("apps", "maker", rule("pods", "create")),
];
const apps = (level) =>
  object("v1", "Namespace", "apps", undefined, {
    metadata: { labels: { "pod-security.kubernetes.io/enforce": level } },
  });
const tool = (spec = {}) => pod("ops", "tool", spec);
const common = [
  ...[exec, reader, maker, node("n1"), secret("prod", "db")],
  binding("ops", "support", exec, [{ kind: "Group", name: "sup`port" }]),
  binding("apps", "devs", maker, [{ kind: "Group", name: "devs" }]),
  binding("prod", "reader", reader, [account("reader")]),
  binding(null, "boss", role(null, "cluster-admin"), [account("boss")]),
];
const BEFORE = [apps("baseline"), tool()];

function diff(before, after, ...flags) {
  const text = (objects) => [...objects, ...common].map((each) => JSON.stringify(each)).join("\n---\n");
  const cwd = folderWith({ "old.yaml": text(before), "new.yaml": text(after) });
  return spawnSync(process.execPath, [join(ROOT, "dist/cli/main.js"), "diff", "old.yaml", "new.yaml", ...flags], {
    cwd,
    encoding: "utf8",
  });
}
const AS_BOSS = [apps("baseline"), tool({ serviceAccountName: "boss" })];
const mounting = (...names) => ({
  volumes: names.map((name) => ({ name, secret: { secretName: name } })),
  containers: [{ name: "main", image: "tool", volumeMounts: names.map((name) => ({ name, mountPath: `/${name}` })) }],
});
const OTHERS = Array.from({ length: 60 }, (_, index) => object("v1", "Namespace", `team-${index}`));

test.each([
  [
    "a pod that somebody can enter mounts one more Secret",
    [apps("baseline"), tool(mounting("a"))],
    [apps("baseline"), tool(mounting("a", "b"))],
    "sup`port read-secrets ops",
  ],
  ["it mounts one Secret less", [apps("baseline"), tool(mounting("a", "b"))], [apps("baseline"), tool(mounting("b"))]],
  [
    "a second pod mounts the same Secret",
    [apps("baseline"), tool(mounting("a"))],
    [apps("baseline"), tool(mounting("a")), pod("ops", "second", mounting("a"))],
  ],
  ["a pod mounts a Secret where somebody can mount them all", BEFORE, [...BEFORE, pod("apps", "web", mounting("a"))]],
  [
    "the Secrets are in an unchanged namespace, among many",
    [...BEFORE, ...OTHERS],
    [apps("baseline"), tool({ serviceAccountName: "reader" }), ...OTHERS],
    "sup`port read-secrets prod",
  ],
  ["a pod gets a cluster-admin's ServiceAccount", BEFORE, AS_BOSS, "sup`port cluster-admin"],
  [
    "a pod gets one that reads another namespace",
    BEFORE,
    [apps("baseline"), tool({ serviceAccountName: "reader" })],
    "sup`port read-secrets prod",
  ],
  ["a namespace loses its Pod Security level", BEFORE, [apps("privileged"), tool()], "devs node"],
  [
    "a pod gets a ServiceAccount without rights",
    BEFORE,
    [apps("baseline"), tool({ serviceAccountName: "idle" })],
    undefined,
  ],
  ["a way was open before", AS_BOSS, [apps("restricted"), AS_BOSS[1]], undefined],
  ["a way is closed", AS_BOSS, BEFORE, undefined],
  [
    "a pod that nobody can enter mounts a Secret",
    BEFORE,
    [...BEFORE, pod("prod", "web", { volumes: [{ name: "v", secret: { secretName: "db" } }] })],
    undefined,
  ],
])("%s", (_, before, after, expected) => {
  const { status, stdout } = diff(before, after, "-o", "json");
  const { opened, gained } = JSON.parse(stdout);
  const ways = opened.map(({ subject, goal, namespace }) => [subject.name, goal, namespace].filter(Boolean).join(" "));
  expect([status, gained, ways[0]]).toEqual([expected ? 1 : 0, [], expected]);
});

test("each form leads with the way, at the changed object", () => {
  expect(diff(BEFORE, AS_BOSS).stdout).toMatch(
    /^Group sup`port can now become cluster-admin\n {2}1\. exec into a pod.*ops\/boss.*new\.yaml:3/,
  );
  const markdown = diff(BEFORE, AS_BOSS, "-o", "markdown").stdout;
  expect(markdown).toMatch(/opens \d+ ways?.*can now become cluster-admin/s);
  expect(markdown).not.toMatch(/sup`port|No subject's permissions change\./);
  const [result] = JSON.parse(diff(BEFORE, AS_BOSS, "-o", "sarif").stdout).runs[0].results;
  expect(result).toMatchObject({
    ruleId: "way-opened",
    level: "error",
    locations: [{ physicalLocation: { region: { startLine: 3 } } }],
  });
});
