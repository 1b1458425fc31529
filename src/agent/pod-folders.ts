// The folders NAMESPACE/POD. The agent owns one only if it has the marker file that holds its pod's uid.
import { existsSync, readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { dnsLabel, dnsSubdomain, type NameRule } from "../model/names.ts";
import type { Pod } from "../model/types/pod.ts";
import { removeTemporaryFiles, writePrivateFile } from "../pki/private-file.ts";
import { isFolder, makeFolder, removeVolume } from "./volume-folder.ts";

const MARKER_FILE = ".kubevouch-pod-uid";
export const PRIVATE_FOLDER_MODE = 0o700;

/** Validates a name from the server before it becomes part of a path or a URL. */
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

/** Creates the folder and marks it as this pod's, after removing the files of an earlier pod of the same name. */
export function preparePodFolder(folder: string, uid: string): void {
  makeFolder(dirname(folder), PRIVATE_FOLDER_MODE);
  const owner = readOwnerUid(folder);
  if (owner === uid) return;
  if (owner !== undefined) removePodFolder(folder);
  makeFolder(folder, PRIVATE_FOLDER_MODE);
  removeTemporaryFiles(join(folder, MARKER_FILE));
  if (owner === undefined && readdirSync(folder).length > 0)
    throw new Error(`${folder} holds files that the agent did not make`);
  writePrivateFile(join(folder, MARKER_FILE), uid);
}

/** The marker is removed last, so that an interrupted removal is resumed. A folder with foreign files stays. */
export function removePodFolder(folder: string): void {
  if (readOwnerUid(folder) === undefined) return;
  for (const name of readdirSync(folder)) removeVolume(join(folder, name));
  if (readdirSync(folder).length > 1) return;
  rmSync(join(folder, MARKER_FILE));
  rmdirSync(folder);
}

export function ownedFolders(root: string): string[] {
  const childrenOf = (folder: string): string[] => readdirSync(folder).map((name) => join(folder, name));
  return childrenOf(root)
    .filter(isFolder)
    .flatMap(childrenOf)
    .filter((folder) => readOwnerUid(folder) !== undefined);
}

function readOwnerUid(folder: string): string | undefined {
  const marker = join(folder, MARKER_FILE);
  return isFolder(dirname(folder)) && isFolder(folder) && existsSync(marker) ? readFileSync(marker, "utf8") : undefined;
}
