// The evidence for one box.
import type { VNode } from "preact";
import type { Box, Reason } from "../../src/analysis/graph/graph.ts";
import { labelText } from "../../src/analysis/graph/labels.ts";
import type { Reach, Step } from "../../src/analysis/reach/steps.ts";
import { gainText, needText, proofText, STEP_LABELS } from "../../src/analysis/reach/text.ts";
import type { ObjectName } from "../../src/authz/evidence.ts";
import { grouped } from "../../src/base/collections.ts";
import { useExplorer } from "../context.ts";
import { ObjectLink, Origin, PathEvidence, Rule, SubjectLink } from "../parts/index.ts";
import { visible } from "../parts/links.tsx";

const MAX_REASONS = 8;

export function Panel({ box, answer }: { box: Box; answer: Reach }): VNode {
  const { subject, object, step } = box;
  const reasons = distinct(box.reasons);
  const origin = useExplorer().model.find(object ?? { namespace: "", ...(subject ?? box) })?.origin;
  return (
    <>
      <h2>
        {subject ? <SubjectLink subject={subject} /> : object ? <ObjectLink name={object} /> : visible(labelText(box))}
      </h2>
      {(subject ?? object) && <Origin origin={origin} />}
      {step && <Deed step={step} />}
      {reasons.slice(0, MAX_REASONS).map((reason) => (
        <Permission key={reason} reason={reason} answer={answer} />
      ))}
      {reasons.length > MAX_REASONS && (
        <p class="muted">{reasons.length - MAX_REASONS} more are shown with what they gain.</p>
      )}
      {object && reasons.length === 0 && <Rules role={object} />}
    </>
  );
}

/** One rule often allows the same request for many names or namespaces. The first stands for them. */
function distinct(reasons: readonly Reason[]): Reason[] {
  const keyOf = (reason: Reason): string =>
    JSON.stringify(
      "as" in reason
        ? [reason.evidence, reason.action.verb, reason.action.resource, reason.action.subresource]
        : reason,
    );
  return [...grouped(reasons, keyOf).values()].map(([first]) => first as Reason);
}

function Deed({ step }: { step: Step }): VNode {
  const { kind, gain, through } = step;
  return (
    <section>
      <h3>How it is gained</h3>
      {STEP_LABELS[kind]}
      {through && (
        <>
          , through <ObjectLink name={through} />
        </>
      )}
      {(gain.kind === "rights" || gain.kind === "node") && `, for ${visible(gainText(gain))}`}
      <p class="muted">{visible(proofText(step))}</p>
    </section>
  );
}

function Permission({ reason, answer }: { reason: Reason; answer: Reach }): VNode {
  const { evidence } = reason;
  const earlier = evidence.by === "step" ? answer.steps[evidence.step - 1] : undefined;
  return (
    <section>
      <h3>{"as" in reason ? "Permission" : "Granted by"}</h3>
      {"as" in reason && (
        <p>
          <SubjectLink subject={reason.as} /> may <bdi class="mono">{visible(needText(reason))}</bdi>
        </p>
      )}
      {evidence.by !== "step" && <PathEvidence path={evidence} />}
      {earlier && <p class="muted">It has gained {visible(gainText(earlier.gain))} before.</p>}
    </section>
  );
}

/** Renders nothing unless the object is a role. */
function Rules({ role }: { role: ObjectName }): VNode | null {
  const { model } = useExplorer();
  if (role.kind !== "Role" && role.kind !== "ClusterRole") return null;
  const rules = model.rbac.effectiveRules(role)?.rules;
  return (
    <section>
      <h3>Rules</h3>
      {!rules?.length && <p class="muted">{rules ? "It has none." : "The sources do not have this role."}</p>}
      {rules?.map((rule) => (
        <p key={rule}>
          <Rule rule={rule} />
        </p>
      ))}
    </section>
  );
}
