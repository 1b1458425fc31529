// A subject's permissions tab: the matrix, its filter and its detail panel.
import "./permissions.css";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { filterRows } from "../../src/analysis/matrix/filter.ts";
import { matrix } from "../../src/analysis/matrix/matrix.ts";
import { type Subject, subjectText } from "../../src/analysis/shared/subjects.ts";
import { useExplorer } from "../context.ts";
import { type Query, useQuery } from "../routes.ts";
import { Detail, Guide } from "./detail.tsx";
import { Grid } from "./grid.tsx";
import { Pager, ROWS_PER_PAGE } from "./pager.tsx";
import { NO_SELECTION, queryOf, selectionOf } from "./selection.ts";

const PEERS = { ServiceAccount: "account", Node: "node", User: "authenticated user", Group: "authenticated user" };

export function PermissionsView({ subject }: { subject: Subject }): VNode {
  const { model } = useExplorer();
  const [query, change] = useQuery();
  // A filter must also find a type that a wildcard covers, or that everybody is granted.
  const isFiltered = Boolean(query.filter?.trim());
  const expanded = isFiltered || query.expand !== undefined;
  const written = useMemo(() => matrix(model, subject), [model, subjectText(subject)]);
  const hasWildcards = written.rows.some(({ wildcard, target }) => wildcard && !target.url);
  const whole = useMemo(() => (expanded && hasWildcards ? matrix(model, subject, true) : written), [written, expanded]);
  const found = useMemo(() => filterRows(model, whole, query.filter ?? ""), [whole, query.filter]);
  const selection = selectionOf(found.rows, query);
  const showsCommon = isFiltered || query.common !== undefined;
  const rows = found.rows.filter((row) => showsCommon || !row.common || row === selection?.row);
  const inView = selection ? rows.indexOf(selection.row) : Math.min(Number(query.row) || 0, rows.length - 1);
  const page = Math.floor(Math.max(0, inView) / ROWS_PER_PAGE);
  /** The URL has the open cell, or else the page's first row. */
  const turnTo = (next: number): void =>
    change({ ...NO_SELECTION, row: next > 0 ? `${next * ROWS_PER_PAGE}` : undefined });
  const everybody = PEERS[subject.kind];
  const common = whole.rows.filter((row) => row.common).length;
  return (
    <div class="permissions">
      <div class="permissions-tools">
        <input
          type="search"
          aria-label="Filter the rows"
          placeholder="Filter by resource, verb or namespace"
          value={query.filter ?? ""}
          onInput={({ currentTarget }) => change({ filter: currentTarget.value || undefined, row: undefined })}
        />
        {hasWildcards && (
          <Toggle name="expand" label="Expand wildcards" on={expanded} forced={isFiltered} change={change} />
        )}
        {common > 0 && (
          <Toggle
            name="common"
            label={`Show what every ${everybody} has (${common})`}
            on={showsCommon}
            forced={isFiltered}
            change={change}
          />
        )}
        <Pager page={page} total={rows.length} onTurn={turnTo} />
        {found.unknownNamespace && (
          <p role="note">
            The sources have no namespace <bdi class="mono">{found.unknownNamespace}</bdi>. The cluster-wide rows would
            hold in it.
          </p>
        )}
      </div>
      <div key={page} class="card permissions-sheet">
        {rows.length > 0 ? (
          <Grid
            verbs={whole.verbs}
            rows={rows.slice(page * ROWS_PER_PAGE, (page + 1) * ROWS_PER_PAGE)}
            selected={selection?.cell}
            onSelect={(next) => (next ? change({ ...queryOf(next), row: undefined }) : turnTo(page))}
          />
        ) : (
          <p class="muted">{emptyText(isFiltered, common, everybody)}</p>
        )}
      </div>
      {selection ? (
        <Detail subject={subject} matrix={whole} selection={selection} onClose={() => turnTo(page)} />
      ) : (
        <Guide />
      )}
    </div>
  );
}

interface ToggleProps {
  readonly name: string;
  readonly label: string;
  readonly on: boolean;
  readonly forced: boolean;
  readonly change: (changes: Query) => void;
}

function Toggle({ name, label, on, forced, change }: ToggleProps): VNode {
  return (
    <label>
      <input type="checkbox" checked={on} disabled={forced} onChange={() => change({ [name]: on ? undefined : "1" })} />{" "}
      {label}
    </label>
  );
}

function emptyText(isFiltered: boolean, common: number, everybody: string): string {
  if (isFiltered) return "No row matches the filter. Give a namespace whole, or by its start and a star.";
  return common > 0 ? `Nothing besides what every ${everybody} has.` : "No permissions at all.";
}
