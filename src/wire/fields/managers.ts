// The entries of `metadata.managedFields`.
// Upstream: k8s.io/apimachinery/pkg/util/managedfields/internal/managedfields.go.
import type { ManagedFieldsEntry } from "../../model/objects.ts";
import { difference, type FieldSet, isMember, parseFieldSet, union } from "./field-set.ts";

export const MAX_MANAGER_NAME_BYTES = 128;
export const UNPRINTABLE = /[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu;

const MAX_UPDATE_MANAGERS = 10;
const OLDEST_UPDATERS = "ancient-changes";

export interface Manager {
  readonly manager: string;
  readonly operation: "Apply" | "Update";
  readonly apiVersion: string;
  readonly subresource?: string;
  readonly time?: string;
  readonly fields?: FieldSet;
}

/** An applier is the same manager in every version, and an updater is not. */
export function managerId({ manager, operation, apiVersion, subresource }: ManagedFieldsEntry): string {
  return JSON.stringify([manager ?? "", operation, operation === "Apply" ? "" : apiVersion, subresource ?? ""]);
}

/** Undefined if there are none, or if any of them cannot be read. */
export function readManagers(entries: readonly ManagedFieldsEntry[] | undefined): Manager[] | undefined {
  if (!entries?.length) return undefined;
  const managers = new Map<string, Manager>();
  for (const entry of entries) {
    const { manager = "", operation, apiVersion, subresource, time, fieldsType, fieldsV1 } = entry;
    const fields = parseFieldSet(fieldsV1 ?? {});
    if (operation !== "Apply" && operation !== "Update") return undefined;
    if (!fields || !apiVersion || fieldsType !== "FieldsV1" || !isManagerName(manager)) return undefined;
    // The object as a whole has no owner, so at the top `{}` is the empty set.
    const owned = isMember(fields) ? difference(fields, {}) : fields;
    managers.set(managerId(entry), { manager, operation, apiVersion, subresource, time, fields: owned });
  }
  return [...managers.values()];
}

function isManagerName(name: string): boolean {
  return Buffer.byteLength(name) <= MAX_MANAGER_NAME_BYTES && name.search(UNPRINTABLE) < 0;
}

/** A manager without fields is left out. */
export function writeManagers(managers: readonly Manager[]): ManagedFieldsEntry[] | undefined {
  const entries = managers
    .filter(({ fields }) => fields)
    .sort(compareManagers)
    .map(toManagedFieldsEntry);
  return entries.length > 0 ? entries : undefined;
}

function toManagedFieldsEntry({
  manager,
  operation,
  apiVersion,
  time,
  fields,
  subresource,
}: Manager): ManagedFieldsEntry {
  const entry = {
    manager: manager || undefined,
    operation,
    apiVersion,
    time,
    fieldsType: "FieldsV1",
    fieldsV1: fields,
  };
  return subresource ? { ...entry, subresource } : entry;
}

function compareManagers(a: Manager, b: Manager): number {
  for (const key of ["operation", "time", "manager", "apiVersion", "subresource"] as const) {
    const [left, right] = [a[key] ?? "", b[key] ?? ""];
    if (left !== right) return left < right ? -1 : 1;
  }
  return 0;
}

export function withoutFields(managers: readonly Manager[], lost: FieldSet | undefined): Manager[] {
  return managers.map((each) => ({ ...each, fields: difference(each.fields, lost) })).filter(({ fields }) => fields);
}

/** Beyond ten Update managers, the oldest of each API version are merged into one entry. */
export function capUpdateManagers(managers: readonly Manager[]): readonly Manager[] {
  const updaters = managers.filter(({ operation }) => operation === "Update");
  let excess = updaters.length - MAX_UPDATE_MANAGERS;
  if (excess <= 0) return managers;
  const isBucket = ({ manager, subresource }: Manager): boolean => manager === OLDEST_UPDATERS && !subresource;
  const groups = new Map(updaters.filter(isBucket).map((bucket) => [bucket.apiVersion, [bucket]]));
  for (const updater of updaters.filter((each) => !isBucket(each)).sort(compareManagers)) {
    if (excess === 0) break;
    if (groups.get(updater.apiVersion)?.push(updater)) excess--;
    else groups.set(updater.apiVersion, [updater]);
  }
  const joined = [...groups.values()].filter((group) => group.length > 1);
  const gone = new Set(joined.flat());
  return [...managers.filter((each) => !gone.has(each)), ...joined.map(mergeIntoBucket)];
}

function mergeIntoBucket(group: readonly Manager[]): Manager {
  const { apiVersion, time } = group.at(-1) as Manager;
  const fields = union(group.map((each) => each.fields));
  return { manager: OLDEST_UPDATERS, operation: "Update", apiVersion, time, fields };
}
