// The matrix as one table. It is a single stop for Tab, and the arrow keys move within it.
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Cell, Row } from "../../src/analysis/matrix/matrix.ts";
import { targetKey } from "../../src/analysis/matrix/targets.ts";
import { actionText } from "../../src/analysis/shared/question.ts";
import { grouped } from "../../src/base/collections.ts";
import { visible } from "../parts/links.tsx";
import { extentText, Mark } from "./mark.tsx";
import type { Selection } from "./selection.ts";

interface GridProps {
  readonly verbs: readonly string[];
  readonly rows: readonly Row[];
  readonly selected?: Cell;
  readonly onSelect: (selection?: Selection) => void;
}

/** How far each key moves the focus: rows down, and columns to the right. */
const KEYS = new Map<string, readonly [number, number]>([
  ["ArrowUp", [-1, 0]],
  ["ArrowDown", [1, 0]],
  ["ArrowLeft", [0, -1]],
  ["ArrowRight", [0, 1]],
  ["PageUp", [-10, 0]],
  ["PageDown", [10, 0]],
  ["Home", [0, -Infinity]],
  ["End", [0, Infinity]],
]);

export function Grid({ verbs, rows, selected, onSelect }: GridProps): VNode {
  const [focused, setFocused] = useState<Cell>();
  const table = useRef<HTMLTableElement>(null);
  // A URL can name a cell far down.
  useLayoutEffect(
    () => void table.current?.querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest" }),
    [],
  );
  const stop =
    [focused, selected].find((cell) => cell && rows.some(({ cells }) => cells.includes(cell))) ?? rows[0]?.cells[0];
  const onKeyDown = (event: KeyboardEvent): void =>
    event.key === "Escape" ? onSelect() : moveFocus(event, verbs.length);
  return (
    <table
      ref={table}
      class={verbs.length > 10 ? "matrix many-verbs" : "matrix"}
      aria-label="Permissions"
      onKeyDown={onKeyDown}
    >
      <thead>
        <tr>
          <th scope="col">Resource</th>
          {verbs.map((verb) => (
            <th key={verb} scope="col">
              <span>{verb === "*" ? "* any" : visible(verb).replace(/^delete(?=collection$)/, "delete ")}</span>
            </th>
          ))}
        </tr>
      </thead>
      {Array.from(
        grouped(rows, (row) => row.namespace),
        ([namespace, ofScope]) => (
          <tbody key={namespace}>
            <ScopeHeading namespace={namespace} width={verbs.length + 1} />
            {ofScope.map((row) => (
              <tr key={targetKey(row.target)}>
                <RowHeading row={row} />
                {row.cells.map((cell) => (
                  <td key={cell.action.verb}>
                    <button
                      type="button"
                      tabIndex={cell === stop ? 0 : -1}
                      aria-label={`${actionText(cell.action)}${namespace && ` in ${namespace}`}: ${extentText(cell)}`}
                      aria-pressed={cell === selected}
                      onFocus={() => setFocused(cell)}
                      onClick={() => onSelect(cell === selected ? undefined : { row, cell })}
                    >
                      <Mark {...cell} />
                    </button>
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        ),
      )}
    </table>
  );
}

function ScopeHeading({ namespace, width }: { namespace: string; width: number }): VNode {
  return (
    <tr class="matrix-scope">
      <th scope="rowgroup" colSpan={width}>
        {namespace ? `Namespace ${namespace}` : "Cluster-wide"}{" "}
        <span class="muted">
          {namespace ? "where it has more than cluster-wide" : "in every namespace, and what is in none"}
        </span>
      </th>
    </tr>
  );
}

function RowHeading({ row: { target, sensitive, wildcard } }: { row: Row }): VNode {
  const group = target.group === "*" ? "any group" : target.group;
  return (
    <th scope="row">
      <bdi class="mono">{visible(target.url ?? target.resource)}</bdi>{" "}
      {group && <bdi class="matrix-group">{visible(group)}</bdi>}{" "}
      {wildcard && <span class={target.group === "*" || target.group === "" ? "badge warn" : "badge"}>wildcard</span>}
      {sensitive && <span class="badge danger">{sensitive}</span>}
    </th>
  );
}

function moveFocus(event: KeyboardEvent, width: number): void {
  const [down, right] = KEYS.get(event.key) ?? [];
  if (down === undefined || right === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  const buttons = [...(event.currentTarget as HTMLElement).querySelectorAll("button")];
  const index = buttons.indexOf(event.target as HTMLButtonElement);
  const within = (value: number, count: number): number => Math.max(0, Math.min(count - 1, value));
  const row = within(Math.floor(index / width) + down, buttons.length / width);
  buttons[row * width + within((index % width) + right, width)]?.focus();
}
