// A repository as it was at a git revision, in a temporary copy. The work tree, the index and the refs are only read.
import { existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { messageOf, UsageError } from "../../base/usage-error.ts";
import { blindSpot } from "../inventory/blind-spots.ts";
import type { BlindSpot, Inventory } from "../inventory/inventory.ts";
import { copyCommit, findCommit, isSubmodule, submodulesNotCheckedOut, type UnreadSubmodule } from "./commit-copy.ts";
import { askGit } from "./git.ts";
import { findWorkTree, pathWithin, realLocation } from "./work-tree.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/**
 * Copies the whole repository that holds `path`, as it was at the revision, for as long as `use` runs. Whatever `use`
 * throws names files as `REV:path`.
 */
export async function withRevision<T>(name: string, path: string, use: (revision: Revision) => Promise<T>): Promise<T> {
  const workTree = await workTreeOf(path);
  const commit = await resolveRevision(workTree, name);
  return withTemporaryFolder(async (folder) => {
    // The same name, since a release or a root can be named after its folder.
    const copy = join(folder, basename(workTree) || "repository");
    const unread = await copyCommit(workTree, commit, copy).catch(async (thrown) => {
      throw new UsageError(`cannot read ${name}: ${messageOf(thrown)}${await partialCloneAdvice(workTree)}`);
    });
    const revision = new Revision(name, workTree, copy, unread);
    return use(revision).catch((thrown) => {
      if (thrown instanceof Error) thrown.message = revision.relabelText(thrown.message);
      throw thrown;
    });
  });
}

export class Revision {
  /** As the user wrote it. */
  readonly name: string;
  readonly #workTree: string;
  readonly #copy: string;
  readonly #unread: readonly UnreadSubmodule[];
  /** The ways in which a message can spell the copy's folder. The relative one may end in the absolute one. */
  readonly #spellings: readonly string[];

  constructor(name: string, workTree: string, copy: string, unread: readonly UnreadSubmodule[]) {
    this.name = name;
    this.#workTree = workTree;
    this.#copy = copy;
    this.#unread = unread;
    this.#spellings = [relative("", copy), copy].sort((a, b) => b.length - a.length);
  }

  /** Where to read a path of the work tree as it was, or undefined if it was not there. Any other path is its own. */
  locate(path: string): string | undefined {
    const located = this.inCopy(path);
    if (located === undefined) return path;
    if (pathWithin(this.#copy, realLocation(located)) === undefined)
      throw new UsageError(`${located} is a link that leaves the repository, so what it held then is not known`);
    return existsSync(located) ? located : undefined;
  }

  /** How the copy spells a path or a glob of the work tree. Undefined for one that is outside the repository. */
  inCopy(path: string): string | undefined {
    const within = this.#pathInRepository(path);
    return within === undefined ? undefined : join(this.#copy, within);
  }

  /** The inventory with its files named `REV:path`, as `git show` takes them. */
  relabel(inventory: Inventory): Inventory {
    const text = (each: string): string => this.relabelText(each);
    return {
      ...inventory,
      items: inventory.items.map((item) =>
        item.origin.from === "file" ? { ...item, origin: { ...item.origin, file: text(item.origin.file) } } : item,
      ),
      problems: inventory.problems.map((each) => ({ ...each, file: text(each.file), message: text(each.message) })),
      blindSpots: inventory.blindSpots.map((spot) => {
        return { ...spot, file: spot.file && text(spot.file), message: text(spot.message), fix: text(spot.fix) };
      }),
    };
  }

  relabelText(text: string): string {
    const label = (): string => `${this.name}:`;
    return this.#spellings.reduce((done, copy) => done.replaceAll(copy + sep, label).replaceAll(copy, label), text);
  }

  /** The submodules at or below a path of the work tree whose files cannot be read, at the revision and now. */
  async unreadSubmodules(path: string): Promise<{ before: BlindSpot[]; after: BlindSpot[] }> {
    const named = this.#pathInRepository(path) ?? "";
    const spots = (all: readonly UnreadSubmodule[], place: (path: string) => string): BlindSpot[] =>
      all
        .filter((each) => (pathWithin(named, each.path) ?? pathWithin(each.path, named)) !== undefined)
        .map((each) => submoduleBlindSpot(each, place(each.path)));
    const now = await submodulesNotCheckedOut(this.#workTree);
    return {
      before: spots(this.#unread, (each) => `${this.name}:${each}`),
      after: spots(now, (each) => relative("", join(this.#workTree, each)) || "."),
    };
  }

  /** Links inside the repository are left unresolved, since they may have led elsewhere at the revision. */
  #pathInRepository(path: string): string | undefined {
    const top = findWorkTree(resolve(path));
    const spelt = top === undefined ? realLocation(path) : join(realLocation(top), relative(top, resolve(path)));
    return pathWithin(this.#workTree, spelt);
  }
}

function submoduleBlindSpot(submodule: UnreadSubmodule, file: string): BlindSpot {
  const message = `the submodule ${submodule.path} is not checked out at ${submodule.commit.slice(0, 12)}`;
  const fix = "run git submodule update --init --recursive";
  return blindSpot(
    { type: "unreadable", file, object: { kind: "Submodule", name: submodule.path }, message, fix },
    submodule,
  );
}

/** A submodule below the working folder's repository belongs to that repository, whose revisions the user means. */
async function workTreeOf(path: string): Promise<string> {
  const found = findWorkTree(resolve(path)) ?? findWorkTree(realLocation(path));
  if (found === undefined) throw new UsageError(`${path} is in no git repository, so it has no revisions`);
  const here = findWorkTree(realLocation(""));
  let top = realLocation(found);
  while (here !== undefined && pathWithin(here, top)) {
    const outer = findWorkTree(dirname(top)) ?? here;
    if (!(await isSubmodule(outer, pathWithin(outer, top) ?? ""))) break;
    top = outer;
  }
  return top;
}

async function resolveRevision(workTree: string, name: string): Promise<string> {
  const commit = name.startsWith("-") ? undefined : await findCommit(workTree, name);
  if (commit !== undefined) return commit;
  const missing = `the repository ${workTree} has no commit ${JSON.stringify(name)}`;
  if (await findCommit(workTree, `origin/${name}`)) throw new UsageError(`${missing}; did you mean origin/${name}?`);
  if ((await askGit(workTree, ["rev-parse", "--is-shallow-repository"])) !== "true") throw new UsageError(missing);
  throw new UsageError(
    `${missing}, and is a shallow clone; fetch that revision first, or give actions/checkout "fetch-depth: 0"`,
  );
}

async function partialCloneAdvice(workTree: string): Promise<string> {
  const promisors = await askGit(workTree, ["config", "--get-regexp", String.raw`^remote\..*\.promisor$`]);
  return promisors && "; this is a partial clone, and nothing is fetched for it, so clone without --filter";
}

/** The folder is removed however `use` ends, also on a signal. */
async function withTemporaryFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
  const folder = makeTemporaryFolder();
  const remove = (): void => {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    process.off("exit", remove);
    for (const signal of SIGNALS) process.off(signal, onSignal);
  };
  const onSignal = (signal: NodeJS.Signals): void => {
    remove();
    process.kill(process.pid, signal);
  };
  process.on("exit", remove);
  for (const signal of SIGNALS) process.on(signal, onSignal);
  try {
    return await use(folder);
  } finally {
    remove();
  }
}

function makeTemporaryFolder(): string {
  try {
    return realpathSync(mkdtempSync(join(tmpdir(), "kubevouch-revision-")));
  } catch (thrown) {
    throw new UsageError(`cannot make a temporary folder: ${messageOf(thrown)}; set TMPDIR to a writable one`);
  }
}
