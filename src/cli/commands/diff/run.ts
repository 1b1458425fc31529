// Runs `kubevouch diff`: loads the old and the new side over a common base, and prints what changed.
import { existsSync } from "node:fs";
import { devNull } from "node:os";
import { diffAccess } from "../../../analysis/diff/diff.ts";
import { AccessModel } from "../../../analysis/shared/access-model.ts";
import { UsageError } from "../../../base/usage-error.ts";
import type { Inventory } from "../../../sources/inventory/inventory.ts";
import { loadInventory } from "../../../sources/load.ts";
import { refuseRepeatedStdin } from "../../../sources/manifests/files.ts";
import { NoObjectsError } from "../../../sources/manifests/manifests.ts";
import { exitWith, printJson, printLines, printNote } from "../../shared/report.ts";
import { loadSources, printSourceWarnings, type SourceFlags } from "../../shared/source-flags.ts";
import { diffMarkdown } from "./markdown.ts";
import { diffLines } from "./text.ts";

interface DiffFlags extends SourceFlags {
  readonly output: "text" | "json" | "markdown";
}

export async function runDiff(oldPath: string, newPath: string, flags: DiffFlags): Promise<void> {
  validatePaths(oldPath, newPath, flags);
  const base = await loadBase(flags);
  const loadSide = async (path: string): Promise<AccessModel> => {
    const paths = isNullDevice(path) ? [] : [path];
    const loaded = await loadInventory({ paths, base, defaultNamespace: flags.defaultNamespace });
    printSourceWarnings(loaded);
    return new AccessModel(loaded);
  };
  // An empty OLD can only overstate the gains. An empty NEW, as from a render that failed, would hide them all.
  const before = await loadSide(oldPath).catch(ifEmpty(() => noteEmptyOld(loadSide)));
  const after = await loadSide(newPath).catch(ifEmpty(refuseEmptyNew));
  const diff = diffAccess(before, after);
  if (flags.output === "json") printJson(diff);
  else printLines(flags.output === "markdown" ? diffMarkdown(diff) : diffLines(diff));
  exitWith(diff.gained.length === 0);
}

function validatePaths(oldPath: string, newPath: string, { filename = [] }: DiffFlags): void {
  refuseRepeatedStdin([oldPath, newPath, ...filename]);
  if (oldPath !== "-" && !isNullDevice(oldPath) && !existsSync(oldPath))
    throw new UsageError(
      `cannot read ${oldPath}: there is no such file or folder; if all is new, give /dev/null as OLD`,
    );
}

/** Read once, so that a cluster's own changes meanwhile are on neither side. No cluster is read unless it is named. */
async function loadBase(flags: DiffFlags): Promise<Inventory | undefined> {
  const named = flags.filename ?? flags.kubeconfig ?? flags.context;
  if (named !== undefined) return loadSources(flags);
  if (flags.without) throw new UsageError("--without is for a live cluster: add --kubeconfig or --context");
  return undefined;
}

function isNullDevice(path: string): boolean {
  return path === "/dev/null" || path === devNull;
}

function ifEmpty(instead: (thrown: NoObjectsError) => Promise<AccessModel>): (thrown: unknown) => Promise<AccessModel> {
  return (thrown) => (thrown instanceof NoObjectsError ? instead(thrown) : Promise.reject(thrown));
}

function noteEmptyOld(loadSide: (path: string) => Promise<AccessModel>): Promise<AccessModel> {
  printNote("note: OLD holds no Kubernetes object, so all that NEW grants counts as gained");
  return loadSide(devNull);
}

function refuseEmptyNew({ message }: NoObjectsError): never {
  throw new UsageError(`${message}; if all is removed, give /dev/null as NEW`);
}
