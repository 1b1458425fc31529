// What stands beside the ways: the grave rights that no step follows, and what admission closes.
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Closure } from "../../src/analysis/overview/closed.ts";
import { closerText, placeText, unjudgedText } from "../../src/analysis/reach/caveats.ts";
import { unjudgedPolicies } from "../../src/analysis/reach/policies/unjudged.ts";
import { STEP_LABELS } from "../../src/analysis/reach/text.ts";
import type { Subject } from "../../src/analysis/shared/subjects.ts";
import { grouped } from "../../src/base/collections.ts";
import { formatCount } from "../../src/base/phrases.ts";
import { useExplorer } from "../context.ts";
import { Origin, SubjectLink } from "../parts/index.ts";
import { visible } from "../parts/links.tsx";
import { BoundedTable, Section } from "./section.tsx";

const FIRST_SUBJECTS = 4;

export function NotFollowed(): VNode | null {
  const risks = [...grouped(useExplorer().check.notFollowed, ({ allows }) => allows)];
  if (risks.length === 0) return null;
  return (
    <Section
      id="not-followed"
      title="Dangerous rights that were not followed"
      hint="They break no rule, and may still lead to the whole cluster. A subject's graph lists all that it has"
    >
      <BoundedTable
        id="not-followed"
        rows={risks}
        columns={[["Who", "lead"], "Can"]}
        cells={([allows, held]) => [<Subjects subjects={held.map(({ subject }) => subject)} />, allows]}
      />
    </Section>
  );
}

export function Closures(): VNode | null {
  const { overview, model } = useExplorer();
  const unjudged = unjudgedPolicies(model);
  if (overview.closures.length + unjudged.length === 0) return null;
  const cells = ({ by, steps, namespaces, subjects }: Closure): ComponentChildren[] => [
    <Subjects subjects={subjects} />,
    <>
      <div>
        {visible(`${closerText(by)} ${placeText(namespaces.map((namespace) => ({ namespace })))}`)}{" "}
        {"name" in by && <Origin origin={model.find({ ...by, namespace: "" })?.origin} />}
      </div>
      <div class="muted">Refuses to let them {steps.map((kind) => STEP_LABELS[kind]).join(", or ")}</div>
    </>,
  ];
  return (
    <Section
      id="closed"
      title="Closed by admission"
      hint="RBAC allows these steps, and only a policy or a label stops them"
    >
      {overview.closures.length > 0 && (
        <BoundedTable id="closed" rows={overview.closures} columns={[["Who", "lead"], "Stopped by"]} cells={cells} />
      )}
      {unjudged.length > 0 && <p class="muted">{visible(unjudgedText(unjudged))}</p>}
    </Section>
  );
}

function Subjects({ subjects }: { subjects: readonly Subject[] }): VNode {
  const [isWhole, setWhole] = useState(subjects.length <= FIRST_SUBJECTS + 1);
  return (
    <>
      {(isWhole ? subjects : subjects.slice(0, FIRST_SUBJECTS)).map((subject) => (
        <div key={subject}>
          <SubjectLink subject={subject} tab="reach" />
        </div>
      ))}
      {!isWhole && (
        <button type="button" class="button" onClick={() => setWhole(true)}>
          Show the other {formatCount(subjects.length - FIRST_SUBJECTS)}
        </button>
      )}
    </>
  );
}
