// The panel beside the matrix, with every grant that allows the selected cell.

import type { VNode } from "preact";
import type { Cell } from "../../src/analysis/matrix/matrix.ts";
import { nodeRestrictionNote } from "../../src/analysis/shared/node-paths.ts";
import { actionText } from "../../src/analysis/shared/question.ts";
import { quotedList } from "../../src/analysis/shared/rule-text.ts";
import type { Subject } from "../../src/analysis/shared/subjects.ts";
import { useExplorer } from "../context.ts";
import { PathEvidence } from "../parts/index.ts";
import { visible } from "../parts/links.tsx";
import { Legend } from "./mark.tsx";
import type { Selection } from "./selection.ts";

export function Detail({ subject, selection }: { subject: Subject; selection?: Selection }): VNode {
  return (
    <aside class="card permissions-detail" aria-label="What gives it" aria-live="polite">
      {selection ? (
        <Reasons subject={subject} cell={selection.cell} />
      ) : (
        <>
          <h2>Choose a cell</h2>
          <p class="muted">
            It opens every binding, role and rule that gives it. The arrow keys move, Enter opens and Escape closes.
          </p>
          <Legend />
        </>
      )}
    </aside>
  );
}

function Reasons({ subject, cell }: { subject: Subject; cell: Cell }): VNode {
  const { model } = useExplorer();
  const { action, paths, sensitive } = cell;
  const note = subject.kind === "Node" && paths.length > 0 && nodeRestrictionNote(model, action);
  return (
    <>
      <h2>{visible(actionText(action))}</h2>
      <p>
        {visible(verdictText(cell))} {sensitive && <span class="badge danger">{sensitive}</span>}
      </p>
      {note && <p class="muted">{note}.</p>}
      {paths.map((path) => (
        <PathEvidence key={path} path={path} />
      ))}
    </>
  );
}

function verdictText({ action, extent, names = [] }: Cell): string {
  const place = action.path === undefined && action.namespace ? `in namespace ${action.namespace}` : "cluster-wide";
  if (extent === "none") return `Nothing allows this ${place}.`;
  return extent === "all" ? `Allowed ${place}.` : `Allowed ${place}, only for ${quotedList(names)}.`;
}
