// Writes out a commit exactly as it is stored. `git archive` and `git checkout` would obey the repository's own
// attributes, which can leave files out, rewrite them, and run filters.
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { isAbsolute, join, posix, sep } from "node:path";
import { messageOf, UsageError } from "../../base/usage-error.ts";
import { askGit, runGit, streamGit } from "./git.ts";
import { pathWithin } from "./work-tree.ts";

/** A submodule whose files are not at hand. */
export interface UnreadSubmodule {
  /** Relative to the top of the outermost repository. */
  readonly path: string;
  readonly commit: string;
}

interface Entry {
  readonly mode: string;
  readonly id: string;
  /** One character for each byte, since a name need not be UTF-8. */
  readonly rawPath: string;
}

const [LINK, SUBMODULE, EXECUTABLE] = ["120000", "160000", "100755"];
const MAX_GIBIBYTES = 4;
/** git refuses to check these out, but a commit can be made to hold them. */
const UNSAFE_NAME = sep === "/" ? /^(?:\.{0,2}|\.git)$/i : /^(?:\.git|git~1)?[. ]*$|[\\:]/i;

/** The id of the commit that the revision names, or undefined if the repository has none. */
export async function findCommit(workTree: string, revision: string): Promise<string | undefined> {
  const resolve = (name: string): Promise<string> =>
    askGit(workTree, ["rev-parse", "--verify", "--quiet", "--end-of-options", name]);
  // In two steps, because a revision such as `:/text` would take the suffix as part of itself.
  const id = await resolve(revision);
  return (/^[\da-f]+$/.test(id) && (await resolve(`${id}^{commit}`))) || undefined;
}

/** Fills the folder `copy`, submodules included, and makes it a repository that has the same remotes. */
export async function copyCommit(workTree: string, commit: string, copy: string): Promise<UnreadSubmodule[]> {
  const entries = parseEntries(await runGit(workTree, ["ls-tree", "-r", "-z", "--full-tree", commit]), 2);
  const unsafe = entries.find(({ rawPath }) => !isSafePath(rawPath));
  if (unsafe) throw new UsageError(`it holds the path ${pathOf(unsafe)}, which git would not check out`);
  await writeGitFolder(workTree, commit, copy);
  await writeEntries(workTree, entries, copy);
  return unreadSubmodules(entries, async (path, id) => {
    const checkout = join(workTree, path);
    const isAtHand = existsSync(join(checkout, ".git")) && (await findCommit(checkout, id));
    return isAtHand ? copyCommit(checkout, id, join(copy, path)) : undefined;
  });
}

/** The submodules of the work tree that are not checked out. */
export async function submodulesNotCheckedOut(workTree: string): Promise<UnreadSubmodule[]> {
  return unreadSubmodules(await readIndex(workTree), async (path) =>
    existsSync(join(workTree, path, ".git")) ? submodulesNotCheckedOut(join(workTree, path)) : undefined,
  );
}

export async function isSubmodule(workTree: string, path: string): Promise<boolean> {
  return (await readIndex(workTree, path)).some((entry) => entry.mode === SUBMODULE && pathOf(entry) === path);
}

/** `read` returns a submodule's own unread submodules, or undefined if it cannot read that submodule. */
async function unreadSubmodules(
  entries: readonly Entry[],
  read: (path: string, commit: string) => Promise<UnreadSubmodule[] | undefined>,
): Promise<UnreadSubmodule[]> {
  const unread: UnreadSubmodule[] = [];
  for (const entry of entries.filter(({ mode }) => mode === SUBMODULE)) {
    const within = (await read(pathOf(entry), entry.id)) ?? [{ path: "", commit: entry.id }];
    for (const { path, commit } of within) unread.push({ path: posix.join(pathOf(entry), path), commit });
  }
  return unread;
}

async function readIndex(workTree: string, ...paths: string[]): Promise<Entry[]> {
  return parseEntries(await runGit(workTree, ["ls-files", "--stage", "-z", "--", ...paths]), 1);
}

function parseEntries(listing: Buffer, idColumn: number): Entry[] {
  const records = listing.toString("latin1").split("\0").slice(0, -1);
  return records.map((record) => {
    const tab = record.indexOf("\t");
    const columns = record.slice(0, tab).split(" ");
    return { mode: columns[0] ?? "", id: columns[idColumn] ?? "", rawPath: record.slice(tab + 1) };
  });
}

function isSafePath(path: string): boolean {
  return !path.split("/").some((name) => UNSAFE_NAME.test(name));
}

function pathOf({ rawPath }: Entry): string {
  return Buffer.from(rawPath, "latin1").toString();
}

