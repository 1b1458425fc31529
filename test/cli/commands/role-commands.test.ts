import { delimiter, dirname } from "node:path";
import { expect, test } from "vitest";
import { productCommand } from "../../parity/lib/servers.mjs";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";
import { expectOneLine, run } from "../support.ts";

const FILES = {
  log: JSON.stringify({
    auditID: "1",
    verb: "get",
    requestURI: "/x",
    user: { username: "system:serviceaccount:a:web" },
  }),
  "map.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: m}}",
  "role.yaml": "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r}, rules: [{}]}",
  broken: "[",
};
const kubevouch = (line) =>
  run([...productCommand(), ...line.split(" ")], { cwd: folderWith(FILES), env: { KUBECONFIG: "broken" } });

test("preflight reads no kubeconfig unless a flag names it", async () => {
  const { code, stdout } = await kubevouch("preflight --as jane --install map.yaml");
  expect(code).toBe(1);
  expect(stdout).toMatch(/^no: .*get, patch on configmaps named "m"/s);
});

test("preflight says neither yes nor no if a namespace may be missing", async () => {
  const line = "preflight --as jane --as-group system:masters --install map.yaml --default-namespace shop";
  expect(await kubevouch(line)).toMatchObject({
    code: 2,
    stdout: expect.stringMatching(/^Cannot tell .*namespace shop/s),
  });
  expect((await kubevouch(`${line} --accept-blind-spots`)).code).toBe(0);
});

test.each([
  ["--client-side", /add --method helm/],
  ["--wait", /add --method helm/],
  ["--method helm --prune", /--upgrade-from/],
  ["--method server-side --prune", /does not take --prune/],
  ["--method helm --wait-for-jobs", /without --wait/],
  ["--release web", /would do nothing/],
])("preflight refuses %s", async (flags, message) => {
  expectOneLine(await kubevouch(`preflight --as jane --install map.yaml ${flags}`), message);
});

test("preflight stops at a role that no permission would install", async () => {
  expectOneLine(await kubevouch("preflight --as jane --install role.yaml"), /role.yaml:1: the server would refuse/);
});

test("least-privilege suggests a name for a user without events", async () => {
  expectOneLine(
    await kubevouch("least-privilege --audit-log log --as web"),
    /did you mean system:serviceaccount:a:web/,
  );
});

describeWith(["kubectl", "helm"], "what is applied by hand is rendered", ({ kubectl, helm }) => {
  const REPOSITORY = {
    "app/base/map.yaml": FILES["map.yaml"],
    "app/base/kustomization.yaml": "resources: [map.yaml]",
    "app/prod/kustomization.yaml": "{resources: [../base], namespace: shop, namePrefix: prod-}",
    "app/test/kustomization.yaml":
      "{resources: [../base], namespace: shop, namePrefix: prod-, commonAnnotations: {a: b}}",
    "rbac/Chart.yaml": "{apiVersion: v2, name: rbac, version: 1.0.0}",
    "rbac/templates/binding.yaml": `apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: b}
roleRef: {kind: ClusterRole, name: view}
subjects: [{kind: User, name: "{{ .Values.name }}"}]`,
    "locked/Chart.yaml": "{apiVersion: v2, name: locked, version: 1.0.0}",
    "locked/templates/map.yaml": `{{ if .Release.IsUpgrade }}{{ fail "no password" }}{{ end }}\n${FILES["map.yaml"]}`,
    "chart/Chart.yaml": "{apiVersion: v2, name: chart, version: 1.0.0}",
    "chart/templates/map.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Values.name }}\n",
  };
  const env = { ...process.env, PATH: [dirname(kubectl), dirname(helm), process.env.PATH].join(delimiter) };
  const ask = (line) => run([...productCommand(), ...line.split(" ")], { cwd: folderWith(REPOSITORY), env });

  test.each([
    ["app/prod", /in namespace shop.*configmaps named "prod-m"/s],
    ["chart --set name=m --method helm --release web --uninstall", /delete on configmaps named "m"/],
    ["chart --set name=given", /configmaps named "given"/],
    ["locked --method helm", /configmaps named "m".*does not render as an upgrade.*no password/s],
    ["app/prod", /Not checked: whether objects such as ConfigMaps and Services exist already\./],
    ["chart --set name=m --method helm", /Not checked: .*release's name is free.*fits in a Secret/],
    ["app/prod --raw", /1 blind spot.*app\/prod\/kustomization.yaml/s],
  ])("preflight --install %s", async (flags, pattern) => {
    expect((await ask(`preflight --as jane --install ${flags}`)).stdout).toMatch(pattern);
  });

  test("several overlays are not installed at once", async () => {
    expectOneLine(await ask("preflight --as jane --install app"), /several clusters.*prod, test/);
  });

  test("run applies a chart", async () => {
    const { stdout } = await ask(`run -f rbac --set name=jane --as jane -- ${kubectl} auth can-i get pods`);
    expect(stdout).toBe("yes\n");
  });
});
