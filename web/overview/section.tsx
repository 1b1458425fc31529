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

/** `id` is the list's key in the URL, which keeps it expanded when the user comes back from a row. */
export function BoundedTable<T>({ id, rows, columns, cells }: TableProps<T> & { id: string }): VNode {
  const [query, change] = useQuery();
  const all = query[id] === "all";
  return (
    <>
      <Table rows={all ? rows : rows.slice(0, FIRST_ROWS)} columns={columns} cells={cells} />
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
