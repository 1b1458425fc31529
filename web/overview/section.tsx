// The frame that all the overview's lists share.
import type { ComponentChildren, VNode } from "preact";
import { formatCount } from "../../src/base/phrases.ts";
import { Table, type TableProps } from "../parts/table.tsx";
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

export function BoundedTable<T>({ id, rows, columns, cells }: TableProps<T> & { id: string }): VNode {
  return (
    <Bounded id={id} rows={rows}>
      {(shown) => <Table rows={shown} columns={columns} cells={cells} />}
    </Bounded>
  );
}

interface BoundedProps<T> {
  /** The list's key in the URL, which keeps it expanded when the user comes back from a row. */
  readonly id: string;
  readonly rows: readonly T[];
  readonly children: (shown: readonly T[]) => ComponentChildren;
}

/** The first rows of a list, and a button for the rest. */
export function Bounded<T>({ id, rows, children }: BoundedProps<T>): VNode {
  const [query, change] = useQuery();
  const all = query[id] === "all";
  return (
    <>
      {children(all ? rows : rows.slice(0, FIRST_ROWS))}
      {rows.length > FIRST_ROWS && (
        <button
          type="button"
          class="button"
          aria-expanded={all}
          onClick={() => change({ [id]: all ? undefined : "all" })}
        >
          {all ? `Show the first ${FIRST_ROWS}` : `Show all ${formatCount(rows.length)}`}
        </button>
      )}
    </>
  );
}
