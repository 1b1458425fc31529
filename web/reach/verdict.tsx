// The answer in words, with the way to cluster-admin as numbered steps.
import type { VNode } from "preact";
import { pathSteps } from "../../src/analysis/graph/reach-graph.ts";
import type { ReachAnswer } from "../../src/analysis/reach/reach.ts";
import type { Step } from "../../src/analysis/reach/steps.ts";
import { gainText, proofText, STEP_LABELS } from "../../src/analysis/reach/text.ts";
import { adminPaths } from "../../src/analysis/shared/paths.ts";
import { subjectText, userOf } from "../../src/analysis/shared/subjects.ts";
import { countedWithCommas } from "../../src/base/phrases.ts";
import { useExplorer } from "../context.ts";
import { ObjectLink, PathEvidence, SubjectLink } from "../parts/index.ts";
import { visible } from "../parts/links.tsx";

export function Verdict({ answer }: { answer: ReachAnswer }): VNode {
  const { model } = useExplorer();
  const { subject, clusterAdmin } = answer;
  const path = pathSteps(answer);
  const isInDoubt = model.inventory.blindSpots.length > 0;
  const already = clusterAdmin && path.length === 0 && adminPaths(model, userOf(subject))[0];
  return (
    <section class={`card reach-verdict${clusterAdmin ? " marked" : isInDoubt ? " in-doubt" : ""}`}>
      <h2>{headline(answer, isInDoubt)}</h2>
      {already && <PathEvidence path={already} />}
      {path.length > 0 && (
        <ol class="reach-steps">
          {path.map((step) => (
            <StepInWords key={step.id} step={step} isLast={step === path.at(-1)} />
          ))}
        </ol>
      )}
      {!clusterAdmin && (
        <span class="muted">
          {gainsInWords(answer)} The search does not follow what a Secret opens besides a token.
        </span>
      )}
    </section>
  );
}

function gainsInWords({ steps, notFollowed }: ReachAnswer): string {
  const more =
    notFollowed.length > 0 ? " Not all that it can do was followed: the rest is listed below the picture." : "";
  if (steps.length > 0) return `Whoever steals it gets what is shown here, each by a shortest way.${more}`;
  return `These are its bindings and roles.${more || " Whoever steals it gets no Secret, identity or further right."}`;
}

function headline({ clusterAdmin, path: { length } }: ReachAnswer, isInDoubt: boolean): string {
  if (!clusterAdmin && isInDoubt) return "Cannot tell whether it reaches cluster-admin, because of the blind spots";
  if (!clusterAdmin) return "Does not reach cluster-admin";
  return length === 0 ? "Is cluster-admin already" : `Becomes cluster-admin in ${countedWithCommas(length, "step")}`;
}

function StepInWords({ step, isLast }: { step: Step; isLast: boolean }): VNode {
  const { kind, needs, through, gain } = step;
  const actors = [...new Set(needs.map((need) => visible(subjectText(need.as))))];
  return (
    <li>
      <span class="muted">{actors.length > 0 ? `As ${actors.join(" and ")},` : "Then"}</span>{" "}
      <strong>{STEP_LABELS[kind]}</strong>
      {through && (
        <>
          {" "}
          (<ObjectLink name={through} />)
        </>
      )}
      {gain.kind === "identity" ? (
        <>
          {" "}
          to become <SubjectLink subject={gain.holder} tab="reach" />
          {gain.constrained && ", for some requests"}
          {isLast && ", which has every right"}
        </>
      ) : (
        ` to get ${visible(gainText(gain))}`
      )}
      . <span class="muted">({visible(proofText(step))})</span>
    </li>
  );
}
