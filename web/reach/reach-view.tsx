// What a stolen subject leads to. The URL has the `open` groups, the selected `box` and the ticked `edits`.
import type { VNode } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { condense, REACH_LIMITS } from "../../src/analysis/graph/condense.ts";
import { findBox } from "../../src/analysis/graph/drawing.ts";
import type { Box } from "../../src/analysis/graph/graph.ts";
import { reachGraph } from "../../src/analysis/graph/reach-graph.ts";
import { searchReach } from "../../src/analysis/reach/reach.ts";
import { type Subject, subjectText } from "../../src/analysis/shared/subjects.ts";
import { clusterIndexOf, useExplorer } from "../context.ts";
import { SidePanel } from "../parts/side-panel.tsx";
import { useQuery } from "../routes.ts";
import { WithTickedEdits } from "../violations/ticked.tsx";
import { Caveats } from "./caveats.tsx";
import { Panel } from "./panel.tsx";
import { Picture } from "./picture.tsx";
import { Verdict } from "./verdict.tsx";
import "./reach.css";

export function ReachView({ subject }: { subject: Subject }): VNode {
  return (
    <WithTickedEdits>
      <Reach subject={subject} />
    </WithTickedEdits>
  );
}

function Reach({ subject }: { subject: Subject }): VNode {
  const explorer = useExplorer();
  const { model } = explorer;
  const [{ open, box: selectedId }, change] = useQuery();
  const answer = useMemo(() => searchReach(clusterIndexOf(explorer), { subject }), [model, subjectText(subject)]);
  const whole = useMemo(() => reachGraph(model, answer), [answer]);
  const selected = useMemo(() => (selectedId ? findBox(whole, selectedId) : undefined), [whole, selectedId]);
  const asOpened = useMemo(() => condense(whole, REACH_LIMITS, new Set(open?.split("."))), [whole, open]);
  // Once the sources have changed, a link's box can lie in a group that the link does not open.
  const hidden = selected && !asOpened.boxes.includes(selected) ? selected : undefined;
  const graph = useMemo(
    () => (hidden ? condense(whole, REACH_LIMITS, new Set(open?.split(".")), hidden) : asOpened),
    [asOpened, hidden],
  );
  const opening = useRef<Box | undefined>(undefined);

  // A group that is opened leaves the picture, so one of its parts takes over the focus.
  useEffect(() => {
    const members = new Set(opening.current?.members);
    opening.current = undefined;
    elementOf(graph.boxes.find((box) => members.has(box.members?.[0] ?? box)))?.focus();
  }, [graph]);
  // For a group of SVG, Firefox shows only the corner.
  useEffect(
    () => elementOf(selected)?.querySelector(".reach-ring")?.scrollIntoView({ block: "nearest", inline: "nearest" }),
    [selected],
  );

  const choose = (box: Box): void => {
    if (box.members) opening.current = box;
    change(
      box.members ? { open: open ? `${open}.${box.id}` : box.id } : { box: box === selected ? undefined : box.id },
    );
  };
  return (
    <>
      <Verdict answer={answer} />
      {selectedId && !selected && (
        <p class="card" role="status">
          The box that this link points to is not in this graph. The sources may have changed since.
        </p>
      )}
      <section class="card reach" aria-label="Reach">
        <Picture graph={graph} selected={selected?.id} onChoose={choose}>
          <span class="muted">
            {answer.clusterAdmin && <span class="reach-key">A shortest way to cluster-admin</span>}
            {graph.arrows.some(({ assumed }) => assumed) && "A dashed step rests on an assumption. "}
            Choose a box for its evidence.
          </span>
          {open && (
            <button type="button" class="button" onClick={() => change({ open: undefined, box: undefined })}>
              Close groups
            </button>
          )}
        </Picture>
        {selected && (
          <SidePanel
            label="Evidence"
            class="reach-panel"
            opener={() => elementOf(selected)}
            onClose={() => change({ box: undefined })}
          >
            <Panel box={selected} answer={answer} />
          </SidePanel>
        )}
      </section>
      <Caveats answer={answer} />
    </>
  );
}

function elementOf(box: Box | undefined): HTMLElement | null | undefined {
  return box && document.getElementById(`reach-${box.id}`);
}
