// What the command works out for the page, for each root: the overview, `check`'s answer and its suggested edits.
import { checkEverybody } from "../../../analysis/check/check.ts";
import { suggest } from "../../../analysis/check/suggest/suggest.ts";
import { Everybody } from "../../../analysis/check/ways.ts";
import { offeredEdits } from "../../../analysis/explorer/offered-edits.ts";
import { type PageData, type RootData, shareable } from "../../../analysis/explorer/page-data.ts";
import { overview } from "../../../analysis/overview/overview.ts";
import { AccessModel } from "../../../analysis/shared/access-model.ts";
import { systemClock } from "../../../base/clock.ts";
import type { Inventory } from "../../../sources/inventory/inventory.ts";
import type { AccessRulesFile } from "../../questions/access-rules.ts";
import { buildReport } from "../check/report.ts";
import { findUnknownResources } from "../check/rule-words.ts";

interface AnswerOptions {
  readonly rules?: AccessRulesFile;
  readonly apiAudiences: readonly string[];
  readonly now: number;
  /** In milliseconds. The roots that have violations share it. */
  readonly suggestTimeout: number;
}

export function answerRoots(
  inventories: readonly Inventory[],
  { rules, apiAudiences, now, suggestTimeout }: AnswerOptions,
): Pick<PageData, "roots" | "rules"> {
  const everybodyIn = (model: AccessModel) => new Everybody(model, { apiAudiences, controllers: rules?.controllers });
  const ask = (model: AccessModel) => checkEverybody(everybodyIn(model), rules, now);
  const asked = inventories.map((inventory) => {
    const model = new AccessModel(shareable(inventory));
    const everybody = everybodyIn(model);
    return { model, answer: checkEverybody(everybody, rules, now), summary: overview(everybody) };
  });
  const timeLimit = suggestTimeout / Math.max(asked.filter(({ answer }) => answer.violations.length > 0).length, 1);
  const roots = asked.map(({ model, answer, summary }): RootData => {
    const suggestions = suggest(model, answer, { ask, clock: systemClock, timeLimit });
    const { set, timedOut } = suggestions;
    const fixes = { edits: offeredEdits(model, suggestions), endedBySet: set.ends.length, timedOut };
    return { inventory: model.inventory, overview: summary, check: answer, fixes };
  });
  if (!rules) return { roots };
  // Each root has its own blind spots, so the doubt that is left is that about the rules.
  const { notices, isInDoubt } = buildReport(
    asked.map(({ model, answer }) => ({ model, answer: { ...answer, blindSpots: [], unjudgedPolicies: [] } })),
    {
      rules,
      unknownResources: findUnknownResources(
        rules,
        asked.map(({ model }) => model),
      ),
    },
  );
  return { roots, rules: { ...rules, notices, isInDoubt } };
}
