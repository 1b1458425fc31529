// The files that may be read for a path. They may be a stranger's, so no link and no `../` may lead out of them.
import { createHash } from "node:crypto";
import { type Dirent, existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { messageOf, UsageError } from "../../base/usage-error.ts";
import { MissingToolError } from "./renderer.ts";

export const KUSTOMIZATION_FILES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
export const CHART_FILE = "Chart.yaml";
const MAX_INPUT_MEBIBYTES = 256;

export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** With forward slashes, and "." for the folder itself. */
export function portablePath(folder: string, path: string): string {
  return relative(folder, path).replaceAll(sep, "/") || ".";
}

export function kustomizationIn(folder: string): string | undefined {
  return KUSTOMIZATION_FILES.map((name) => join(folder, name)).find((path) => existsSync(path));
}

export function isChart(folder: string): boolean {
  return existsSync(join(folder, CHART_FILE));
}

export interface WalkOptions {
  readonly recurse?: boolean;
  /** Paths for which this is true are not visited. */
  skip?(path: string): boolean;
  /** Hears of a link that is dead or leaves the repository. It is not followed. */
  onBadLink(path: string, problem: UsageError): void;
}

export class Repository {
  /** The folder that was named, with its links resolved. */
  readonly named: string;
  /** The top of the git work tree, or else the named folder. */
  readonly top: string;
  readonly isWorkTree: boolean;
  readonly #asTyped: string;
  readonly #bases = new Set<string>();

  constructor(folder: string) {
    this.#asTyped = folder;
    this.named = realpathSync.native(folder);
    const workTree = workTreeOf(this.named);
    this.isWorkTree = workTree !== undefined;
    this.top = workTree ?? this.named;
  }

  /** As the user would type it. */
  shown(path: string): string {
    return join(this.#asTyped, relative(this.named, path));
  }

  /** Where the path really is. One that is missing, or is not the repository's, is a UsageError. */
  locate(path: string): string {
    const real = this.#real(path);
    const holder = [this.top, ...this.#bases].find((folder) => isWithin(folder, real));
    // A CI job's token is often in .git/config.
    if (holder && !/(?:^|\/)\.git(?:\/|$)/i.test(portablePath(holder, real))) return real;
    const advice = this.isWorkTree
      ? ""
      : " (without git, that is the named folder and its bases below the working one)";
    throw new UsageError(`${this.shown(path)} leads outside the repository${advice}`);
  }

  /**
   * Without git nothing marks the top, yet an overlay's base lies beside it. So a kustomization or chart below the
   * working folder then counts as part of the repository.
   */
  locateBase(path: string): string {
    const real = this.#real(path);
    const here = realpathSync.native(".");
    const isNear = !this.isWorkTree && isWithin(here, this.named) && isWithin(here, real);
    if (isNear && (kustomizationIn(real) || isChart(real))) this.#bases.add(real);
    return this.locate(path);
  }

  /** The files below a folder, sorted at each level. A link keeps its own path, and is followed once. */
  *walk(folder: string, how: WalkOptions, followed = new Set<string>()): Iterable<string> {
    for (const entry of this.#entries(folder)) {
      const path = join(folder, entry.name);
      if (entry.name === ".git" || how.skip?.(path)) continue;
      const found = entry.isSymbolicLink() ? this.#follow(path, how, followed) : entry;
      if (found?.isFile()) yield path;
      else if (found?.isDirectory() && how.recurse !== false) yield* this.walk(path, how, followed);
    }
  }

  #follow(link: string, how: WalkOptions, followed: Set<string>): Pick<Dirent, "isFile" | "isDirectory"> | undefined {
    try {
      const target = this.locate(link);
      const holder = this.#real(dirname(link));
      const key = `${holder}\0${target}`;
      const isLoop = isWithin(target, holder) && isWithin(this.named, target);
      if (isLoop || followed.has(key)) return undefined;
      const found = statSync(target);
      if (found.isDirectory()) followed.add(key);
      return found;
    } catch (thrown) {
      if (!(thrown instanceof UsageError)) throw thrown;
      how.onBadLink(link, thrown);
      return undefined;
    }
  }

  #entries(folder: string): Dirent[] {
    const entries = this.attempt(folder, () => readdirSync(folder, { withFileTypes: true }));
    return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  #real(path: string): string {
    return this.attempt(path, () => realpathSync.native(path));
  }

  attempt<T>(path: string, read: () => T): T {
    try {
      return read();
    } catch (thrown) {
      const isMissing = (thrown as NodeJS.ErrnoException).code === "ENOENT";
      const why = isMissing ? "there is no such file or folder" : messageOf(thrown);
      throw new UsageError(`cannot read ${this.shown(path)}: ${why}`);
    }
  }
}

function workTreeOf(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : workTreeOf(dirname(folder));
}

/** The files that one build reads. It goes on after a problem, so that the digest covers all that can be read. */
export class Inputs {
  readonly repository: Repository;
  readonly files = new Map<string, Buffer>();
  readonly problems: string[] = [];
  #size = 0;

  constructor(repository: Repository) {
    this.repository = repository;
  }

  read(path: string): Buffer {
    const known = this.files.get(path);
    if (known) return known;
    const { repository } = this;
    const real = repository.locate(path);
    const found = repository.attempt(path, () => statSync(real));
    if (!found.isFile()) throw new UsageError(`${repository.shown(path)} is not a file`);
    this.#size += found.size;
    if (this.#size > MAX_INPUT_MEBIBYTES * 2 ** 20)
      throw new UsageError(`with ${repository.shown(path)}, its files exceed ${MAX_INPUT_MEBIBYTES} MiB`);
    const content = repository.attempt(path, () => readFileSync(real));
    this.files.set(path, content);
    return content;
  }

  /** Notes a UsageError as a problem, in place of throwing it. */
  async noting<T>(work: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (thrown) {
      if (!(thrown instanceof UsageError) || thrown instanceof MissingToolError) throw thrown;
      this.problems.push(thrown.message);
      return undefined;
    }
  }

  digest(): string {
    const hash = createHash("sha256");
    for (const content of this.files.values()) hash.update(`${content.length}:`).update(content);
    return hash.digest("hex");
  }
}
