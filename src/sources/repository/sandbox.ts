// Runs kustomize and Helm on a private copy of their inputs, with none of the user's settings or credentials.
import { execFile } from "node:child_process";
import { accessSync, constants, mkdirSync, mkdtempSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, isAbsolute, join, sep } from "node:path";
import { UsageError } from "../../base/usage-error.ts";
import type { RenderOptions } from "./renderer.ts";

const TIME_LIMIT = 60_000;
const MAX_OUTPUT_MEBIBYTES = 128;
const MAX_CAUSE_LENGTH = 500;
/** No connection to port 0 can be made. */
const NOWHERE = "http://127.0.0.1:0";
/** Some builds of kubectl ask the current cluster for its version first, and without a kubeconfig try port 8080. */
const NO_CLUSTER = JSON.stringify({
  apiVersion: "v1",
  kind: "Config",
  "current-context": "none",
  contexts: [{ name: "none", context: { cluster: "none" } }],
  clusters: [{ name: "none", cluster: { server: NOWHERE } }],
});
const NETWORK_SETTING = /^(?:(?:https?|all|no)_proxy|ssl_cert_(?:file|dir))$/i;

/** By path below the copy's top. */
export type StagedFiles = ReadonlyMap<string, string | Buffer>;

export interface Command {
  /** As messages call it, such as "helm template". */
  readonly title: string;
  readonly program: string;
  readonly args: readonly string[];
  /** Rewrites the copy's paths in the tool's complaint. */
  explain(complaint: string): string;
}

/** Relative entries of the PATH are passed over, since they may name a folder of the repository. */
function searchPath(): string[] {
  return (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
}

export function findProgram(name: string): string | undefined {
  const file = process.platform === "win32" ? `${name}.exe` : name;
  return searchPath()
    .map((folder) => join(folder, file))
    .find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Runs the commands in order, and returns what the last one printed. A failure is a UsageError with the cause. */
export async function runInSandbox(
  files: StagedFiles,
  commands: readonly Command[],
  options: RenderOptions,
): Promise<string> {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "kubevouch-render-")));
  try {
    const copy = join(home, "copy");
    for (const [path, content] of files) {
      mkdirSync(dirname(join(copy, path)), { recursive: true });
      writeFileSync(join(copy, path), content, { mode: 0o600 });
    }
    writeFileSync(join(home, "kubeconfig"), NO_CLUSTER, { mode: 0o600 });
    let output = "";
    for (const command of commands) output = await run(command, copy, environment(home, options), options);
    return output;
  } finally {
    await rm(home, { recursive: true, force: true });
  }
}

/** Addresses are refused before a tool runs. The dead proxy and git's empty list of protocols are a second line. */
function environment(home: string, { allowRemote }: RenderOptions): NodeJS.ProcessEnv {
  const network = allowRemote
    ? Object.fromEntries(Object.entries(process.env).filter(([name]) => NETWORK_SETTING.test(name)))
    : { HTTP_PROXY: NOWHERE, HTTPS_PROXY: NOWHERE };
  return {
    ...network,
    ...Object.fromEntries(["HOME", "USERPROFILE", "APPDATA", "TMPDIR", "TEMP"].map((name) => [name, home])),
    PATH: searchPath().join(delimiter),
    KUBECONFIG: join(home, "kubeconfig"),
    GIT_ALLOW_PROTOCOL: allowRemote ? "https:http" : "none",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_TERMINAL_PROMPT: "0",
  };
}

function run(command: Command, cwd: string, env: NodeJS.ProcessEnv, options: RenderOptions): Promise<string> {
  const { timeLimit: timeout = TIME_LIMIT } = options;
  const limits = { timeout, maxBuffer: MAX_OUTPUT_MEBIBYTES * 2 ** 20, killSignal: "SIGKILL" } as const;
  return new Promise((resolve, reject) => {
    const child = execFile(command.program, command.args, { cwd, env, ...limits }, (error, output, complaint) => {
      const fail = (how: string) => reject(new UsageError(`${command.title} ${how}`));
      if (error?.code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") fail(`printed more than ${MAX_OUTPUT_MEBIBYTES} MiB`);
      else if (child.killed) fail(`did not end within ${timeout / 1000} s`);
      else if (!error) resolve(output);
      else
        fail(
          `failed: ${oneLine(command.explain(complaint.replaceAll(cwd + sep, ""))) || (error.signal ?? error.code)}`,
        );
    });
    child.stdin?.end();
  });
}

function oneLine(complaint: string): string {
  const lines = complaint.split("\n").filter((line) => !/^(?:# Warning:|level=(?:INFO|WARN)|Use --debug)/.test(line));
  const text = lines
    .join(" ")
    .replace(/[\s\p{Cc}\p{Cf}]+/gu, " ")
    .trim()
    .replace(/^error: /i, "");
  const half = MAX_CAUSE_LENGTH / 2;
  return text.length > MAX_CAUSE_LENGTH ? `${text.slice(0, half)} … ${text.slice(-half)}` : text;
}
