import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { binding, role, serviceAccount } from "../../parity/lib/objects.mjs";
import { folderWith } from "../../support/folder.ts";
import { ALICE, grant, KEEPER, rule } from "../../support/reach.ts";

const ACCOUNTS = Array.from({ length: 9 }, (_, i) => serviceAccount("shop", `app-${i}`));
const TOKENS = grant(ALICE, "shop", rule("create", "serviceaccounts/token"));

function run(items, ...args) {
  const file = `${folderWith({ "all.json": JSON.stringify({ apiVersion: "v1", kind: "List", items }) })}/all.json`;
  return spawnSync(process.execPath, ["dist/cli/main.js", "reach", "-f", file, ...args], { encoding: "utf8" });
}

test("the way to cluster-admin comes first, with its evidence, and the exit code is 1", () => {
  const { status, stdout } = run([...TOKENS, binding(null, "boss", role(null, "cluster-admin"), [KEEPER])], "alice");
  expect(stdout).toMatch(
    /^User alice becomes cluster-admin in 1 step\n\n1\. ask for a token → ServiceAccount shop\/keeper/,
  );
  expect([status, stdout.includes("RoleBinding shop/of-alice binds User alice")]).toEqual([1, true]);
});

test("a fan is grouped, unless all is asked for", () => {
  const objects = [...TOKENS, ...ACCOUNTS];
  expect(run(objects, "user/alice")).toMatchObject({ status: 0, stdout: expect.stringContaining("and 5 more") });
  expect(run(objects, "user/alice", "--all").stdout).toContain("shop/app-8");
  expect(JSON.parse(run(objects, "user/alice", "-o", "json").stdout).steps).toHaveLength(10);
});

test("a misspelt subject does not pass silently", () => {
  expect(run(TOKENS, "alise").stderr).toContain("nothing in the sources names User alise");
  expect(run(TOKENS, "sa/web").status).toBe(2);
});
