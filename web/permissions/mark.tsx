// How a cell looks. Its shape tells the extent, so that colour is never needed.
import type { VNode } from "preact";
import type { Cell } from "../../src/analysis/matrix/matrix.ts";

type Look = Pick<Cell, "extent"> & Partial<Cell>;

const LEGEND: readonly (readonly [Look, string])[] = [
  [{ extent: "all" }, "All objects"],
  [{ extent: "all", starred: true }, "All objects, through a wildcard"],
  [{ extent: "names", names: ["a", "b"] }, "Only so many, by name"],
  [{ extent: "all", inherited: true }, "Held cluster-wide already"],
  [{ extent: "all", sensitive: "credentials" }, "Sensitive, as the row's label says"],
  [{ extent: "none" }, "None"],
];

export function Mark({ extent, names, starred, inherited, sensitive }: Look): VNode {
  const sign = { all: starred ? "✱" : "✓", names: names?.length, none: "·" }[extent];
  return (
    <span
      aria-hidden="true"
      class={["mark", extent, inherited && "inherited", sensitive && "sensitive"].filter(Boolean).join(" ")}
    >
      {inherited ? `(${sign})` : sign}
    </span>
  );
}

export function Legend(): VNode {
  return (
    <ul class="permissions-legend">
      {LEGEND.map(([look, meaning]) => (
        <li key={meaning}>
          <Mark {...look} /> {meaning}
        </li>
      ))}
    </ul>
  );
}

export function extentText({ extent, names = [] }: Cell): string {
  return extent === "names" ? `only ${names.length} by name` : extent;
}