/** Rendering stays within the folder that has `.git`, and a GitOps source is recognized by the remotes and branch names. */
async function writeGitFolder(workTree: string, commit: string, copy: string): Promise<void> {
  for (const folder of ["objects", "refs"]) mkdirSync(join(copy, ".git", folder), { recursive: true });
  const branch = await askGit(workTree, ["symbolic-ref", "--quiet", "HEAD"]);
  writeFileSync(join(copy, ".git", "HEAD"), `${branch ? `ref: ${branch}` : commit}\n`);
  for (const remote of (await askGit(workTree, ["remote"])).split("\n").filter(isSafePath)) {
    const head = await askGit(workTree, ["symbolic-ref", "--quiet", `refs/remotes/${remote}/HEAD`]).catch(() => "");
    if (!head) continue;
    mkdirSync(join(copy, ".git", "refs", "remotes", remote), { recursive: true });
    writeFileSync(join(copy, ".git", "refs", "remotes", remote, "HEAD"), `ref: ${head}\n`);
  }
  const keys = String.raw`^(remote\..*\.(url|pushurl)|url\..*\.insteadof)$`;
  const settings = await askGit(workTree, ["config", "--local", "--includes", "-z", "--get-regexp", keys]);
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const sections = Array.from(
    settings.matchAll(/(\w+)\.([^\n\0]*)\.(\w+)\n([^\0]*)\0/g),
    ([, section, name = "", key, value = ""]) => `[${section} ${quoted(name)}]\n\t${key} = ${quoted(value)}\n`,
  );
  writeFileSync(join(copy, ".git", "config"), sections.join(""));
}

/** Folders come first and nothing is overwritten, so no entry can be written through another that is a link. */
async function writeEntries(workTree: string, entries: readonly Entry[], copy: string): Promise<void> {
  const placeOf = (rawPath: string): Buffer => Buffer.concat([Buffer.from(copy + sep), Buffer.from(rawPath, "latin1")]);
  const folders = new Set(entries.map(({ mode, rawPath }) => (mode === SUBMODULE ? rawPath : posix.dirname(rawPath))));
  for (const folder of folders) mkdirSync(placeOf(folder), { recursive: true });
  const files = entries.filter(({ mode }) => mode !== SUBMODULE);
  for await (const [entry, bytes] of readBlobs(workTree, files)) {
    try {
      if (entry.mode === LINK) symlinkSync(linkTarget(bytes, workTree, copy), placeOf(entry.rawPath));
      else
        writeFileSync(placeOf(entry.rawPath), bytes, { flag: "wx", mode: entry.mode === EXECUTABLE ? 0o755 : 0o644 });
    } catch (thrown) {
      const { code } = thrown as NodeJS.ErrnoException;
      throw new UsageError(`cannot copy ${pathOf(entry)} into the temporary folder: ${code ?? messageOf(thrown)}`);
    }
  }
}

/** An absolute link into the work tree would show the old side the new files, and so hide their change. */
function linkTarget(target: Buffer, workTree: string, copy: string): Buffer | string {
  const path = isAbsolute(target.toString()) ? pathWithin(workTree, target.toString()) : undefined;
  return path === undefined ? target : join(copy, path);
}

/** `git cat-file --batch` answers each id with the line `ID blob SIZE`, the bytes, and a line feed. */
async function* readBlobs(workTree: string, files: readonly Entry[]): AsyncIterable<[Entry, Buffer]> {
  let [chunks, buffered, needed, next, total] = [[] as Buffer[], 0, 1, 0, 0];
  for await (const chunk of streamGit(workTree, ["cat-file", "--batch"], files.map(({ id }) => `${id}\n`).join(""))) {
    chunks.push(chunk);
    buffered += chunk.length;
    if (buffered < needed) continue;
    let rest = Buffer.concat(chunks);
    for (needed = 1; rest.includes("\n"); needed = 1) {
      const [entry, start] = [files[next] as Entry, rest.indexOf("\n") + 1];
      const [, type, size] = rest.toString("latin1", 0, start - 1).split(" ");
      if (type !== "blob") throw new UsageError(`the clone lacks the content of ${pathOf(entry)}`);
      needed = start + Number(size) + 1;
      if (total + needed > MAX_GIBIBYTES * 2 ** 30) throw new UsageError(`it is larger than ${MAX_GIBIBYTES} GiB`);
      if (rest.length < needed) break;
      yield [entry, rest.subarray(start, needed - 1)];
      [rest, next, total] = [rest.subarray(needed), next + 1, total + needed];
    }
    [chunks, buffered] = [[rest], rest.length];
  }
}
