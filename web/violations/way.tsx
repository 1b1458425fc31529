// The steps of one violation, each with the binding, role and rule behind it.
import type { VNode } from "preact";
import type { Way as FoundWay } from "../../src/analysis/check/rules.ts";
import type { Need, Step } from "../../src/analysis/reach/steps.ts";
import { gainText, needText, proofText, STEP_LABELS } from "../../src/analysis/reach/text.ts";
import { useExplorer } from "../context.ts";
import { ObjectLink, Origin, PathEvidence, SubjectLink } from "../parts/index.ts";
import { visible } from "../parts/links.tsx";

const MAX_PATHS = 3;

export function Way({ way: { steps, paths } }: { way: FoundWay }): VNode {
  return (
    <div class="violation-way">
      {steps.length > 0 && (
        <ol>
          {steps.map((step) => (
            <StepWithEvidence key={step.id} step={step} />
          ))}
        </ol>
      )}
      {steps.length > 0 && paths.length > 0 && <p>That identity has it by:</p>}
      {paths.slice(0, MAX_PATHS).map((path) => (
        <PathEvidence key={path} path={path} />
      ))}
      {paths.length > MAX_PATHS && <p class="muted">And by {paths.length - MAX_PATHS} more.</p>}
    </div>
  );
}

function StepWithEvidence({ step }: { step: Step }): VNode {
  const { kind, gain, through, needs } = step;
  const { model } = useExplorer();
  return (
    <li>
      <strong>{STEP_LABELS[kind]}</strong> → {visible(gainText(gain))}{" "}
      <span class="muted">({visible(proofText(step))})</span>
      {through && (
        <p>
          Through <ObjectLink name={through} /> <Origin origin={model.find(through)?.origin} />
        </p>
      )}
      {needs.map((need) => (
        <Permission key={need} need={need} />
      ))}
    </li>
  );
}

function Permission({ need }: { need: Need }): VNode {
  const { evidence } = need;
  return (
    <>
      <p>
        <SubjectLink subject={need.as} /> may <bdi class="mono">{visible(needText(need))}</bdi>
        {evidence.by === "step" && `, by step ${evidence.step}`}
      </p>
      {evidence.by !== "step" && <PathEvidence path={evidence} />}
    </>
  );
}
