// The frame that all the overview's lists share.
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { figure } from "../../src/analysis/figures.ts";

const FIRST_ROWS = 10;

export function Section({
  id,
  title,
  hint,
  children,
}: {
  id: string;
  title: string;
  hint: string;
  children: ComponentChildren;
}): VNode {
  return (
    <section class="card" aria-labelledby={id}>
      <header>
        <h2 id={id} tabIndex={-1}>
          {title}
        </h2>
        <span class="muted">{hint}</span>
      </header>
      {children}
    </section>
  );
}

export interface Listing<T> {
  readonly items: readonly T[];
  /** The headings, each with the class of its column. */
  readonly columns: readonly (readonly [heading: string, style?: string])[];
  readonly cells: (item: T) => VNode;
}

export function BoundedTable<T>({ items, columns, cells }: Listing<T>): VNode {
  const [all, setAll] = useState(false);
  return (
    <>
      <table class="data">
        <thead>
          <tr>
            {columns.map(([heading, style]) => (
              <th key={heading} scope="col" class={style}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {(all ? items : items.slice(0, FIRST_ROWS)).map((item) => (
            <tr key={item}>{cells(item)}</tr>
          ))}
        </tbody>
      </table>
      {items.length > FIRST_ROWS && (
        <button type="button" class="button" aria-expanded={all} onClick={() => setAll(!all)}>
          {all ? `Show the first ${FIRST_ROWS}` : `Show all ${figure(items.length)}`}
        </button>
      )}
    </>
  );
}
