import type { VNode } from "preact";
import type { Hop } from "../../src/analysis/overview/ways.ts";
import { DEEDS } from "../../src/analysis/reach/text.ts";
import { type Holder, holderText } from "../../src/analysis/subjects.ts";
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

export function GraphLink({ holder }: { holder: Holder }): VNode {
  return (
    <a href={subjectHref(holder, "reach")} aria-label={`Reach graph of ${holderText(holder)}`}>
      View graph
    </a>
  );
}
