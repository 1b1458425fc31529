// Helpers that declare a Table's columns and read its cells. Any field may be absent, so each reader has a fallback.

import { valueAt } from "../../../base/json.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { formatLabelSelector } from "../../../model/selector-syntax.ts";
import { since } from "./duration.ts";

export type Cell = (object: KubeObject, now: number) => unknown;

export interface Column {
  readonly name: string;
  readonly type: string;
  readonly format: string;
  readonly description: string;
  /** kubectl shows a column above 0 only with `-o wide`. */
  readonly priority: number;
  readonly cell: Cell;
}

/** By resource id. */
export type Tables = Readonly<Record<string, readonly Column[]>>;

export const NONE = "<none>";
export const UNSET = "<unset>";
export const NAME: Column = { ...column("Name", "metadata.name"), format: "name" };
export const AGE: Column = column("Age", ({ metadata }, now) => since(metadata.creationTimestamp, now));
export const CREATED_AT: Column = { ...column("Created At", "metadata.creationTimestamp"), type: "date" };

/** `cell` may be a dotted path, which shows the text at that path, or `absent` if there is none. */
export function column(name: string, cell: Cell | string, absent = ""): Column {
  const read: Cell = typeof cell === "string" ? (object) => text(object, cell) || absent : cell;
  return { name, type: "string", format: "", description: "", priority: 0, cell: read };
}

export function integer(name: string, cell: Cell): Column {
  return { ...column(name, cell), type: "integer" };
}

export function flag(name: string, path: string, absent = false): Column {
  return { ...column(name, (object) => at(object, path) ?? absent), type: "boolean" };
}

export function wide(...columns: Column[]): Column[] {
  return columns.map((each) => ({ ...each, priority: 1 }));
}

export function numberAt(path: string, absent = 0): Cell {
  return (object) => count(object, path, absent);
}

/** How many members the lists or maps at these paths have together. */
export function sizeAt(...paths: string[]): Cell {
  return (object) => paths.reduce((sum, path) => sum + Object.keys(at(object, path) ?? {}).length, 0);
}

export function at(value: unknown, path: string): unknown {
  return valueAt(value, path.split("."));
}

export function text(value: unknown, path: string): string {
  return String(at(value, path) ?? "");
}

export function count(value: unknown, path: string, absent = 0): number {
  return Number(at(value, path) ?? absent);
}

export function list(value: unknown, path: string): unknown[] {
  const found = at(value, path);
  return Array.isArray(found) ? found : [];
}

/** The text of one field of each item of a list. */
export function texts(value: unknown, path: string, field: string): string[] {
  return list(value, path).map((item) => text(item, field));
}

export function findCondition(object: KubeObject, type: string): unknown {
  return list(object, "status.conditions").find((each) => at(each, "type") === type);
}

export function isConditionTrue(object: KubeObject, type: string): boolean {
  return at(findCondition(object, type), "status") === "True";
}

/** The first three, and how many are left out. */
export function abridge(items: readonly unknown[], total = items.length): string {
  return items.slice(0, 3).join(",") + (total > 3 ? ` + ${total - 3} more...` : "");
}

export function labelsText(labels: unknown): string {
  return selectorCell({ matchLabels: labels });
}

export function selectorCell(selector: unknown): string {
  return formatLabelSelector(selector ?? {}) || NONE;
}
