import type { ComponentChildren, VNode } from "preact";

export interface TableProps<T> {
  /** The headings, each alone or with the class of its column. */
  readonly columns: readonly (string | readonly [heading: string, style: string])[];
  readonly rows: readonly T[];
  /** One cell for each column. */
  readonly cells: (row: T) => readonly ComponentChildren[];
}

export function Table<T>({ columns, rows, cells }: TableProps<T>): VNode {
  const styled = columns.map((column) => (typeof column === "string" ? [column] : column));
  return (
    <table class="data">
      <thead hidden={columns.length === 1}>
        <tr>
          {styled.map(([heading, style]) => (
            <th key={heading} scope="col" class={style}>
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={row}>
            {cells(row).map((cell, index) => (
              <td key={columns[index]} class={styled[index]?.[1]} data-heading={styled[index]?.[0] || undefined}>
                {cell}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
