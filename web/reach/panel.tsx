// The evidence for one box.
import type { VNode } from "preact";
import { faceText } from "../../src/analysis/graph/faces.ts";
import type { Box, Ground } from "../../src/analysis/graph/graph.ts";
import type { Reach, Step } from "../../src/analysis/reach/steps.ts";
import { DEEDS, gainText, needText } from "../../src/analysis/reach/text.ts";
import type { ObjectName } from "../../src/authz/evidence.ts";
import { grouped } from "../../src/base/collections.ts";
import { useExplorer } from "../context.ts";
import { ObjectLink, Origin, PathEvidence, Rule, SubjectLink } from "../parts/index.ts";
import { visible } from "../parts/links.tsx";

const MOST_GROUNDS = 8;

export function Panel({ box, answer, onClose }: { box: Box; answer: Reach; onClose: () => void }): VNode {
  const { holder, object, step } = box;
  const grounds = distinct(box.grounds);
  const origin = useExplorer().model.find(object ?? { namespace: "", ...(holder ?? box) })?.origin;
  return (
    <aside class="reach-panel" aria-label="Evidence">
      <button type="button" class="button" onClick={onClose}>
        Close
      </button>
      <h2>
        {holder ? <SubjectLink holder={holder} /> : object ? <ObjectLink name={object} /> : visible(faceText(box))}
      </h2>
      {(holder ?? object) && <Origin origin={origin} />}
      {step && <Deed step={step} />}
      {grounds.slice(0, MOST_GROUNDS).map((ground) => (
        <Permission key={ground} ground={ground} answer={answer} />
      ))}
      {grounds.length > MOST_GROUNDS && (
        <p class="muted">{grounds.length - MOST_GROUNDS} more are shown with what they gain.</p>
      )}
      {object && grounds.length === 0 && <Rules role={object} />}
    </aside>
  );
}

/** One rule often allows the same request for many names or namespaces. The first stands for them. */
function distinct(grounds: readonly Ground[]): Ground[] {
  const keyOf = (ground: Ground): string =>
    JSON.stringify(
      "as" in ground
        ? [ground.evidence, ground.action.verb, ground.action.resource, ground.action.subresource]
        : ground,
    );
  return [...grouped(grounds, keyOf).values()].map(([first]) => first as Ground);
}

function Deed({ step: { kind, gain, through } }: { step: Step }): VNode {
  return (
    <section>
      <h3>How it is gained</h3>
      {DEEDS[kind]}
      {through && (
        <>
          , through <ObjectLink name={through} />
        </>
      )}
      {gain.kind === "rights" && `, for ${visible(gainText(gain))}`}
    </section>
  );
}

function Permission({ ground, answer }: { ground: Ground; answer: Reach }): VNode {
  const { evidence } = ground;
  const earlier = evidence.by === "step" ? answer.steps[evidence.step - 1] : undefined;
  return (
    <section>
      <h3>{"as" in ground ? "Permission" : "Granted by"}</h3>
      {"as" in ground && (
        <p>
          <SubjectLink holder={ground.as} /> may <bdi class="mono">{visible(needText(ground))}</bdi>
        </p>
      )}
      {evidence.by !== "step" && <PathEvidence path={evidence} />}
      {earlier && <p class="muted">It has gained {visible(gainText(earlier.gain))} before.</p>}
    </section>
  );
}

/** Nothing for an object that is no role. */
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
