import { readdirSync, rmSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { productCommand } from "../../parity/lib/servers.mjs";
import { folderWith } from "../../support/folder.ts";
import { repositoryWith } from "../../support/git.ts";
import { describeWith } from "../../support/programs.ts";
import { expectOneLine, kubevouch, run } from "../support.ts";

const RBAC = "rbac.authorization.k8s.io";
const bind = (name, role, ...users) =>
  JSON.stringify({
    apiVersion: `${RBAC}/v1`,
    kind: "ClusterRoleBinding",
    metadata: { name },
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: role },
    subjects: users.map((user) => ({ kind: "User", name: user })),
  });
const role = (name, ...verbs) =>
  JSON.stringify({
    apiVersion: `${RBAC}/v1`,
    kind: "ClusterRole",
    metadata: { name },
    rules: [{ apiGroups: [""], resources: ["pods"], verbs }],
  });
const [viewer, admin] = [bind("team", "view", "ann"), bind("team", "cluster-admin", "ann")];

function diff(before, after, ...flags) {
  const under = (folder, files) => Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]);
  const folder = folderWith(Object.fromEntries([...under("old", before), ...under("new", after)]));
  return kubevouch(folder, "diff", "old", "new", ...flags);
}
const json = async (running) => running.then(({ code, stdout, stderr }) => ({ code, ...JSON.parse(stdout || stderr) }));
const rootsOf = (changes) => [...new Set(changes.map(({ roots }) => String(roots)))];

describe("blind spots", { timeout: 60_000 }, () => {
  const known = { "a.yaml": viewer };
  const blind = (...users) => ({ ...known, "b.yaml": bind("b", "elsewhere", ...users) });

  test("a new subject on a binding to a missing role exits 2, unless that is accepted", async () => {
    const refused = await diff(blind("bob"), blind("bob", "eve"));
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("--accept-blind-spots") });
    expect(refused.stdout).toMatch(/^1 blind spot is changed:\n.*\n +new\/b.yaml:1: .*elsewhere.*Cannot tell/s);
    expect(refused.stdout).not.toMatch(/permissions change/);
    const accepted = await diff(blind("bob"), blind("bob", "eve"), "--accept-blind-spots");
    expect(accepted).toEqual({ code: 0, stdout: refused.stdout, stderr: "" });
  });

  test("a gain beside one exits 1, and JSON has both", async () => {
    const answer = await json(
      diff(known, { ...blind("bob"), "a.yaml": admin }, "-o", "json", "--kube-version", "1.32"),
    );
    expect(answer).toMatchObject({
      code: 1,
      kubeVersion: "1.32",
      blindSpots: [{ type: "missing-role", change: "new" }],
    });
  });

  test("an unchanged one is named in a line, and a removed one is no all-clear", async () => {
    expect(await diff(blind("bob"), blind("bob"))).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(
        /understood\.\n1 blind spot is the same on both sides: ClusterRoleBinding b .*\n.*1\.34\.\n$/,
      ),
    });
    expect(await diff(blind("bob"), known)).toMatchObject({ code: 0, stdout: expect.stringContaining("may be lost") });
  });

  test("a binding that a server would refuse is one, with the cause", async () => {
    const { code, stdout } = await diff(known, {
      ...known,
      "b.yaml": admin.replace("team", "b").replace("User", "Usr"),
    });
    expect([code, stdout]).toEqual([2, expect.stringMatching(/new\/b.yaml:1: .*subjects\[0\]\.kind/)]);
  });

  test("their names stay text in Markdown", async () => {
    const name = "`@all` | [x](y) <img src=x>\n# h";
    const before = { [`${name}.yaml`]: bind(name, name, "bob") };
    const { code, stdout } = await diff(
      before,
      { ...before, "b.yaml": bind(`${name}2`, name, "eve") },
      "-o",
      "markdown",
    );
    expect([code, stdout.match(/blind spot is/g).length]).toEqual([2, 2]);
    expect(stdout.replace(/`[^`\n]+`/g, "")).not.toMatch(/[`@<[\\]|# h/);
  });
});

