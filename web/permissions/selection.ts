// The cell that is open, as the URL has it.
import type { Cell, Row } from "../../src/analysis/matrix/matrix.ts";
import { targetKey } from "../../src/analysis/matrix/targets.ts";
import type { Query } from "../routes.ts";

export interface Selection {
  readonly row: Row;
  readonly cell: Cell;
  /** The one of the row's namespaces whose bindings are shown. */
  readonly namespace: string;
}

export const NO_SELECTION: Query = {
  verb: undefined,
  group: undefined,
  resource: undefined,
  url: undefined,
  namespace: undefined,
};

export function queryOf({ row, cell, namespace }: Selection): Query {
  const { group, resource, url } = row.target;
  return { verb: cell.action.verb, group: group || undefined, resource, url, namespace: namespace || undefined };
}

export function selectionOf(
  rows: readonly Row[],
  { verb, group = "", resource, url, namespace = "" }: Query,
): Selection | undefined {
  if (verb === undefined) return undefined;
  const key = targetKey({ group, resource, url });
  const row = rows.find((each) => each.namespaces.includes(namespace) && targetKey(each.target) === key);
  const cell = row?.cells.find(({ action }) => action.verb === verb);
  return row && cell && { row, cell, namespace };
}
