// Runs git's read-only commands in a repository that may be a stranger's, whose settings must start no program.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { text } from "node:stream/consumers";
import { messageOf, UsageError } from "../../base/usage-error.ts";

/** git ran, and refused. */
class GitError extends UsageError {
  readonly status: number | null;

  constructor(message: string, status: number | null) {
    super(message);
    this.status = status;
  }
}

const TIMEOUT_MS = 120_000;
const MAX_OUTPUT_BYTES = 256 * 2 ** 20;
/** A hook sets these for its own repository, which need not be the one that is read. */
const LOCATION_VARIABLES =
  /^GIT_(?:DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|NAMESPACE|PREFIX|\w+_PATHSPECS)$/;
const OPTIONS = ["--no-pager", "--no-replace-objects", "--literal-pathspecs", "-c", "core.fsmonitor=false"];
/** A partial clone would fetch what it lacks, through whatever program its settings name. */
const VARIABLES = { GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "", GIT_OPTIONAL_LOCKS: "0" };

/** What the command prints, as it comes. A failure is thrown at the end. */
export async function* streamGit(workTree: string, args: readonly string[], input = ""): AsyncIterable<Buffer> {
  const inherited = Object.entries(process.env).filter(([name]) => !LOCATION_VARIABLES.test(name));
  const env = { ...Object.fromEntries(inherited), ...VARIABLES };
  const child = spawn("git", [...OPTIONS, "-C", workTree, ...args], { env });
  const timer = setTimeout(() => child.kill("SIGKILL"), TIMEOUT_MS);
  const failure = failureOf(child, args[0] ?? "");
  // A git that ends early closes its input, and its status then tells why.
  child.stdin.on("error", () => {}).end(input);
  try {
    yield* child.stdout;
    const error = await failure;
    if (error) throw error;
  } finally {
    clearTimeout(timer);
    child.kill();
  }
}

export async function runGit(workTree: string, args: readonly string[]): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of streamGit(workTree, args)) {
    size += chunk.length;
    if (size > MAX_OUTPUT_BYTES) throw new UsageError(`git ${args[0]} prints too much to be read`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** For a look-up, where git's status 1 means that there is no such thing. The answer is then "". */
export async function askGit(workTree: string, args: readonly string[]): Promise<string> {
  try {
    return (await runGit(workTree, args)).toString().replace(/\n$/, "");
  } catch (thrown) {
    if (thrown instanceof GitError && thrown.status === 1) return "";
    throw thrown;
  }
}

function failureOf(child: ChildProcessWithoutNullStreams, command: string): Promise<UsageError | undefined> {
  const stderr = text(child.stderr).catch(messageOf);
  return new Promise((resolve) => {
    child.on("error", (error: NodeJS.ErrnoException) => {
      resolve(new UsageError(`cannot run git: ${error.code === "ENOENT" ? "it is not on the PATH" : error.message}`));
    });
    child.on("close", async (status) => {
      const cause = child.killed ? `it took more than ${TIMEOUT_MS / 1000} seconds` : await stderr;
      const message = `git ${command} failed: ${cause.trim().replace(/\s+/g, " ")}`;
      resolve(status === 0 ? undefined : new GitError(message, status));
    });
  });
}
