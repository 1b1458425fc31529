// The suggested edits, to be ticked.
import type { VNode } from "preact";
import type { RuleException } from "../../src/analysis/check/rules.ts";
import type { OfferedEdit } from "../../src/analysis/explorer/offered-edits.ts";
import { objectText } from "../../src/analysis/shared/rule-text.ts";
import { firstFew, formatCount } from "../../src/base/phrases.ts";
import { useExplorer } from "../context.ts";
import { Origin } from "../parts/index.ts";
import { visible } from "../parts/links.tsx";
import { useTicked } from "./ticked.tsx";

const MAX_NAMED = 3;

export function Edits(): VNode {
  const { fixes, check } = useExplorer();
  const [ticked, setTicked] = useTicked();
  const [set, others] = [fixes.edits.filter(({ inSet }) => inSet), fixes.edits.filter(({ inSet }) => !inSet)];
  const total = check.violations.length;
  const ends =
    fixes.endedBySet === total ? "every violation" : `${formatCount(fixes.endedBySet)} of ${formatCount(total)}`;
  const isTicked = new Set(ticked);
  const choice = (edit: OfferedEdit): VNode => (
    <label key={edit.id}>
      <input
        type="checkbox"
        checked={isTicked.has(edit)}
        onChange={() => setTicked(isTicked.has(edit) ? ticked.filter((each) => each !== edit) : [...ticked, edit])}
      />
      <EditInWords edit={edit} total={total} />
    </label>
  );
  return (
    <aside class="edits" aria-label="Suggested edits">
      <header>
        <h3>Suggested edits</h3>
        <button type="button" class="button" disabled={set.length === 0} onClick={() => setTicked(set)}>
          Tick the set
        </button>
        <button type="button" class="button" onClick={() => setTicked([])}>
          Clear
        </button>
      </header>
      <p class="muted">
        {fixes.edits.length > 0 ? "Tick some to see which ways remain. No file changes." : "None was found."}
      </p>
      <div class="edits-list">
        {set.length > 0 && <h4>The set, which ends {ends}</h4>}
        {set.map(choice)}
        {others.length > 0 && <h4>Other single edits</h4>}
        {others.map(choice)}
      </div>
      {fixes.timedOut && (
        <p class="muted">
          Not every edit was tried in the time. <code>--suggest-timeout</code> gives more.
        </p>
      )}
    </aside>
  );
}

function EditInWords({
  edit: { text, origin, ends, refusesPods, takesAllowed },
  total,
}: {
  edit: OfferedEdit;
  total: number;
}): VNode {
  return (
    <span>
      <bdi class="edits-text">{visible(text)}</bdi>
      {ends.length > 0 && (
        <span class="muted">
          Alone it ends {formatCount(ends.length)} of {formatCount(total)}.{" "}
        </span>
      )}
      <Origin origin={origin} />
      <TakesAllowed from={takesAllowed} />
      {refusesPods.length > 0 && (
        <span class="violations-harm">
          Pod Security would then refuse {visible(firstFew(refusesPods.map(objectText), MAX_NAMED))}.
        </span>
      )}
    </span>
  );
}

export function TakesAllowed({ from }: { from: readonly RuleException[] }): VNode | null {
  const subjects = [...new Set(from.map(({ subject }) => subject))];
  if (subjects.length === 0) return null;
  return (
    <span class="violations-harm">
      This also takes what the rules allow from {visible(firstFew(subjects, MAX_NAMED))}.
    </span>
  );
}
