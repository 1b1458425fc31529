import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseYaml } from "../../src/wire/yaml.ts";
import { ROOT } from "../docs/markdown.ts";
import { binding, role } from "../parity/lib/objects.mjs";
import { folderWith } from "../support/folder.ts";
import { describeWith } from "../support/programs.ts";

const read = (...path) => readFileSync(join(...path), "utf8");
const action = parseYaml(read(ROOT, "action.yml")).value;
const workflow = read(ROOT, "examples/github/access.yml");
const bound = (roleName, name) => JSON.stringify(binding(null, "it", role(null, roleName), [{ kind: "User", name }]));
const RULES = JSON.stringify({
  apiVersion: "kubevouch.io/v1",
  kind: "AccessRules",
  rules: [{ name: "admins", goal: "cluster-admin" }],
});
const workspace = (roleName, name = "eve") =>
  folderWith({ "my deploy/rbac.yaml": bound(roleName, name), "rules.yaml": RULES });

describeWith(["actionlint"], "actionlint", ({ actionlint }) => {
  test.each([
    ["accepts the example workflow", workflow, 0],
    ["knows the action's inputs", workflow.replace("since:", "snice:"), 1],
  ])("%s", (_, text, status) => {
    const cwd = folderWith({ ".github/workflows/access.yml": text, "action.yml": read(ROOT, "action.yml") });
    execFileSync("git", ["init", "-q"], { cwd });
    expect(spawnSync(actionlint, { cwd }).status).toBe(status);
  });
});

describeWith(["bash"], "the action's step", ({ bash }) => {
  /** Runs it as the runner does: with its `env` filled in from the inputs and their defaults. */
  function runStep(cwd, inputs) {
    const [{ run, env }] = action.runs.steps;
    const fill = (text) =>
      text.replace(/^\$\{\{ inputs\.([\w-]+) \}\}$/, (_, name) => inputs[name] ?? action.inputs[name].default ?? "");
    const own = folderWith({ summary: "", output: "" });
    const variables = {
      GITHUB_ACTION_PATH: ROOT,
      GITHUB_STEP_SUMMARY: join(own, "summary"),
      GITHUB_OUTPUT: join(own, "output"),
      KUBECONFIG: join(own, "none"),
    };
    const filled = Object.fromEntries(Object.entries(env).map(([name, text]) => [name, fill(text)]));
    const { status, stdout } = spawnSync(bash, ["-eo", "pipefail", "-c", run], {
      cwd,
      encoding: "utf8",
      env: { ...process.env, ...variables, ...filled },
    });
    return { status, stdout, summary: read(own, "summary"), output: read(own, "output") };
  }

  test("fails for a violation, with a summary and SARIF", () => {
    const cwd = workspace("cluster-admin");
    const result = runStep(cwd, {
      paths: "my deploy\n",
      rules: "rules.yaml",
      "sarif-file": "out.sarif",
      args: "--kube-version=1.33",
    });
    expect(result).toMatchObject({ status: 1, output: "exit-code=1\n", summary: expect.stringMatching(/eve.*1\.33/s) });
    expect(result.stdout).toMatch(/^::stop-commands::([\w-]+)\n.*eve.*\n::\1::\n$/s);
    expect(JSON.parse(read(cwd, "out.sarif")).runs[0].results).toHaveLength(1);
  });

  test("passes without one", () => {
    expect(runStep(workspace("view"), { rules: "rules.yaml" })).toMatchObject({ status: 0, output: "exit-code=0\n" });
  });

  test.each([{ paths: " \n" }, { paths: "$(touch ran)" }, { since: "; touch ran" }])(
    "refuses %j, and runs none of it",
    (inputs) => {
      const cwd = workspace("view");
      expect([runStep(cwd, inputs).status, existsSync(join(cwd, "ran"))]).toEqual([2, false]);
    },
  );
});

test("the pre-commit hook's command fails for a violation alone", () => {
  const [{ entry, args }] = parseYaml(read(ROOT, ".pre-commit-hooks.yaml")).value;
  const [program, ...words] = entry.split(" ");
  const command = [join(ROOT, JSON.parse(read(ROOT, "package.json")).bin[program]), ...words, ...args];
  const status = (cwd) => spawnSync(process.execPath, command, { cwd }).status;
  expect([status(workspace("cluster-admin", "system:anonymous")), status(workspace("view"))]).toEqual([1, 0]);
});
