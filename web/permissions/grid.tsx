// The matrix as one table. It is a single stop for Tab, and the arrow keys move within it.
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Cell, Row } from "../../src/analysis/matrix/matrix.ts";
import { targetKey } from "../../src/analysis/matrix/targets.ts";
import { actionText } from "../../src/analysis/shared/question.ts";
import { grouped } from "../../src/base/collections.ts";
import { formatCount } from "../../src/base/phrases.ts";
import { breakable, visible } from "../parts/links.tsx";
import { extentText, Mark } from "./mark.tsx";
import type { Selection } from "./selection.ts";

interface GridProps {
  readonly verbs: readonly string[];
  readonly rows: readonly Row[];
  readonly selected?: Cell;
  readonly onSelect: (selection?: Selection) => void;
}

const NAMED_NAMESPACES = 3;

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
  // A URL can name a cell far down. This runs after the frame has gone to the top of a new page.
  useEffect(() => void chosenButton()?.scrollIntoView({ block: "nearest", inline: "nearest" }), [selected]);
  const stop =
    [focused, selected].find((cell) => cell && rows.some(({ cells }) => cells.includes(cell))) ?? rows[0]?.cells[0];
  return (
    <table
      class={verbs.length > 10 ? "matrix many-verbs" : "matrix"}
      aria-label="Permissions"
      onKeyDown={(event) => moveFocus(event, verbs.length)}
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
        grouped(rows, ({ namespaces }) => namespaces.join()),
        ([scope, ofScope]) => (
          <tbody key={scope}>
            <ScopeHeading namespaces={(ofScope[0] as Row).namespaces} width={verbs.length + 1} />
            {ofScope.map((row) => (
              <tr key={targetKey(row.target)}>
                <RowHeading row={row} />
                {row.cells.map((cell) => (
                  <td key={cell.action.verb}>
                    <button
                      type="button"
                      tabIndex={cell === stop ? 0 : -1}
                      aria-label={`${actionText(cell.action)}${placeText(row)}: ${extentText(cell)}`}
                      aria-pressed={cell === selected}
                      onFocus={() => setFocused(cell)}
                      onClick={() =>
                        onSelect(cell === selected ? undefined : { row, cell, namespace: row.namespaces[0] ?? "" })
                      }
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

export function chosenButton(): HTMLElement | null {
  return document.querySelector(".matrix [aria-pressed=true]");
}

function placeText({ namespace, namespaces }: Row): string {
  return namespace && ` in ${namespaces.length > 1 ? `${namespaces.length} namespaces` : namespaces[0]}`;
}

function ScopeHeading({ namespaces, width }: { namespaces: readonly string[]; width: number }): VNode {
  const [first] = namespaces;
  return (
    <tr class="matrix-scope">
      <th scope="rowgroup" colSpan={width}>
        {namespaces.length > 1 ? (
          <details>
            <summary>
              The same in {formatCount(namespaces.length)} namespaces{" "}
              <span class="muted">
                {namespaces.slice(0, NAMED_NAMESPACES).join(", ")}
                {namespaces.length > NAMED_NAMESPACES && ", …"}
              </span>
            </summary>
            <p class="muted">{namespaces.join(", ")}</p>
          </details>
        ) : (
          <div>
            {first ? `Namespace ${first}` : "Cluster-wide"}{" "}
            <span class="muted">
              {first ? "where it has more than cluster-wide" : "in every namespace, and what is in none"}
            </span>
          </div>
        )}
      </th>
    </tr>
  );
}

function RowHeading({ row: { target, sensitive, wildcard } }: { row: Row }): VNode {
  const group = target.group === "*" ? "any group" : target.group;
  return (
    <th scope="row">
      <bdi class="mono">{breakable(visible(target.url ?? target.resource))}</bdi>{" "}
      {group && <bdi class="matrix-group">{breakable(visible(group))}</bdi>}{" "}
      {wildcard && <span class={target.group === "*" || target.group === "" ? "badge warn" : "badge"}>wildcard</span>}
      {sensitive && <span class="badge danger">{sensitive}</span>}
    </th>
  );
}

function moveFocus(event: KeyboardEvent, width: number): void {
  const [down, right] = KEYS.get(event.key) ?? [];
  if (down === undefined || right === undefined || event.altKey || event.metaKey) return;
  if (!(event.target instanceof HTMLButtonElement)) return;
  event.preventDefault();
  const buttons = [...(event.currentTarget as HTMLElement).querySelectorAll("button")];
  const index = buttons.indexOf(event.target);
  const within = (value: number, count: number): number => Math.max(0, Math.min(count - 1, value));
  const row = within(Math.floor(index / width) + down, buttons.length / width);
  buttons[row * width + within((index % width) + right, width)]?.focus();
}
