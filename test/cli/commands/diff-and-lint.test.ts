import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { binding, role, rule, user } from "../../analysis/policy-objects.ts";
import { folderWith } from "../../support/folder.ts";
import { expectOneLine, kubevouch, serve } from "../support.ts";

const yaml = (...objects) => objects.map((object) => stringify(object)).join("---\n");
const reader = (verbs, name = "jane") => yaml(role("a/r", [rule(verbs, "pods")]), binding("a/b", "a/r", user(name)));

describe("diff", { timeout: 30_000 }, () => {
  const files = () => folderWith({ "old.yaml": reader("get"), "new.yaml": reader("get list"), "empty.yaml": "" });

  test("exits 1 on a gain, with its places, and 0 on a loss", async () => {
    const gain = await kubevouch(files(), "diff", "old.yaml", "new.yaml");
    expect(gain.code).toBe(1);
    expect(gain.stdout.split("\n").slice(0, 3)).toEqual([
      "User jane",
      "  gains in a, by RoleBinding a/b (new.yaml:15) → Role a/r",
      "    + list on pods (new.yaml:7)",
    ]);
    const loss = await kubevouch(files(), "diff", "new.yaml", "old.yaml", "-o", "json");
    expect(loss.code).toBe(0);
    expect(JSON.parse(loss.stdout)).toMatchObject({ gained: [], lost: [{ rule: { verbs: ["list"] } }] });
  });

  test("takes an empty OLD, and neither an empty NEW nor a missing path", async () => {
    const folder = files();
    expect(await kubevouch(folder, "diff", "empty.yaml", "new.yaml")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("OLD holds no"),
    });
    expect(await kubevouch(folder, "diff", "old.yaml", "/dev/null")).toMatchObject({ code: 0, stderr: "" });
    expectOneLine(await kubevouch(folder, "diff", "old.yaml", "-"), /give \/dev\/null as NEW/);
    expectOneLine(await kubevouch(folder, "diff", "gone.yaml", "new.yaml"), /give \/dev\/null as OLD/);
    expectOneLine(await kubevouch(folder, "diff", "-", "-"), /only once/);
  });

  test("lays both sides over a base of files or a cluster, and compares snapshots", async () => {
    const folder = folderWith({
      "base.yaml": reader("get"),
      "new.yaml": yaml(role("a/r", [rule("get list", "pods")])),
    });
    const namespace = yaml({ apiVersion: "v1", kind: "Namespace", metadata: { name: "a" } });
    const { kubeconfig } = await serve(["-f", folderWith({ "a.yaml": namespace, "b.yaml": reader("get") })]);
    expect((await kubevouch(folder, "diff", "/dev/null", "new.yaml")).code).toBe(0);
    for (const base of [
      ["-f", "base.yaml"],
      ["--kubeconfig", kubeconfig],
    ]) {
      expect((await kubevouch(folder, "diff", "/dev/null", "new.yaml", ...base)).stdout).toContain("+ list on pods");
    }
    const { stdout } = await kubevouch(folder, "snapshot", "--out", "-", "--kubeconfig", kubeconfig);
    const saved = folderWith({ "s.json": stdout, "new.yaml": reader("get list") });
    expect((await kubevouch(saved, "diff", "s.json", "new.yaml")).stdout).toContain("+ list on pods");
    expectOneLine(await kubevouch(saved, "diff", "s.json", "new.yaml", "-f", "new.yaml"), /a snapshot is a whole/);
  });

  test("keeps names as text in Markdown", async () => {
    const name = "`@all` | [x](https://example.com) <img src=x>\n# h \\";
    const folder = folderWith({ "new.yaml": reader(`get ${name.replaceAll(" ", "")}`, name) });
    const { stdout } = await kubevouch(folder, "diff", "/dev/null", "new.yaml", "-o", "markdown");
    expect(stdout.replace(/`[^`\n]+`/g, "")).not.toMatch(/[`@<[\\]|example|# h/);
    const rows = stdout.split("\n").filter((line) => line.startsWith("|"));
    expect(rows.map((row) => row.split("|").length)).toEqual([6, 6, 6]);
  });
});

describe("lint", { timeout: 30_000 }, () => {
  const files = () => folderWith({ "my roles/r.yaml": yaml(role("r", [rule("get", "pods/*")])) });

  test("warns of every field that a workload loses, though that is no finding", async () => {
    const unknown = Object.fromEntries(Array.from({ length: 25 }, (_, i) => [`typo${i}`, 1]));
    const spec = { containers: [{ name: "c", image: "i" }], ...unknown };
    const folder = folderWith({ "pod.yaml": yaml({ apiVersion: "v1", kind: "Pod", metadata: { name: "p" }, spec }) });
    const { code, stderr } = await kubevouch(folder, "lint", "-f", "pod.yaml");
    expect([code, stderr.match(/pod\.yaml:1: .* has no field spec\.typo/g).length]).toEqual([0, 25]);
  });

  test("exits 1 on a finding, unless its check is ignored", async () => {
    const { code, stdout } = await kubevouch(files(), "lint", "-f", ".");
    expect([code, stdout.split("\n")[0]]).toEqual([
      1,
      "my roles/r.yaml:6: error: ClusterRole r [subresource-wildcard]",
    ]);
    const ignoring = (id) => kubevouch(files(), "lint", "-f", ".", "--ignore", id);
    expect(await ignoring("subresource-wildcard")).toMatchObject({
      code: 0,
      stdout: "No findings (1 ignored).\n\nJudged as Kubernetes 1.34.\n",
    });
    expectOneLine(await ignoring("wildcard"), /The checks are/);
  });

  test("writes SARIF with relative URIs", async () => {
    const { version, runs } = JSON.parse((await kubevouch(files(), "lint", "-f", ".", "-o", "sarif")).stdout);
    const physicalLocation = { artifactLocation: { uri: "my%20roles/r.yaml" }, region: { startLine: 6 } };
    expect(version).toBe("2.1.0");
    expect(runs[0].results).toMatchObject([{ ruleId: "subresource-wildcard", locations: [{ physicalLocation }] }]);
    expect(runs[0].tool.driver.rules.map(({ id }) => id)).toContain("subresource-wildcard");
  });

  test("finds nothing in a new cluster", async () => {
    const { kubeconfig } = await serve();
    expect(await kubevouch(files(), "lint", "--kubeconfig", kubeconfig)).toMatchObject({
      stdout: "No findings.\n\nJudged as Kubernetes 1.34.\n",
    });
  });
});
