import type { VNode } from "preact";
import type { Hop } from "../../src/analysis/overview/ways.ts";
import { DEEDS } from "../../src/analysis/reach/text.ts";
import { type Subject, subjectText } from "../../src/analysis/shared/subjects.ts";
import { visible } from "../parts/links.tsx";
import { subjectHref } from "../routes.ts";

export function Way({ hops }: { hops: readonly Hop[] }): VNode {
  return (
    <ol class="overview-way">
      {hops.map((hop) => (
        <li key={hop}>
          {DEEDS[hop.kind]} <span class="muted">→ {visible(hop.gain)}</span>
        </li>
      ))}
    </ol>
  );
}

export function GraphLink({ holder }: { holder: Subject }): VNode {
  return (
    <a href={subjectHref(holder, "reach")} aria-label={`Reach graph of ${subjectText(holder)}`}>
      View graph
    </a>
  );
}
