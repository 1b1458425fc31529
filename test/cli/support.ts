import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import { productCommand } from "../parity/lib/servers.mjs";
import { folderWith } from "../support/folder.ts";
import { startServer } from "../support/server.ts";

export const EXAMPLE = fileURLToPath(new URL("../../examples/cluster", import.meta.url));

export function run([command, ...args], options) {
  return new Promise((resolve) => {
    const done = (error, stdout, stderr) => resolve({ code: error ? error.code : 0, stdout, stderr });
    execFile(command, args, options, done).stdin.end();
  });
}

export const kubevouch = (cwd, ...args) => run([...productCommand(), ...args], { cwd });

/** A server that is stopped when the test ends. */
export async function serve(flags, options) {
  const server = await startServer(flags, options);
  onTestFinished(() => server.stop());
  return server;
}

/** Keeps what `kubevouch kubeconfig` prints in a file. */
export async function issue(cwd, ...args) {
  const { code, stdout, stderr } = await kubevouch(cwd, "kubeconfig", ...args);
  expect(code, stderr).toBe(0);
  return { path: join(folderWith({ config: stdout }), "config"), stdout, stderr };
}

export function expectOneLine({ code, stdout, stderr }, pattern) {
  expect(stderr).toMatch(pattern);
  expect(stderr).toMatch(/^kubevouch: .+\n$/);
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
}

/** Makes a port of the loopback address busy until the test ends, if it is not already. */
export async function occupy(port) {
  const holder = createServer().listen(port, "127.0.0.1");
  onTestFinished(() => holder.close());
  await once(holder, "listening").catch((error) => expect(error.code).toBe("EADDRINUSE"));
  return holder.address()?.port ?? port;
}
