// Finding manifest files and reading their text.
import { createReadStream, readFileSync, statSync } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { decodeText } from "../../base/text.ts";
import { messageOf, UsageError } from "../../base/usage-error.ts";

export const STANDARD_INPUT = "(standard input)";

const MAX_FILE_MEBIBYTES = 400;
export const MANIFEST_NAME = /\.(?:ya?ml|json)$/i;

/** Standard input can be read only once. */
export function refuseRepeatedStdin(paths: readonly string[]): void {
  if (paths.filter((path) => path === "-").length > 1) throw new UsageError("give '-' (standard input) only once");
}

export async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(cannotRead(path))).isDirectory();
}

export function findManifestFiles(folder: string, seen = new Set<string>()): AsyncIterable<string> {
  return findFiles(folder, MANIFEST_NAME, seen);
}

/** In sorted order at each level. Links are followed, and what several lead to is visited once. */
export async function* findFiles(folder: string, wanted: RegExp, seen = new Set<string>()): AsyncIterable<string> {
  if (!(await isFirstVisit(folder, seen))) return;
  for (const name of (await readdir(folder).catch(cannotRead(folder))).sort()) {
    const path = join(folder, name);
    const found = await stat(path).catch(wanted.test(name) ? cannotRead(path) : ignoreDeadLink(path));
    if (found?.isDirectory() && name !== ".git") yield* findFiles(path, wanted, seen);
    else if (found?.isFile() && wanted.test(name) && (await isFirstVisit(path, seen))) yield path;
  }
}

async function isFirstVisit(path: string, seen: Set<string>): Promise<boolean> {
  const real = await realpath(path).catch(cannotRead(path));
  return !seen.has(real) && Boolean(seen.add(real));
}

/** UTF-8, or UTF-16 with a byte order mark. The path "-" is standard input. */
export async function readText(path: string): Promise<string> {
  const file = path === "-" ? STANDARD_INPUT : path;
  return decodeFile(await readBytes(path).catch(cannotRead(file)), file);
}

/** For a regular file, which messages call `file`. */
export function readFileBytes(path: string, file: string): Buffer {
  try {
    checkSize(statSync(path).size);
    return readFileSync(path);
  } catch (thrown) {
    return cannotRead(file)(thrown as NodeJS.ErrnoException);
  }
}

export function decodeFile(bytes: Buffer, file: string): string {
  try {
    return decodeText(bytes);
  } catch {
    throw new UsageError(`${file}: this is not text in UTF-8 or UTF-16; save it as UTF-8`);
  }
}

async function readBytes(path: string): Promise<Buffer> {
  if (path === "-") return readBounded(process.stdin);
  const found = await stat(path);
  checkSize(found.size);
  return found.isFile() ? readFileSync(path) : readBounded(createReadStream(path));
}

function checkSize(size: number): void {
  if (size > MAX_FILE_MEBIBYTES * 2 ** 20) throw new Error(`it is larger than ${MAX_FILE_MEBIBYTES} MiB; split it`);
}

async function readBounded(stream: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    checkSize(size);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function cannotRead(path: string): (thrown: NodeJS.ErrnoException) => never {
  return (thrown) => {
    const why = thrown.code === "ENOENT" ? "there is no such file or folder" : messageOf(thrown);
    throw new UsageError(`cannot read ${path}: ${why}`);
  };
}

function ignoreDeadLink(path: string): (thrown: NodeJS.ErrnoException) => undefined {
  return (thrown) => (thrown.code === "ENOENT" ? undefined : cannotRead(path)(thrown));
}
