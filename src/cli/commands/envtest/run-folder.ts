// How `kubevouch run` and the servers that an envtest suite starts under it talk: through a private folder. The run
// leaves its settings there, and each server appends what it sees to a file of its own, before it answers the request.
// So nothing is lost when a suite kills its server, or never stops it.
import { appendFileSync, openSync, readdirSync, readFileSync, watchFile, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UsageError } from "../../../base/usage-error.ts";
import type { Attributes } from "../../../model/attributes.ts";
import type { InventoryItem } from "../../../sources/inventory/inventory.ts";
import type { Manifest } from "../../../sources/manifests/objects.ts";
import type { RbacWrite } from "../../../testing/activity.ts";
import type { RefusedRequest } from "../../../testing/types.ts";

export const RUN_VARIABLE = "KUBEVOUCH_RUN";
const SETTINGS_FILE = "settings.json";
const RECORDS_ENDING = ".jsonl";

export interface RunSettings {
  readonly username: string;
  readonly learns: boolean;
  /** The admission plug-ins to turn on, beside those that the suite asks for. */
  readonly plugins: readonly string[];
  readonly webhooks: boolean;
  readonly manifests: readonly Manifest[];
}

/** One thing that a suite's server saw. A record has one field. */
export interface SuiteRecord {
  readonly started?: true;
  /** Why the server did not start, or why its answers prove nothing. */
  readonly warning?: string;
  readonly refusal?: RefusedRequest;
  /** These three are the identity's own. */
  readonly action?: Attributes;
  readonly rbacWrite?: RbacWrite;
  readonly reviewed?: Attributes;
  /** A role or a binding that the suite wrote in its set-up. */
  readonly grant?: InventoryItem;
}

export function writeSettings(folder: string, settings: RunSettings): void {
  writeFileSync(join(folder, SETTINGS_FILE), JSON.stringify(settings), { mode: 0o600 });
}

/** A last line without its end is still being written, by a server that the suite left running. */
export function readRecords(folder: string): SuiteRecord[] {
  return readdirSync(folder)
    .filter((name) => name.endsWith(RECORDS_ENDING))
    .flatMap((name) => readFileSync(join(folder, name), "utf8").split("\n").slice(0, -1))
    .map((line) => JSON.parse(line));
}

export interface JoinedRun extends RunSettings {
  record(record: SuiteRecord): void;
}

/** Undefined outside a run. Within one, this process is also stopped when the run ends. */
export function joinRun(): JoinedRun | undefined {
  const folder = process.env[RUN_VARIABLE];
  if (!folder) return undefined;
  const path = join(folder, SETTINGS_FILE);
  try {
    const settings: RunSettings = JSON.parse(readFileSync(path, "utf8"));
    const file = openSync(join(folder, crypto.randomUUID() + RECORDS_ENDING), "ax", 0o600);
    watchFile(path, { persistent: false, interval: 200 }, () => process.kill(process.pid, "SIGTERM"));
    return { ...settings, record: (record) => appendFileSync(file, `${JSON.stringify(record)}\n`) };
  } catch (thrown) {
    throw new UsageError(`${RUN_VARIABLE} names no run that is under way: ${messageOf(thrown)}`);
  }
}
