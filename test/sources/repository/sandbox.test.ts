import { existsSync } from "node:fs";
import { afterEach, expect, it, vi } from "vitest";
import { readRoots } from "../../../src/sources/repository/roots.ts";
import { runInSandbox } from "../../../src/sources/repository/sandbox.ts";
import { binding, chartFile, repositoryWith } from "../../support/repository.ts";

vi.setConfig({ testTimeout: 30_000 });
afterEach(() => void vi.unstubAllEnvs());

const run = (script, options = {}) => {
  const command = { title: "the tool", program: process.execPath, args: ["-e", script], explain: (text) => text };
  return runInSandbox(new Map([["a/b", "text"]]), [command], options);
};

it("hands a tool none of the user's settings, and removes its copy", async () => {
  for (const name of ["GITHUB_TOKEN", "HELM_PLUGINS", "KUBECONFIG", "HTTPS_PROXY", "NO_PROXY"])
    vi.stubEnv(name, "mine");
  const script = "console.log(JSON.stringify(process.env))";
  const env = JSON.parse(await run(script));
  expect(Object.values(env)).not.toContain("mine");
  expect(existsSync(env.HOME)).toBe(false);
  const allowed = Object.entries(JSON.parse(await run(script, { allowRemote: true })));
  expect(allowed.flatMap(([name, value]) => (value === "mine" ? name : [])).sort()).toEqual([
    "HTTPS_PROXY",
    "NO_PROXY",
  ]);
});

it.each([
  ["setInterval(() => {}, 1000)", { timeLimit: 50 }, "did not end within 0.05 s"],
  ["process.stdout.write(Buffer.alloc(2 ** 27 + 1))", {}, "printed more than 128 MiB"],
  ["console.error('Error: a\\n\\x1b[2Jb'); process.exit(1)", {}, "the tool failed: a [2Jb"],
])("ends %s with the cause", (script, options, cause) => expect(run(script, options)).rejects.toThrow(cause));

it.each([
  [{ "app/kustomization.yaml": "resources: [a.yaml]", "app/a.yaml": binding("a") }, "kustomize or kubectl"],
  [{ "app/Chart.yaml": chartFile("c") }, "needs helm"],
])("fails without the tool even for a part of a repository, case %#", async (files, cause) => {
  vi.stubEnv("PATH", "");
  await expect(readRoots([repositoryWith(files)], {})).rejects.toThrow(cause);
});