describe("SARIF", { timeout: 60_000 }, () => {
  test("puts a gain where the change is, and leaves losses out", async () => {
    const before = { "role.yaml": role("r", "get", "watch"), "a.yaml": bind("a", "r", "ann") };
    const added = {
      "role.yaml": role("r", "get", "list"),
      "b.yaml": bind("b", "r", "bob"),
      "c.yaml": bind("c", "x", "eve"),
    };
    const { code, runs } = await json(diff(before, { ...before, ...added }, "-o", "sarif"));
    const results = runs[0].results.map(({ locations: [{ physicalLocation }], message }) => {
      return `${physicalLocation.artifactLocation.uri} ${message.text}`;
    });
    expect([code, ...results]).toEqual([
      1,
      "new/role.yaml User ann gains cluster-wide, by ClusterRoleBinding a → ClusterRole r: list on pods.",
      "new/b.yaml User bob gains cluster-wide, by ClusterRoleBinding b → ClusterRole r: get, list on pods.",
      expect.stringMatching(/^new\/c.yaml New blind spot \(missing-role\)/),
    ]);
  });
});

describeWith(["kubectl"], "roots", () => {
  const slow = { timeout: 120_000 };
  const overlay = (name, text) => ({
    [`${name}/kustomization.yaml`]: "resources: [a.yaml]\n",
    [`${name}/a.yaml`]: text,
  });
  const both = { ...overlay("prod", viewer), ...overlay("staging", admin) };
  const gainsIn = async (...args) => rootsOf((await json(diff(...args, "-o", "json"))).gained);

  test("one never hides another, and --root picks one", slow, async () => {
    const after = { ...both, ...overlay("prod", admin) };
    expect((await diff(both, after)).stdout).toMatch(/^User ann in root prod\n.*Compared roots prod, staging\./s);
    expect((await diff(both, after, "--root", "staging")).code).toBe(0);
    expectOneLine(await diff(both, after, "--root", "dev"), /pick one of prod, staging/);
  });

  test("the same change in several is told once", slow, async () => {
    const all = (text) => ({ ...overlay("prod", text), ...overlay("staging", text) });
    const { gained, roots } = await json(diff(all(viewer), all(admin), "-o", "json"));
    expect(rootsOf(gained)).toEqual(["prod,staging"]);
    expect(roots.map((each) => each.gained.length)).toEqual([gained.length, gained.length]);
  });

  test("a new or renamed one gains all that it grants", slow, async () => {
    expect(await gainsIn(overlay("staging", admin), { ...both, ...overlay("prod", admin) })).toEqual(["prod"]);
    expect(await gainsIn(both, { ...overlay("prod", viewer), ...overlay("eu", admin) })).toEqual(["eu"]);
  });

  test("the last one is compared with itself, and not with one that is gone", slow, async () => {
    expect(await gainsIn(both, overlay("prod", admin))).toEqual(["prod"]);
    expect(await gainsIn(both, overlay("staging", admin))).toEqual([]);
    const merged = { ...both, "prod/kustomization.yaml": "resources: [../staging]\n", "prod/a.yaml": "" };
    expect(await gainsIn(both, merged)).toEqual(["prod"]);
  });

  test("a grant that is copied between plain folders is a gain", slow, async () => {
    const before = { "prod/r.yaml": role("r", "get"), "staging/a.yaml": admin };
    expect((await diff(before, { ...before, "prod/a.yaml": admin })).code).not.toBe(0);
  });

  test.each([
    ["prod", "staging"],
    ["eu", "us"],
  ])("%s is not covered by %s, with which it shares no name", slow, async (own, other) => {
    const before = { [`${own}/p.yaml`]: bind("p", "view", "ann"), [`${other}/a.yaml`]: admin };
    expect(await gainsIn(before, { ...before, [`${own}/p.yaml`]: bind("p", "cluster-admin", "ann") })).toEqual([own]);
    expect(await gainsIn(before, { ...before, [`${own}/a.yaml`]: admin })).toEqual([own]);
  });

  test("a folder is not covered by a neighbour's grant to a built-in group", slow, async () => {
    const everyone = bind("all", "view", "system:authenticated").replace('"User"', '"Group"');
    const before = { "eu/r.yaml": role("r", "get"), "us/a.yaml": everyone };
    expect(await gainsIn(before, { ...before, "eu/a.yaml": viewer })).toEqual(["eu"]);
  });

  test("a file is not covered by its namesake in the same folder, and deleting one is no gain", slow, async () => {
    const before = { "eu.yaml": viewer, "us.yaml": admin };
    expect((await diff(before, { ...before, "eu.yaml": admin })).code).toBe(1);
    expect((await diff(before, { "us.yaml": admin })).code).toBe(0);
  });

  test("a folder is not covered when its binding's role grows", slow, async () => {
    const before = { "r.yaml": role("r", "get"), "eu/p.yaml": bind("p", "r", "ann"), "us/a.yaml": admin };
    expect(await gainsIn(before, { ...before, "r.yaml": role("r", "get", "delete") })).toEqual(["eu"]);
  });

  test("a moved binding, or one that a common folder covers, is no gain", slow, async () => {
    const web = { "web/r.yaml": role("r", "get") };
    expect(await gainsIn({ ...web, "shop/a.yaml": admin }, { ...web, "web/a.yaml": admin })).toEqual([]);
    const before = { ...web, "common/a.yaml": admin };
    expect(await gainsIn(before, { ...before, "web/p.yaml": bind("p", "view", "ann") })).toEqual([]);
  });

  test("what a kustomization takes up is a gain, and a first kustomization is none", slow, async () => {
    const plain = { "app/a.yaml": role("r", "get"), "app/b.yaml": admin };
    const listing = (names) => ({ ...plain, "app/kustomization.yaml": `resources: [${names}]` });
    expect((await diff(listing("a.yaml"), listing("a.yaml, b.yaml"))).code).toBe(1);
    const debug = { "app/b.yaml": "", ...overlay("debug", admin) };
    expect((await diff({ ...listing("a.yaml"), ...debug }, { ...listing("a.yaml, ../debug"), ...debug })).code).toBe(1);
    expect((await diff(plain, listing("a.yaml, b.yaml"))).code).toBe(0);
  });

  test("any folder of one picks it, and a new first folder does not rename it", slow, async () => {
    const before = { "b/prod/a.yaml": viewer, "b/dev/a.yaml": admin };
    const after = { ...before, "a/prod/r.yaml": role("r", "get"), "a/dev/r.yaml": role("r", "list") };
    expect(await gainsIn(before, after)).toEqual([]);
    expect(await json(diff(after, after, "--root", "b/prod", "-o", "json"))).toMatchObject({ root: "a/prod" });
    const answer = await kubevouch(
      folderWith(after),
      "who-can",
      "get",
      "pods",
      "-f",
      ".",
      "--root",
      "b/dev/",
      "-o",
      "json",
    );
    expect(JSON.parse(answer.stdout).root).toBe("a/dev");
  });

  test("a side that has none of their folders stands for each", slow, async () => {
    expect(await gainsIn({ "a.yaml": viewer }, both)).toEqual(["staging"]);
  });

  test("--since gives an overlay its base as it was", slow, async () => {
    const { at, write } = repositoryWith({
      ...overlay("base", admin),
      "prod/kustomization.yaml": "resources: [../base]\n",
    });
    write({ "base/a.yaml": viewer });
    const { code, lost } = await json(kubevouch(at("prod"), "diff", "--since", "main", ".", "-o", "json"));
    expect([code, lost[0].because.bindingOrigin.file]).toEqual([0, "main:base/a.yaml"]);
  });
});

