// The frame that all the overview's lists share.
import type { ComponentChildren, VNode } from "preact";
import { figure } from "../../src/analysis/figures.ts";
import { useQuery } from "../routes.ts";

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

export interface TableProps<T> {
  /** Its key in the URL, which keeps it whole for whoever comes back from a row. */
  readonly id: string;
  readonly items: readonly T[];
  /** The headings, each with the class of its column. */
  readonly columns: readonly (readonly [heading: string, style?: string])[];
  readonly cells: (item: T) => VNode;
}

export function BoundedTable<T>({ id, items, columns, cells }: TableProps<T>): VNode {
  const [query, change] = useQuery();
  const all = query[id] === "all";
  return (
    <>
      <WholeTable items={all ? items : items.slice(0, FIRST_ROWS)} columns={columns} cells={cells} />
      {items.length > FIRST_ROWS && (
        <button
          type="button"
          class="button"
          aria-expanded={all}
          onClick={() => change({ [id]: all ? undefined : "all" })}
        >
          {all ? `Show the first ${FIRST_ROWS}` : `Show all ${figure(items.length)}`}
        </button>
      )}
    </>
  );
}

export function WholeTable<T>({ items, columns, cells }: Omit<TableProps<T>, "id">): VNode {
  return (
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
        {items.map((item) => (
          <tr key={item}>{cells(item)}</tr>
        ))}
      </tbody>
    </table>
  );
}
