// The edits that the reader has ticked, which the URL keeps as `edits`, and the cluster as it would be after them.
import type { ComponentChildren, VNode } from "preact";
import { check } from "../../src/analysis/check/check.ts";
import type { CheckAnswer } from "../../src/analysis/check/rules.ts";
import { applyEdits } from "../../src/analysis/check/suggest/edits.ts";
import type { OfferedEdit } from "../../src/analysis/explorer/offered-edits.ts";
import { memoized } from "../../src/base/collections.ts";
import { countedWithCommas } from "../../src/base/phrases.ts";
import { type Explorer, ExplorerContext, useExplorer } from "../context.ts";
import { useQuery } from "../routes.ts";

/** The edits of the URL that this report offers. */
export function useTicked(): readonly [
  ticked: readonly OfferedEdit[],
  setTicked: (edits: readonly OfferedEdit[]) => void,
] {
  const [query, change] = useQuery();
  const ids = new Set(query.edits?.split("."));
  return [useExplorer().fixes.edits.filter(({ id }) => ids.has(id)), (edits) => change({ edits: idsOf(edits) })];
}

export function idsOf(edits: readonly OfferedEdit[]): string | undefined {
  return edits.map(({ id }) => id).join(".") || undefined;
}

/** The last one is kept, so that going to a graph and back checks nothing again. */
let last: { of: Explorer; ids?: string; edited: Explorer } | undefined;

/** Only its `model` has the edits. Its answers are still those of the sources. */
export function withEdits(explorer: Explorer, edits: readonly OfferedEdit[]): Explorer {
  if (edits.length === 0) return explorer;
  if (last?.of !== explorer || last.ids !== idsOf(edits)) {
    const model = applyEdits(
      explorer.model,
      edits.map(({ edit }) => edit),
    );
    last = { of: explorer, ids: idsOf(edits), edited: { ...explorer, model } };
  }
  return last.edited;
}

/** Exceptions end by the day of the report, so that edits are all that changes the answer. */
export const checkAgain = memoized(
  ({ model, rules, apiAudiences, readAt }: Explorer): CheckAnswer =>
    check(model, rules, { apiAudiences, now: new Date(readAt) }),
);

/** Shows a view as it would be after the ticked edits, and says so. */
export function WithTickedEdits({ children }: { children: ComponentChildren }): VNode {
  const [ticked, setTicked] = useTicked();
  return (
    <ExplorerContext.Provider value={withEdits(useExplorer(), ticked)}>
      {ticked.length > 0 && (
        <p class="card" role="status">
          <span class="badge warn">What if</span> This is how it would be after{" "}
          {countedWithCommas(ticked.length, "ticked edit")}.{" "}
          <button type="button" class="button" onClick={() => setTicked([])}>
            Show it as it is
          </button>
        </p>
      )}
      {children}
    </ExplorerContext.Provider>
  );
}
