// The panel beside the matrix, with every grant that allows the selected cell.

import type { VNode } from "preact";
import type { Cell, Matrix } from "../../src/analysis/matrix/matrix.ts";
import { nodeRestrictionNote } from "../../src/analysis/shared/node-paths.ts";
import { actionText } from "../../src/analysis/shared/question.ts";
import { quotedList } from "../../src/analysis/shared/rule-text.ts";
import type { Subject } from "../../src/analysis/shared/subjects.ts";
import { useExplorer } from "../context.ts";
import { PathEvidence } from "../parts/index.ts";
import { visible } from "../parts/links.tsx";
import { SidePanel } from "../parts/side-panel.tsx";
import { useQuery } from "../routes.ts";
import { chosenButton } from "./grid.tsx";
import { Legend } from "./mark.tsx";
import type { Selection } from "./selection.ts";

interface DetailProps {
  readonly subject: Subject;
  readonly matrix: Matrix;
  readonly selection: Selection;
  readonly onClose: () => void;
}

export function Detail({ subject, matrix, selection: { row, cell, namespace }, onClose }: DetailProps): VNode {
  const [, change] = useQuery();
  return (
    <SidePanel label="What gives it" class="card permissions-detail" opener={chosenButton} onClose={onClose}>
      {row.namespaces.length > 1 && (
        <p>
          <label>
            Bindings in{" "}
            <select value={namespace} onChange={({ currentTarget }) => change({ namespace: currentTarget.value })}>
              {row.namespaces.map((each) => (
                <option key={each}>{each}</option>
              ))}
            </select>
          </label>
        </p>
      )}
      <Reasons subject={subject} cell={matrix.cellsIn(row, namespace)[row.cells.indexOf(cell)] as Cell} />
    </SidePanel>
  );
}

/** Holds the panel's place while no cell is open. */
export function Guide(): VNode {
  return (
    <aside class="card permissions-detail" aria-label="Legend">
      <h2>Choose a cell</h2>
      <p class="muted">
        It opens every binding, role and rule that gives it. The arrow keys move, Enter opens and Escape closes.
      </p>
      <Legend />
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
