// One volume on disk, laid out as a kubelet does it. Each visible name is a link through `..data` into a folder that
// holds one whole version, so a single rename changes every file.
// Upstream: k8s.io/kubernetes/pkg/volume/util/atomic_writer.go.
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join, posix } from "node:path";

export interface VolumeFile {
  readonly data: Buffer;
  readonly mode: number;
}

/** By path within the volume. */
export type Files = ReadonlyMap<string, VolumeFile>;

const DATA = "..data";
const VERSION = /^\.\.version-[0-9a-f]{16}(\.link)?$/;
const FOLDER_MODE = 0o750;
const MAX_PATH_LENGTH = 1024;

/** Normalizes the path. Throws if it could escape the volume or collide with `..data` and the version folders. */
export function confinedPath(path: string): string {
  const normalized = posix.normalize(path).replace(/\/$/, "");
  const escapes = path.startsWith("/") || path.split("/").includes("..") || normalized.startsWith("..");
  if (escapes || normalized === "." || path.includes("\0") || path.length > MAX_PATH_LENGTH)
    throw new Error(`${JSON.stringify(path.slice(0, 100))} is not a path that a volume may hold`);
  return normalized;
}

/** Undefined if the volume was never written. */
export function readVolume(folder: string): Files | undefined {
  const version = currentVersion(folder);
  if (version === undefined || !isFolder(join(folder, version))) return undefined;
  const files = new Map<string, VolumeFile>();
  for (const path of fs.readdirSync(join(folder, version), { recursive: true, encoding: "utf8" })) {
    const file = join(folder, version, path);
    const stats = fs.lstatSync(file);
    if (stats.isFile()) files.set(path, { data: fs.readFileSync(file), mode: stats.mode & 0o777 });
  }
  return files;
}

/** Returns whether anything changed. It also completes a write that a crash cut short. */
export function writeVolume(folder: string, wanted: Files): boolean {
  const files: Files = new Map(
    [...wanted].map(([path, { data, mode }]) => [confinedPath(path), { data, mode: restrictMode(mode) }]),
  );
  const differs = !areSame(readVolume(folder), files);
  if (differs) swapIn(folder, files);
  const names = new Set([...files.keys()].map((path) => path.replace(/\/.*/s, "")));
  removeStaleEntries(folder, new Set([...names, DATA, currentVersion(folder)]));
  for (const name of names) if (!isOwnLink(folder, name)) fs.symlinkSync(`${DATA}/${name}`, join(folder, name));
  return differs;
}

/** Files that the agent did not write are left in place, and so is their folder. */
export function removeVolume(folder: string): void {
  if (!isFolder(folder)) return;
  const removed = removeStaleEntries(folder, new Set());
  if (removed > 0 && fs.readdirSync(folder).length === 0) fs.rmdirSync(folder);
}

/** False for a symbolic link to a folder, so that nothing is ever written or removed through one. */
export function isFolder(path: string): boolean {
  return fs.lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
}

/** The mode holds whatever the umask is. A folder that exists is left as it is. */
export function makeFolder(path: string, mode: number): void {
  if (isFolder(path)) return;
  fs.mkdirSync(path, { mode });
  fs.chmodSync(path, mode);
}

/** The owner can always read, the group never write, and others do nothing. */
function restrictMode(mode: number): number {
  return (mode & 0o750) | 0o400;
}

function areSame(present: Files | undefined, wanted: Files): boolean {
  return (
    present?.size === wanted.size &&
    [...wanted].every(
      ([path, { data, mode }]) => present.get(path)?.mode === mode && present.get(path)?.data.equals(data),
    )
  );
}

function swapIn(folder: string, files: Files): void {
  const name = `..version-${randomBytes(8).toString("hex")}`;
  const version = join(folder, name);
  const isNew = !isFolder(folder);
  makeFolder(folder, FOLDER_MODE);
  try {
    makeFolder(version, FOLDER_MODE);
    for (const [path, file] of files) writeFile(version, path, file);
    fs.symlinkSync(name, `${version}.link`);
    fs.renameSync(`${version}.link`, join(folder, DATA));
  } catch (thrown) {
    for (const draft of [version, `${version}.link`]) fs.rmSync(draft, { recursive: true, force: true });
    if (isNew) fs.rmdirSync(folder);
    throw thrown;
  }
}

function writeFile(version: string, path: string, { data, mode }: VolumeFile): void {
  const parents = path.split("/").slice(0, -1);
  for (let depth = 1; depth <= parents.length; depth++)
    makeFolder(join(version, ...parents.slice(0, depth)), FOLDER_MODE);
  fs.writeFileSync(join(version, path), data, { flag: "wx", mode, flush: true });
  fs.chmodSync(join(version, path), mode);
}

/** Removes the entries that the agent wrote, except those in `keep`, and returns how many. */
function removeStaleEntries(folder: string, keep: ReadonlySet<string | undefined>): number {
  const isOwn = (name: string): boolean =>
    name === DATA ? currentVersion(folder) !== undefined : VERSION.test(name) || isOwnLink(folder, name);
  const stale = fs.readdirSync(folder).filter((name) => !keep.has(name) && isOwn(name));
  for (const name of stale) {
    const path = join(folder, name);
    if (isFolder(path)) fs.rmSync(path, { recursive: true });
    else fs.unlinkSync(path);
  }
  return stale.length;
}

function currentVersion(folder: string): string | undefined {
  const target = isFolder(folder) ? readLinkTarget(join(folder, DATA)) : undefined;
  return target !== undefined && VERSION.test(target) ? target : undefined;
}

function isOwnLink(folder: string, name: string): boolean {
  return readLinkTarget(join(folder, name)) === `${DATA}/${name}`;
}

function readLinkTarget(path: string): string | undefined {
  return fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? fs.readlinkSync(path) : undefined;
}
