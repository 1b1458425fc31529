import type { VNode } from "preact";
import { formatCount } from "../../src/base/phrases.ts";
import { useQuery } from "../routes.ts";
import { Table, type TableProps } from "./table.tsx";

interface ListingProps<T> extends TableProps<T> {
  readonly title: string;
  readonly empty: string;
  readonly note?: string;
}

const FIRST_ROWS = 30;
const FURTHER_ROWS = 200;

/** A titled table that stays quick, since it shows further rows only when asked. The URL keeps how many. */
export function Listing<T>({ title, columns, rows, cells, empty, note }: ListingProps<T>): VNode {
  const [query, change] = useQuery();
  const key = title.toLowerCase().replaceAll(" ", "-");
  const shown = Math.max(FIRST_ROWS, Number(query[key]) || 0);
  const hidden = rows.length - shown;
  return (
    <section class="card listing" aria-label={title}>
      <h2>
        {title} <span class="badge">{formatCount(rows.length)}</span>
      </h2>
      {rows.length === 0 ? <p class="muted">{empty}</p> : note && <p class="muted">{note}</p>}
      {rows.length > 0 && <Table columns={columns} rows={rows.slice(0, shown)} cells={cells} />}
      {hidden > 0 && (
        <button type="button" class="button" onClick={() => change({ [key]: `${shown + FURTHER_ROWS}` })}>
          {hidden > FURTHER_ROWS
            ? `Show ${FURTHER_ROWS} of the other ${formatCount(hidden)}`
            : `Show the other ${hidden}`}
        </button>
      )}
    </section>
  );
}
