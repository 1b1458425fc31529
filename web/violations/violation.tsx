// One violation: who breaks which rule, by which way, and the edit against it.
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { borrowersOf } from "../../src/analysis/check/built-in.ts";
import {
  type Comparison,
  editAgainst,
  type OfferedEdit,
  withOwnRules,
} from "../../src/analysis/explorer/offered-edits.ts";
import { gainText } from "../../src/analysis/reach/text.ts";
import type { AccessModel } from "../../src/analysis/shared/access-model.ts";
import { subjectText } from "../../src/analysis/shared/subjects.ts";
import { clusterIndexOf, useExplorer } from "../context.ts";
import { Borrowers, Escalation, GraphLink } from "../overview/escalation.tsx";
import { Origin, SubjectLink } from "../parts/index.ts";
import { visible } from "../parts/links.tsx";
import { idsOf } from "./ticked.tsx";
import { Way } from "./way.tsx";

interface ViolationProps {
  readonly found: Comparison["remaining"][number];
  /** The model of the sources. The explorer's own has the `made` edits. */
  readonly original: AccessModel;
  readonly made: readonly OfferedEdit[];
}

export function ViolationItem({ found, original, made }: ViolationProps): VNode {
  const explorer = useExplorer();
  const violation = useMemo(() => withOwnRules(explorer.model, found.violation), [found.violation, explorer]);
  const { severity, rule, subject, message, steps, ended } = violation;
  const [isOpen, setOpen] = useState(false);
  const fix = useMemo(() => {
    const left = explorer.fixes.edits.filter((edit) => !made.includes(edit));
    return editAgainst(violation, left, { original, edited: explorer.model });
  }, [violation, explorer]);
  const mayBeBorrowed = subject.kind === "ServiceAccount" && subject.namespace === "kube-system";
  return (
    <article class="violation">
      <header>
        <span>
          <span class={`badge ${severity === "medium" ? "warn" : "danger"}`}>{severity}</span>{" "}
          <SubjectLink subject={subject} />
          {visible(message.slice(subjectText(subject).length))} <RuleName name={rule} />{" "}
          {found.hasOtherWay && <span class="badge warn">remains by another way</span>}
          {found.isNew && <span class="badge warn">not listed before</span>}
        </span>
        <GraphLink subject={subject} query={{ edits: idsOf(made) }} />
      </header>
      {mayBeBorrowed && <Borrowers borrowers={borrowersOf(clusterIndexOf(explorer), subject)} />}
      {ended && <p class="violations-harm">Its exception ended on {ended.until}.</p>}
      {steps.length > 0 && <Escalation steps={steps.map(({ kind, gain }) => ({ kind, gain: gainText(gain) }))} />}
      {fix && (
        <p>
          <span class="violation-fix">{fix.ends.includes(violation.key) ? "Fix:" : "Cuts this way:"}</span>{" "}
          <bdi>{visible(fix.text)}</bdi> <Origin origin={fix.origin} />
        </p>
      )}
      <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>Evidence</summary>
        {isOpen && <Way way={violation} />}
      </details>
    </article>
  );
}

/** Renders nothing for a built-in rule, whose name only repeats the violation. */
export function RuleName({ name }: { name: string }): VNode | null {
  return useExplorer().rules?.rules.length ? <bdi class="origin">({visible(name)})</bdi> : null;
}
