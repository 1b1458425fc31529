// Finds the git work tree around a path, without running git.
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

/** The nearest folder at or above the absolute path that has a `.git`. The path need not exist. */
export function findWorkTree(path: string): string | undefined {
  if (existsSync(join(path, ".git"))) return path;
  return dirname(path) === path ? undefined : findWorkTree(dirname(path));
}

/** The absolute path with its links resolved, as far as it exists. */
export function realLocation(path: string): string {
  const absolute = resolve(path);
  if (existsSync(absolute)) return realpathSync(absolute);
  return dirname(absolute) === absolute ? absolute : join(realLocation(dirname(absolute)), basename(absolute));
}

/** The way from the folder down to the path, with `/` between names as git writes it. Undefined if it is outside. */
export function pathWithin(folder: string, path: string): string | undefined {
  const way = relative(folder, path);
  const names = way.split(sep);
  return names[0] === ".." || isAbsolute(way) ? undefined : names.join("/");
}
