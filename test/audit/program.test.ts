import { execFileSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { productCommand } from "../parity/lib/servers.mjs";
import { folderWith } from "../support/folder.ts";
import { failedStart, startServer } from "../support/server.ts";
import { policyText } from "./support.ts";

const policyFolder = (rules) => folderWith({ policy: policyText(rules) });
const RULES = [{ level: "Metadata" }];

async function listOnce(folder, path) {
  const server = await startServer(["--audit-policy-file=policy", `--audit-log-path=${path}`], { folder });
  onTestFinished(() => server.stop());
  await server
    .admin()
    .with({ "impersonate-user": "alice", "impersonate-group": "system:masters" })
    .get("/api/v1/namespaces/default/configmaps");
  return server.stop();
}

test("least-privilege reads the log", async () => {
  const folder = policyFolder(RULES);
  await listOnce(folder, "logs/audit.log");
  const [command, ...args] = [...productCommand(), "least-privilege", "--audit-log", "logs/audit.log", "--as", "alice"];
  expect(execFileSync(command, args, { cwd: folder, encoding: "utf8", stdio: "pipe" })).toContain("configmaps");
});

test("the path - is standard output", async () => {
  const { stdout } = await listOnce(policyFolder([{ level: "Metadata", verbs: ["list"] }]), "-");
  expect(JSON.parse(stdout.trim().split("\n").at(-1))).toMatchObject({
    stage: "ResponseComplete",
    sourceIPs: ["127.0.0.1"],
  });
});

test.each([
  [[], "--audit-log-path=a.log", "policy: rules: needs"],
  [RULES, "--audit-log-path=policy/a.log", "--audit-log-path: cannot write"],
  [RULES, "--audit-log-format=legacy", "Give json"],
  [RULES, "--audit-webhook-config-file=x", "unknown option"],
])("%j with %s stops the start", async (rules, flag, problem) => {
  const ended = await failedStart(["--audit-policy-file=policy", flag], { folder: policyFolder(rules) });
  expect(ended).toMatchObject({ code: 2, stderr: expect.stringContaining(problem) });
});
