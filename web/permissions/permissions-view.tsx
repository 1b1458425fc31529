// A subject's permissions tab: the matrix, its filter and its detail panel.
import "./permissions.css";
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { matrix } from "../../src/analysis/matrix/matrix.ts";
import { type Subject, subjectText } from "../../src/analysis/shared/subjects.ts";
import { useExplorer } from "../context.ts";
import { type Query, useQuery } from "../routes.ts";
import { Detail } from "./detail.tsx";
import { Grid } from "./grid.tsx";
import { filtered, NO_SELECTION, queryOf, selectionOf } from "./selection.ts";

const ROWS_AT_A_TIME = 300;
const PEERS = { ServiceAccount: "account", Node: "node", User: "authenticated user", Group: "authenticated user" };

export function PermissionsView({ subject }: { subject: Subject }): VNode {
  const { model } = useExplorer();
  const [query, change] = useQuery();
  const [limit, setLimit] = useState(ROWS_AT_A_TIME);
  // A filter must also find a type that a wildcard covers, or that everybody is granted.
  const isFiltered = Boolean(query.filter?.trim());
  const expanded = isFiltered || query.expand !== undefined;
  const whole = useMemo(() => matrix(model, subject, expanded), [model, subjectText(subject), expanded]);
  const selection = selectionOf(whole, query);
  const showsCommon = isFiltered || query.common !== undefined;
  const namespaces = useMemo(() => new Set(model.namespaces()), [model]);
  const rows = filtered(whole.rows, query.filter ?? "", namespaces).filter(
    (row) => showsCommon || !row.common || row === selection?.row,
  );
  const shown = rows.slice(0, Math.max(limit, selection ? rows.indexOf(selection.row) + 1 : 0));
  const everybody = PEERS[subject.kind];
  const common = whole.rows.filter((row) => row.common).length;
  return (
    <div class="permissions">
      <div class="permissions-tools">
        <input
          type="search"
          aria-label="Filter the rows"
          placeholder="Filter by resource, group or namespace"
          value={query.filter ?? ""}
          onInput={({ currentTarget }) => change({ filter: currentTarget.value || undefined })}
        />
        {whole.rows.some(({ wildcard, target }) => wildcard && !target.url) && (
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
      </div>
      <div class="card permissions-sheet">
        {rows.length > 0 ? (
          <Grid
            verbs={whole.verbs}
            rows={shown}
            selected={selection?.cell}
            onSelect={(next) => change(next ? queryOf(next) : NO_SELECTION)}
          />
        ) : (
          <p class="muted">{emptyText(isFiltered, common, everybody)}</p>
        )}
        {rows.length > shown.length && (
          <button type="button" class="button" onClick={() => setLimit(shown.length + ROWS_AT_A_TIME)}>
            Show more ({rows.length - shown.length} rows are left)
          </button>
        )}
      </div>
      <Detail subject={subject} selection={selection} />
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
  if (isFiltered) return "No row matches the filter. For a namespace that the sources lack, see the cluster-wide rows.";
  return common > 0 ? `Nothing besides what every ${everybody} has.` : "No permissions at all.";
}