describe("--since", { timeout: 120_000 }, () => {
  const since = (cwd, ...args) => kubevouch(cwd, "diff", "--since", "main", ...args);

  test("names each side's files, and leaves nothing behind", async () => {
    const { top, write } = repositoryWith({ "d/a.yaml": bind("a", "view", "ann"), "d/b.yaml": bind("b", "x", "bob") });
    write({ "d/a.yaml": bind("a", "view", "eve"), "d/b.yaml": "" });
    const env = { ...process.env, TMPDIR: folderWith() };
    const { code, stdout, stderr } = await run([...productCommand(), "diff", "--since", "main", "d"], {
      cwd: top,
      env,
    });
    expect(stdout).toMatch(/loses .* \(main:d\/a.yaml:1\).*gains .* \(d\/a.yaml:1\).* main:d\/b.yaml:1: /s);
    expect(stdout + stderr).not.toContain(env.TMPDIR);
    expect([code, readdirSync(env.TMPDIR).filter((name) => name.startsWith("kubevouch-"))]).toEqual([1, []]);
  });

  test("takes a path that is new, deleted or emptied, and none that never was", async () => {
    const { top, at, write } = repositoryWith({ "gone/a.yaml": viewer, "emptied/a.yaml": viewer, "docs/a.md": "" });
    rmSync(at("gone"), { recursive: true });
    write({ "added/a.yaml": viewer, "emptied/a.yaml": "" });
    expect((await since(top, "added")).code).toBe(1);
    for (const path of ["gone", "emptied"])
      expect(await since(top, path)).toMatchObject({ code: 0, stdout: expect.stringContaining("lost by 1 subject") });
    expectOneLine(await since(top, "typo"), /no such file or folder, now or at main/);
    expect((await since(top, "docs")).code).toBe(2);
  });

  test("refuses what cannot be meant", async () => {
    const { top } = repositoryWith({ "d/a.yaml": viewer });
    expectOneLine(await since(top, "d", "d"), /takes one file or folder/);
    expectOneLine(await since(top, "d", "-f", "."), /overlaps d/);
    expectOneLine(await kubevouch(top, "diff", "d"), /give OLD and NEW/);
  });

  test("leaves the same files out of both sides", async () => {
    const { top, write } = repositoryWith({
      "d/a.yaml": viewer,
      "d/test/a.yaml": bind("test", "cluster-admin", "ann"),
    });
    write({ "d/a.yaml": admin });
    expect((await since(top, "d", "--exclude", "d/test")).code).toBe(1);
  });

  test("exits 2 when a submodule that is not checked out has moved", async () => {
    const { top, git } = repositoryWith({ "d/a.yaml": viewer });
    const point = (digit) => git("update-index", "--add", "--cacheinfo", `160000,${digit.repeat(40)},d/vendor`);
    point("1");
    git("commit", "--message", "a submodule");
    expect((await since(top, "d")).code).toBe(0);
    point("2");
    expect(await since(top, "d")).toMatchObject({ code: 2, stdout: expect.stringContaining("submodule d/vendor") });
  });
});

