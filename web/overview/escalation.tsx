// An escalation to cluster-admin in one line, and the link to its graph.
import type { VNode } from "preact";
import type { StepSummary } from "../../src/analysis/overview/escalations.ts";
import { STEP_LABELS } from "../../src/analysis/reach/text.ts";
import { type Subject, subjectText } from "../../src/analysis/shared/subjects.ts";
import { visible } from "../parts/links.tsx";
import { subjectHref } from "../routes.ts";

export function Escalation({ steps }: { steps: readonly StepSummary[] }): VNode {
  return (
    <ol class="overview-way">
      {steps.map((hop) => (
        <li key={hop}>
          {STEP_LABELS[hop.kind]} <span class="muted">→ {visible(hop.gain)}</span>
        </li>
      ))}
    </ol>
  );
}

export function GraphLink({ subject }: { subject: Subject }): VNode {
  return (
    <a href={subjectHref(subject, "reach")} aria-label={`Reach graph of ${subjectText(subject)}`}>
      View graph
    </a>
  );
}
