// The folders NAMESPACE/POD. One is the agent's only if it has the file that says which pod it was made for.
import { existsSync, readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { dnsLabel, dnsSubdomain, type NameRule } from "../model/names.ts";
import type { Pod } from "../model/types/pod.ts";
import { removeDrafts, writePrivateFile } from "../pki/private-file.ts";
import { isFolder, makeFolder, removeVolume } from "./volume-folder.ts";

const MARK = ".kubevouch-pod-uid";
export const PRIVATE = 0o700;

/** For every name from the server that becomes part of a path or a URL. */
export function checkedName(what: string, name: unknown, rule: NameRule): string {
  const problem = typeof name === "string" ? rule(name) : "is missing";
  if (problem) throw new Error(`the name of the ${what} ${problem}`);
  return name as string;
}

export function podFolder(root: string, { metadata }: Pod): string {
  return join(
    root,
    checkedName("namespace", metadata.namespace, dnsLabel),
    checkedName("pod", metadata.name, dnsSubdomain),
  );
}

/** Makes the folder this pod's. The files of an earlier pod of the same name go first. */
export function claimFolder(folder: string, uid: string): void {
  makeFolder(dirname(folder), PRIVATE);
  const owner = ownerOf(folder);
  if (owner === uid) return;
  if (owner !== undefined) removePodFolder(folder);
  makeFolder(folder, PRIVATE);
  removeDrafts(join(folder, MARK));
  if (owner === undefined && readdirSync(folder).length > 0)
    throw new Error(`${folder} holds files that the agent did not make`);
  writePrivateFile(join(folder, MARK), uid);
}

/** The mark goes last, so that a removal that was cut short is taken up again. Others' files keep the folder. */
export function removePodFolder(folder: string): void {
  if (ownerOf(folder) === undefined) return;
  for (const name of readdirSync(folder)) removeVolume(join(folder, name));
  if (readdirSync(folder).length > 1) return;
  rmSync(join(folder, MARK));
  rmdirSync(folder);
}

export function ownedFolders(root: string): string[] {
  const within = (folder: string): string[] => readdirSync(folder).map((name) => join(folder, name));
  return within(root)
    .filter(isFolder)
    .flatMap(within)
    .filter((folder) => ownerOf(folder) !== undefined);
}

function ownerOf(folder: string): string | undefined {
  const mark = join(folder, MARK);
  return isFolder(dirname(folder)) && isFolder(folder) && existsSync(mark) ? readFileSync(mark, "utf8") : undefined;
}