describeWith(["helm"], "a chart", ({ helm }) => {
  const chart = {
    "chart/Chart.yaml": "apiVersion: v2\nname: tool\nversion: 1.0.0\n",
    "chart/values.yaml": "role: view\n",
    "chart/templates/a.yaml": bind("team", "{{ .Values.role }}", "ann"),
  };
  const env = { ...process.env, PATH: [dirname(helm), process.env.PATH].join(delimiter) };
  const since = (cwd, ...args) => run([...productCommand(), "diff", "--since", "main", ...args], { cwd, env });

  test("takes a values file from each side's own revision, and --set on both", { timeout: 120_000 }, async () => {
    const { top, write } = repositoryWith({ ...chart, "prod.yaml": "role: view\n" });
    write({ "prod.yaml": "role: edit\n", "added.yaml": "role: edit\n" });
    expect((await since(top, "chart", "--values", "prod.yaml")).code).toBe(1);
    expect((await since(top, "chart", "--values", "added.yaml")).code).toBe(1);
    expect((await since(top, "chart", "--values", "prod.yaml", "--set", "role=admin")).code).toBe(0);
  });

  test("may be new, though the flags for it are idle on the old side", { timeout: 120_000 }, async () => {
    const { top, write } = repositoryWith({ "a.yaml": role("r", "get") });
    expectOneLine(await since(top, ".", "--set", "role=admin"), /--set/);
    write(chart);
    expect((await since(top, ".", "--set", "role=admin")).code).toBe(1);
  });
});
