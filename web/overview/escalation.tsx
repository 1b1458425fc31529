// An escalation to cluster-admin in one line, and the link to its graph.
import type { VNode } from "preact";
import type { StepSummary } from "../../src/analysis/overview/escalations.ts";
import { STEP_LABELS } from "../../src/analysis/reach/text.ts";
import { type Subject, subjectText } from "../../src/analysis/shared/subjects.ts";
import type { ObjectName } from "../../src/authz/evidence.ts";
import { ObjectLink, visible } from "../parts/links.tsx";
import { type Query, subjectHref } from "../routes.ts";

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

/** Why an account of Kubernetes' own is listed. */
export function Borrowers({ borrowers: [first, ...others] }: { borrowers: readonly ObjectName[] }): VNode | null {
  if (!first) return null;
  return (
    <div class="muted">
      A built-in account, used by <ObjectLink name={first} />
      {others.length > 0 && ` and ${others.length} more`}
    </div>
  );
}

export function GraphLink({ subject, query }: { subject: Subject; query?: Query }): VNode {
  return (
    <a href={subjectHref(subject, "reach", query)} aria-label={`Reach graph of ${subjectText(subject)}`}>
      View graph
    </a>
  );
}
