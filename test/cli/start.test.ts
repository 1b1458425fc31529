import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, statSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { folderWith } from "../support/folder.ts";
import { describeWith } from "../support/programs.ts";
import { expectOneLine, occupy, run } from "./support.ts";

const SCRIPT = fileURLToPath(new URL("../../scripts/start.mjs", import.meta.url));

async function start(cwd, ...flags) {
  const child = spawn(process.execPath, [SCRIPT, ...flags], { cwd, stdio: ["ignore", "pipe", "pipe"] });
  const closed = once(child, "close");
  const stop = async (signal) => {
    child.kill(signal);
    return (await closed)[0];
  };
  onTestFinished(() => stop());
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (text) => {
      output += text;
    });
  }
  await expect.poll(() => output, { timeout: 20_000 }).toContain("Ctrl-C");
  return { output, stop };
}

describeWith(["kubectl"], "the commands that npm start prints", ({ kubectl }) => {
  /** Pastes the indented paragraphs into one shell, and gives what each of the three commands printed. */
  async function expectStory(output) {
    const [setup, ...commands] = output.split("\n\n").filter((paragraph) => paragraph.startsWith("  "));
    expect(setup).toMatch(/^ {2}export KUBECONFIG=/);
    expect(commands).toHaveLength(3);
    const home = folderWith();
    mkdirSync(join(home, "bin"));
    symlinkSync(kubectl, join(home, "bin/kubectl"));
    const env = { HOME: home, PATH: join(home, "bin") + delimiter + process.env.PATH };
    const script = ["exec 2>&1", setup, commands.join("\necho ===\n")].join("\n");
    const [secrets, token, loss] = (await run(["sh", "-c", script], { cwd: home, env })).stdout.split("===\n");
    expect(secrets).toMatch(/^web-secret /m);
    expect(secrets).toMatch(/Forbidden.*"db-secret"/);
    expect(token).toMatch(/Username +system:serviceaccount:default:web/);
    expect(loss).toMatch(/pod "web" deleted.*\n.*Forbidden.*"web-secret".*\n.*Unauthorized/);
  }

  test("tell the story, and tell it again after a second start", async () => {
    const folder = folderWith();
    for (const signal of ["SIGINT", "SIGTERM"]) {
      const { output, stop } = await start(folder, "--secure-port=0", "--data-dir", "it's here");
      await expectStory(output);
      expect(await stop(signal)).toBe(0);
    }
    expect(statSync(join(folder, "it's here/example.kubeconfig")).mode & 0o777).toBe(0o600);
  });

  test("tell it with --in-memory too", async () => {
    await expectStory((await start(folderWith(), "--secure-port=0", "--in-memory")).output);
  });
});

test("takes a free port if the usual one is busy, but not in place of one that was asked for", async () => {
  await occupy(6443);
  expect((await start(folderWith())).output).toMatch(/serving on https:\/\/127\.0\.0\.1:(?!6443\n)\d+\n/);
  const asked = await run([process.execPath, SCRIPT, "--secure-port", String(await occupy(0))], { cwd: folderWith() });
  expectOneLine(asked, /is in use/);
});

test("the server ends when the shell that npm put in between is killed", async () => {
  const args = ["-c", '"$@"; true', "sh", process.execPath, SCRIPT, "--secure-port=0"];
  const env = { ...process.env, npm_lifecycle_event: "start" };
  const shell = spawn("sh", args, { cwd: folderWith(), env, stdio: ["ignore", "pipe", "pipe"] });
  shell.stderr.resume();
  await once(shell.stdout, "data");
  shell.kill();
  // The server holds standard error open for as long as it runs.
  expect(await once(shell, "close")).toEqual([null, "SIGTERM"]);
});
