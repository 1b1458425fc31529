// `check`'s violations beside the suggested edits. After each tick the page checks the edited cluster again.
import "./violations.css";
import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { type Comparison, compareChecks } from "../../src/analysis/explorer/offered-edits.ts";
import { subjectText } from "../../src/analysis/shared/subjects.ts";
import { grouped } from "../../src/base/collections.ts";
import { countedWithCommas, firstFew, formatCount } from "../../src/base/phrases.ts";
import { type Explorer, ExplorerContext, useExplorer } from "../context.ts";
import { Bounded, Section } from "../overview/section.tsx";
import { Origin } from "../parts/index.ts";
import { visible } from "../parts/links.tsx";
import { Edits, TakesAllowed } from "./edits.tsx";
import { isInDoubt, rulesText } from "./scope.ts";
import { checkAgain, idsOf, useTicked, withEdits } from "./ticked.tsx";
import { RuleName, ViolationItem } from "./violation.tsx";

const MAX_NAMED = 3;

export function Violations(): VNode {
  const explorer = useExplorer();
  const { check, rules } = explorer;
  const held = `${rulesText(explorer)}${rules?.rules.length ? ` in ${visible(rules.file)}` : ""}`;
  return (
    <Section
      id="violations"
      title="Violations"
      hint={`Of ${held}, among ${countedWithCommas(check.subjects, "subject")}`}
    >
      {check.violations.length > 0 ? (
        <div class="violations">
          <Remaining />
          <Edits />
        </div>
      ) : (
        <p>{isInDoubt(explorer) ? `Cannot tell whether there is one, ${doubtText(explorer)}.` : "No violation."}</p>
      )}
      <RuleNotices />
    </Section>
  );
}

function Remaining(): VNode {
  const explorer = useExplorer();
  const [ticked] = useTicked();
  // A large cluster takes seconds, so the tick is painted before the check starts.
  const [made, setMade] = useState(ticked);
  useEffect(() => setMade(ticked), [idsOf(ticked)]);
  const isBehind = idsOf(made) !== idsOf(ticked);
  const edited = withEdits(explorer, made);
  const comparison = useMemo(
    () => compareChecks(explorer.check, edited === explorer ? explorer.check : checkAgain(edited)),
    [edited],
  );
  const { remaining, ended, takesAllowed, notFollowed } = comparison;
  return (
    <div class="violations-list" aria-busy={isBehind}>
      <p class="violations-outcome" role="status">
        {isBehind ? "Checking again…" : outcomeText(explorer, comparison, made.length)}
      </p>
      <TakesAllowed from={takesAllowed} />
      {[...grouped(notFollowed, ({ allows }) => allows)].map(([allows, held]) => (
        <p key={allows} class="violations-harm">
          Not followed:{" "}
          {visible(
            firstFew(
              held.map(({ subject }) => subjectText(subject)),
              MAX_NAMED,
            ),
          )}{" "}
          could still {allows}.
        </p>
      ))}
      <ExplorerContext.Provider value={edited}>
        <Bounded id="violations" rows={remaining}>
          {(rows) =>
            rows.map((found) => (
              <ViolationItem key={found.violation.key} found={found} original={explorer.model} made={made} />
            ))
          }
        </Bounded>
      </ExplorerContext.Provider>
      <Bounded id="ended" rows={ended}>
        {(rows) =>
          rows.map(({ key, message, rule }) => (
            <p key={key} class="violation muted">
              <span class="badge ok">ended</span> <s>{visible(message)}</s> <RuleName name={rule} />
            </p>
          ))
        }
      </Bounded>
    </div>
  );
}

function outcomeText(explorer: Explorer, { remaining, ended }: Comparison, edits: number): string {
  const left = countedWithCommas(remaining.length, "violation");
  if (edits === 0) return `${left}, before any edit.`;
  const lead = `${countedWithCommas(edits, "edit")} would end ${formatCount(ended.length)}`;
  if (remaining.length > 0) return `${lead}, and leave ${left}.`;
  return `${lead}, and leave none${isInDoubt(explorer) ? `. That is no all-clear, ${doubtText(explorer)}` : ""}.`;
}

function doubtText({ check }: Explorer): string {
  return check.blindSpots.length > 0 ? "because of the blind spots" : "because a rule may match nothing";
}

function RuleNotices(): VNode {
  const { rules, check } = useExplorer();
  const { length: accepted } = check.acceptedBlindSpots;
  return (
    <div class="violations-notices">
      {rules?.notices.map(({ file, line, message }) => (
        <p key={message}>
          <span class="badge warn">In the rules</span> {visible(message)}{" "}
          <Origin origin={{ from: "file", file, line }} />
        </p>
      ))}
      {accepted > 0 && <p class="muted">The rules accept {countedWithCommas(accepted, "blind spot")}.</p>}
    </div>
  );
}
