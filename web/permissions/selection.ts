// The rows that are shown and the cell that is open, as the URL has them.
import type { Cell, Matrix, Row } from "../../src/analysis/matrix/matrix.ts";
import { targetKey } from "../../src/analysis/matrix/targets.ts";
import type { Query } from "../routes.ts";

export interface Selection {
  readonly row: Row;
  readonly cell: Cell;
}

export const NO_SELECTION: Query = {
  verb: undefined,
  group: undefined,
  resource: undefined,
  url: undefined,
  namespace: undefined,
};

export function queryOf({ row: { namespace, target }, cell }: Selection): Query {
  const { group, resource, url } = target;
  return { verb: cell.action.verb, group: group || undefined, resource, url, namespace: namespace || undefined };
}

export function selectionOf(
  { rows }: Matrix,
  { verb, group = "", resource, url, namespace = "" }: Query,
): Selection | undefined {
  const key = targetKey({ group, resource, url });
  const row = rows.find((each) => each.namespace === namespace && targetKey(each.target) === key);
  const cell = row?.cells.find(({ action }) => action.verb === verb);
  return row && cell && { row, cell };
}

/**
 * Every word of the filter must be in the row's namespace, resource, group or mark. A cluster-wide row applies in every
 * namespace, and a wildcard may cover an unknown type, so neither is hidden for lacking that word.
 */
export function filtered(rows: readonly Row[], filter: string, namespaces: ReadonlySet<string>): Row[] {
  const words = filter.toLowerCase().split(/\s+/);
  return rows.filter(({ namespace, target, sensitive, wildcard }) => {
    const text = [namespace, target.url ?? `${target.resource}.${target.group}`, sensitive && `sensitive ${sensitive}`];
    const has = (word: string): boolean => text.some((part) => part?.toLowerCase().includes(word));
    const mayCover = (word: string): boolean => !target.url && (namespaces.has(word) ? namespace === "" : wildcard);
    return words.every((word) => has(word) || mayCover(word));
  });
}
