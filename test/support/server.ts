// Runs the built `kubevouch serve` as a child process, as a user would.
import { spawn } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "yaml";
import { adopt, isRunning } from "../parity/lib/children.mjs";
import { Client } from "../parity/lib/client.mjs";
import { productCommand } from "../parity/lib/servers.mjs";

const TIMEOUT_MS = 20_000;

export interface Ended {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
  readonly stdout: string;
  readonly stderr: string;
}

export interface ServerOptions {
  /** The working folder, which the caller then removes. Giving the same one again restarts on the same data. */
  readonly folder?: string;
  readonly env?: NodeJS.ProcessEnv;
}

export interface TestServer {
  readonly url: string;
  readonly folder: string;
  readonly dataDir: string;
  /** The path of admin.kubeconfig, which the server does not write under every set of flags. */
  readonly kubeconfig: string;
  /** A client with that kubeconfig's certificate. */
  admin(): Client;
  /** Signals the server, waits for its end, and removes the temporary folder. Calling it again does no harm. */
  stop(signal?: NodeJS.Signals): Promise<Ended>;
}

/** Starts the server on a free port and waits for /readyz. Rejects with the server's output if it ends first. */
export async function startServer(flags: readonly string[] = [], options: ServerOptions = {}): Promise<TestServer> {
  const { child, output, folder, stop } = launch(flags, options);
  const dataDir = resolve(folder, flagValue(flags, "--data-dir") ?? ".kubevouch");
  const kubeconfig = join(dataDir, "admin.kubeconfig");
  for (const deadline = Date.now() + TIMEOUT_MS; isRunning(child) && Date.now() < deadline; await sleep(10)) {
    const url = /https:\/\/127\.0\.0\.1:\d+(?=\D)/.exec(output.stdout)?.[0];
    if (url && (await isReady(url, kubeconfig))) {
      return { url, folder, dataDir, kubeconfig, admin: () => clientOf(url, kubeconfig), stop };
    }
  }
  const { code, signal, stdout, stderr } = await stop("SIGKILL");
  throw new Error(`kubevouch serve never became ready (ended by ${code ?? signal}):\n${stdout}${stderr}`);
}

/** For flags that should stop the start: gives how the server ended. One that runs on is killed. */
export function failedStart(flags: readonly string[], options: ServerOptions = {}): Promise<Ended> {
  return launch(flags, options).end();
}

function launch(flags: readonly string[], options: ServerOptions) {
  const folder = options.folder ?? mkdtempSync(join(tmpdir(), "kubevouch-serve-"));
  const port = flagValue(flags, "--secure-port") === undefined ? ["--secure-port=0"] : [];
  const [command, ...args] = [...productCommand(), "serve", ...port, ...flags];
  const env = { ...process.env, ...options.env };
  const child = adopt(spawn(command, args, { cwd: folder, env, stdio: ["ignore", "pipe", "pipe"] }));
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text: string) => {
      output[stream] += text;
    });
  }
  const closed = new Promise((done) => child.on("close", done));
  const end = async (): Promise<Ended> => {
    const overdue = setTimeout(() => child.kill("SIGKILL"), TIMEOUT_MS);
    await closed;
    clearTimeout(overdue);
    if (!options.folder) rmSync(folder, { recursive: true, force: true });
    return { code: child.exitCode, signal: child.signalCode, ...output };
  };
  const stop = (signal: NodeJS.Signals = "SIGTERM"): Promise<Ended> => {
    child.kill(signal);
    return end();
  };
  return { child, output, folder, end, stop };
}

function flagValue(flags: readonly string[], name: string): string | undefined {
  const joined = flags.findLast((flag) => flag.startsWith(`${name}=`));
  return flags.includes(name) ? flags[flags.lastIndexOf(name) + 1] : joined?.slice(name.length + 1);
}

function clientOf(url: string, kubeconfig: string): Client {
  const { clusters, users } = parse(readFileSync(kubeconfig, "utf8"));
  const fields = { ...clusters[0].cluster, ...users[0].user };
  const pem = (name: string): Buffer => Buffer.from(fields[`${name}-data`], "base64");
  return new Client(url, { ca: pem("certificate-authority"), cert: pem("client-certificate"), key: pem("client-key") });
}

async function isReady(url: string, kubeconfig: string): Promise<boolean> {
  // Without a kubeconfig the CA is unknown. This probe sends no credential, and only to our own child.
  const client = existsSync(kubeconfig) ? clientOf(url, kubeconfig) : new Client(url, { rejectUnauthorized: false });
  const reply = await client.get("/readyz").catch(() => undefined);
  // Some flags refuse the probe itself. The server prints its URL only once it is ready, so that has to do.
  return [200, 401, 403].includes(reply?.code);
}
