// What the answer says beside its steps: the closed ways, the rights not followed, and the policies not judged.
import type { VNode } from "preact";
import { closedTexts, objectsText, resourcesText, rightText, unjudgedText } from "../../src/analysis/reach/caveats.ts";
import { unjudgedPolicies } from "../../src/analysis/reach/policies/unjudged.ts";
import type { ReachAnswer } from "../../src/analysis/reach/reach.ts";
import type { NotFollowed } from "../../src/analysis/reach/rights/index.ts";
import { gainText } from "../../src/analysis/reach/text.ts";
import { useExplorer } from "../context.ts";
import { PathEvidence, SubjectLink } from "../parts/index.ts";
import { visible } from "../parts/links.tsx";

const MAX_RIGHTS = 8;

export function Caveats({ answer: { closed, notFollowed } }: { answer: ReachAnswer }): VNode | null {
  const unjudged = unjudgedPolicies(useExplorer().model);
  if (closed.length + notFollowed.length + unjudged.length === 0) return null;
  return (
    <section class="card reach-caveats" aria-label="Beside the steps">
      {closed.length > 0 && <h2>Closed by admission</h2>}
      {closedTexts(closed).map((text) => (
        <p key={text}>{visible(text)}</p>
      ))}
      {notFollowed.length > 0 && <h2>Not followed. It can also:</h2>}
      {notFollowed.map((risk) => (
        <Risk key={risk.kind} risk={risk} />
      ))}
      {unjudged.length > 0 && <p class="muted">{visible(unjudgedText(unjudged))}</p>}
    </section>
  );
}

function Risk({ risk }: { risk: NotFollowed }): VNode {
  const { allows, rights, objects } = risk;
  return (
    <details>
      <summary>
        {allows} <span class="muted">({visible(rights.length > 0 ? resourcesText(rights) : objectsText(risk))})</span>
      </summary>
      {objects.length > 0 && <p>{visible(objectsText(risk, MAX_RIGHTS))}</p>}
      {rights.slice(0, MAX_RIGHTS).map((right) => (
        <div key={right}>
          <p>
            <SubjectLink subject={right.as} /> may <bdi class="mono">{visible(rightText(right))}</bdi>
          </p>
          {right.evidence.by === "gain" ? (
            <p class="muted">It has gained {visible(gainText(right.evidence.gain))} before.</p>
          ) : (
            <PathEvidence path={right.evidence} />
          )}
        </div>
      ))}
      {rights.length > MAX_RIGHTS && <p class="muted">And {rights.length - MAX_RIGHTS} more.</p>}
    </details>
  );
}
