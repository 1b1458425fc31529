import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { productCommand } from "../parity/lib/servers.mjs";

/** Runs `explore` on the project's example until the calling test ends. */
export async function serveExample(env: NodeJS.ProcessEnv = {}) {
  const [command, ...args] = [...productCommand(), "explore", "-f", "examples/cluster"];
  const child = spawn(command, args, { env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "ignore"] });
  onTestFinished(() => void child.kill());
  const [line] = await once(createInterface({ input: child.stdout }), "line");
  return { child, url: new URL(line) };
}
