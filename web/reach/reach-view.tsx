// What a stolen subject leads to. The URL has the `open` groups and the selected `box`.
import type { VNode } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { condense, REACH_LIMITS } from "../../src/analysis/graph/condense.ts";
import type { Box } from "../../src/analysis/graph/graph.ts";
import { reachGraph } from "../../src/analysis/graph/reach-graph.ts";
import { reach } from "../../src/analysis/reach/reach.ts";
import { type Subject, subjectText } from "../../src/analysis/shared/subjects.ts";
import { useExplorer } from "../context.ts";
import { useQuery } from "../routes.ts";
import { Caveats } from "./caveats.tsx";
import { Panel } from "./panel.tsx";
import { Picture } from "./picture.tsx";
import { Verdict } from "./verdict.tsx";
import "./reach.css";

export function ReachView({ subject }: { subject: Subject }): VNode {
  const { model, apiAudiences } = useExplorer();
  const [{ open, box: selectedId }, change] = useQuery();
  const answer = useMemo(() => reach(model, { subject }, { apiAudiences }), [model, subjectText(subject)]);
  const whole = useMemo(() => reachGraph(model, answer), [answer]);
  const graph = useMemo(() => condense(whole, REACH_LIMITS, new Set(open?.split("."))), [whole, open]);
  const selected = graph.boxes.find(({ id, members }) => id === selectedId && !members);
  const opening = useRef<Box | undefined>(undefined);

  // A group that is opened leaves the picture, so one of its parts takes over the focus.
  useEffect(() => {
    const members = new Set(opening.current?.members);
    opening.current = undefined;
    elementOf(graph.boxes.find((box) => members.has(box.members?.[0] ?? box)))?.focus();
  }, [graph]);
  useEffect(() => elementOf(selected)?.scrollIntoView({ block: "nearest", inline: "nearest" }), [selected]);

  const choose = (box: Box): void => {
    if (box.members) opening.current = box;
    change(
      box.members ? { open: open ? `${open}.${box.id}` : box.id } : { box: box === selected ? undefined : box.id },
    );
  };
  const close = (): void => {
    elementOf(selected)?.focus();
    change({ box: undefined });
  };
  return (
    <>
      <Verdict answer={answer} />
      <section class="card reach" aria-label="Reach" onKeyDown={({ key }) => key === "Escape" && close()}>
        <Picture graph={graph} selected={selected?.id} onChoose={choose}>
          <span class="muted">
            {answer.clusterAdmin && <span class="reach-key">A shortest way to cluster-admin</span>}
            {graph.arrows.some(({ assumed }) => assumed) && "A dashed step rests on an assumption. "}
            Choose a box for its evidence.
          </span>
          {open && (
            <button type="button" class="button" onClick={() => change({ open: undefined })}>
              Close groups
            </button>
          )}
        </Picture>
        {selected && <Panel box={selected} answer={answer} onClose={close} />}
      </section>
      <Caveats answer={answer} />
    </>
  );
}

function elementOf(box: Box | undefined): HTMLElement | null | undefined {
  return box && document.getElementById(`reach-${box.id}`);
}
