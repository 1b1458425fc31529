// The repository at hand: its files, and whether a controller's source is this repository at this revision.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, posix, resolve } from "node:path";
import { UsageError } from "../../../base/usage-error.ts";
import { askGit } from "../../git/git.ts";
import { pathWithin, realLocation } from "../../git/work-tree.ts";

const USUAL_DEFAULT_BRANCHES = ["main", "master"];
/** A way out of a file's folder, as kustomizations, charts, Jsonnet and scripts write one. */
const WAY_UP = /(?:\.\.\/)+[\w.@/-]*/g;

export class Checkout {
  readonly top: string;
  /** Each as `repositoryId` gives it. */
  readonly remotes: readonly string[];
  readonly isGit: boolean;
  readonly #branches: readonly string[];
  readonly #fingerprints = new Map<string, string>();

  private constructor(top: string, git?: { remotes: string[]; branches: string[] }) {
    this.top = realLocation(top);
    this.isGit = git !== undefined;
    this.remotes = git?.remotes ?? [];
    this.#branches = git?.branches ?? USUAL_DEFAULT_BRANCHES;
  }

  /** Where git is missing or refuses the repository, it counts as a copy without remotes. */
  static async open(top: string): Promise<Checkout> {
    if (!existsSync(join(top, ".git"))) return new Checkout(top);
    try {
      const settings = await askGit(top, ["config", "--local", "--get-regexp", String.raw`^remote\..*\.url$`]);
      const remotes = Array.from(settings.matchAll(/^remote\.(\S+)\.url (.+)$/gm));
      const branchAt = (ref: string) => askGit(top, ["symbolic-ref", "--quiet", ref]);
      const refs = await Promise.all(["HEAD", ...remotes.map(([, name]) => `refs/remotes/${name}/HEAD`)].map(branchAt));
      const [current = "", ...heads] = refs.map((ref) => ref.replace(/^refs\/(?:heads|remotes\/[^/]+)\//, ""));
      const defaults = heads.some(Boolean) ? heads : USUAL_DEFAULT_BRANCHES;
      const branches = [current, ...defaults].filter(Boolean);
      return new Checkout(top, { remotes: remotes.map(([, , url = ""]) => repositoryId(url)), branches });
    } catch (thrown) {
      if (thrown instanceof UsageError) return new Checkout(top);
      throw thrown;
    }
  }

  /** Whether the files at hand are on this branch, or are a change that is headed for it. */
  standsFor(branch: string): boolean {
    return branch === "HEAD" || this.#branches.includes(branch);
  }

  /** The real path of what exists within the repository, or else undefined. */
  find(path: string, from = this.top): string | undefined {
    const joined = path.includes("\0") ? undefined : join(from, path);
    const real = joined && existsSync(joined) ? realpathSync(joined) : undefined;
    return real && pathWithin(this.top, real) !== undefined ? real : undefined;
  }

  findFolder(path: string, from = this.top): string | undefined {
    const found = this.find(path, from);
    return found && statSync(found).isDirectory() ? found : undefined;
  }

  findFile(path: string, from = this.top): string | undefined {
    const found = this.find(path, from);
    return found && statSync(found).isFile() ? found : undefined;
  }

  /** A file or folder as a source names it, or undefined for one outside the repository. */
  nameOf(path: string): string | undefined {
    return pathWithin(this.top, realLocation(path));
  }

  /** The files and folders below a folder, relative to it and sorted. Links are listed, and not entered. */
  list(folder: string, recurse = true): { path: string; isFolder: boolean }[] {
    return readdirSync(folder, { withFileTypes: true })
      .filter(({ name }) => name !== ".git")
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap((entry) => {
        const isFolder = entry.isDirectory();
        const below = isFolder && recurse ? this.list(join(folder, entry.name)) : [];
        return [
          { path: entry.name, isFolder },
          ...below.map((found) => ({ ...found, path: `${entry.name}/${found.path}` })),
        ];
      });
  }

  /** Changes with any file at or below the path, and with whatever those files reach by a link or by `../`. */
  fingerprint(path: string): string {
    const known = this.#fingerprints.get(path);
    if (known) return known;
    const hash = createHash("sha256");
    const reached = new Set([path]);
    for (const place of reached) {
      const isFolder = statSync(place).isDirectory();
      const names = isFolder ? this.list(place, false).map((entry) => entry.path) : [];
      const bytes = statSync(place).isFile() ? readFileSync(place) : Buffer.alloc(0);
      hash.update(JSON.stringify([names, bytes.length])).update(bytes);
      // A link in a document leads nowhere that a tool would read.
      const ways = /\.md$/i.test(place) ? [] : (bytes.toString("latin1").match(WAY_UP) ?? []);
      for (const way of [...names, ...ways]) {
        const found = this.find(way, isFolder ? place : dirname(place));
        if (found) reached.add(found);
      }
    }
    this.#fingerprints.set(path, hash.digest("hex"));
    return this.fingerprint(path);
  }

  hasKustomization(folder: string): boolean {
    return this.kustomizationIn(folder) !== undefined;
  }

  kustomizationIn(folder: string): string | undefined {
    const names = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
    return names.map((name) => this.findFile(name, resolve(folder))).find(Boolean);
  }
}

/** The host and the path, which are the same for a repository's HTTPS, SSH and scp-like addresses. It has no password. */
export function repositoryId(url: string): string {
  const [, host = "", path = ""] =
    /^[\w+]+:\/\/(?:[^/]*@)?([^/:]*)(?::\d*)?(.*)$/.exec(url.trim()) ??
    /^(?:[^/]*@)?([^/:]*):?(.*)$/.exec(url.trim()) ??
    [];
  const id = posix.join(host, path.replace(/[?#].*/, "")).toLowerCase();
  return id
    .replace(/(?:\.git)?\/*$/, "")
    .replace(/^ssh\.(github\.com|dev\.azure\.com)\/(?:v3\/)?/, "$1/")
    .replace("/_git/", "/");
}
