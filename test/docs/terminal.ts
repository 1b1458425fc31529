// One bash in a copy of the checkout, into which a test types as a reader would.
import { spawn } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { devNull } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { folderWith } from "../support/folder.ts";
import { ROOT } from "./markdown.ts";

const POLLING = { timeout: 40_000, interval: 10 };
const END = /\0(\d+)\0/;

export interface Terminal {
  /** Gives both streams and the exit code. For a command that ends in `&`, waits until its output `isReady`. */
  type(command: string, isReady?: (output: string) => boolean): Promise<{ output: string; code: number }>;
}

function checkoutIn(home: string): string {
  const folder = join(home, "kubevouch");
  for (const name of ["examples", "package.json"]) cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  for (const name of ["dist", "node_modules"]) symlinkSync(join(ROOT, name), join(folder, name));
  return folder;
}

/** Only PATH is inherited, and the home is empty, so no command can find the machine's own cluster or browser. */
function environment(home: string, programs: Record<string, string>): NodeJS.ProcessEnv {
  const bin = join(home, "bin");
  mkdirSync(bin);
  for (const [name, path] of Object.entries(programs)) symlinkSync(path, join(bin, name));
  const PATH = [bin, dirname(process.execPath), process.env.PATH].join(delimiter);
  return { PATH, HOME: home, TMPDIR: home, KUBECONFIG: devNull, NO_COLOR: "1" };
}

function endGroup(leader: number): void {
  try {
    process.kill(-leader, "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

export function openTerminal(programs: Record<string, string>): Terminal {
  const home = folderWith();
  const options = { cwd: checkoutIn(home), env: environment(home, programs), detached: true };
  const bash = spawn("bash", ["--noprofile", "--norc"], options);
  onTestFinished(() => endGroup(bash.pid));
  let screen = "";
  bash.stdout.setEncoding("utf8").on("data", (text) => {
    screen += text;
  });
  // The trap ends the reader's jobs if the test's process dies, which closes the shell's input.
  bash.stdin.write("exec 2>&1; shopt -s expand_aliases; trap 'kill 0' EXIT; set -o pipefail; last=0\n");
  return {
    async type(command, isReady = () => true) {
      screen = "";
      bash.stdin.write(`{ (exit $last); ${command}\n} </dev/null; last=$?; printf '\\0%d\\0' $last\n`);
      const output = (): string => screen.replace(END, "");
      await vi.waitFor(() => {
        if (!END.test(screen) || !isReady(output())) throw new Error(`still waiting for: ${command}\n${output()}`);
      }, POLLING);
      return { output: output(), code: Number(END.exec(screen)[1]) };
    },
  };
}
