// What follows the steps of `reach` in a terminal: the closed ways, the rights not followed, the policies not judged.
import { closedTexts, objectsText, resourcesText, rightText, unjudgedText } from "../../../analysis/reach/caveats.ts";
import { unjudgedPolicies } from "../../../analysis/reach/policies/unjudged.ts";
import type { ReachAnswer } from "../../../analysis/reach/reach.ts";
import type { HeldRight, NotFollowed } from "../../../analysis/reach/rights/index.ts";
import { gainText } from "../../../analysis/reach/text.ts";
import type { AccessModel } from "../../../analysis/shared/access-model.ts";
import { objectText } from "../../../analysis/shared/rule-text.ts";
import { subjectText } from "../../../analysis/shared/subjects.ts";
import { grouped } from "../../../base/collections.ts";
import { counted } from "../../../base/phrases.ts";
import { evidenceLines, indented, withOrigin } from "../../questions/evidence-lines.ts";
import type { Line, Span } from "../../shared/report.ts";

const MAX_CLOSED_SHOWN = 10;
const MAX_GRANTS_SHOWN = 5;

export function caveatLines(model: AccessModel, answer: ReachAnswer, all: boolean): Line[] {
  const { closed, notFollowed, steps } = answer;
  const unjudged = unjudgedPolicies(model);
  const limit = all ? Infinity : undefined;
  const ways = cut(closedTexts(closed, limit), limit ?? MAX_CLOSED_SHOWN);
  const rights = all ? notFollowed.flatMap((each) => inFull(model, each)) : inShort(model, notFollowed);
  const isUnjudged = unjudged.length > 0 && steps.length + notFollowed.length > 0;
  return [
    ...section({ text: "Closed by admission", style: "strong" }, ways),
    ...section({ text: "Not followed. It can also:", style: "caution" }, rights),
    ...(isUnjudged ? ["", unjudgedText(unjudged, limit)] : []),
  ];
}

function section(heading: Span, lines: readonly Line[]): Line[] {
  return lines.length > 0 ? ["", heading, ...indented(lines, 3)] : [];
}

/** One line for each risk. One role often gives many of them, so the bindings are numbered and listed below. */
function inShort(model: AccessModel, risks: readonly NotFollowed[]): Line[] {
  // The bindings are taken in turns from the risks, so that a wide fan of one does not hide the others' evidence.
  const perRisk = risks.map(({ rights }) =>
    [...grouped(rights, grantKey).values()].map(([first]) => first as HeldRight),
  );
  const ranked = [...perRisk.flatMap((grants) => grants.slice(0, 1)), ...perRisk.flat()];
  const grants = [...grouped(ranked, grantKey)];
  const needed = new Set(perRisk.flatMap((each) => each.slice(0, 1).map(grantKey))).size;
  const shown = grants.slice(0, Math.max(needed, MAX_GRANTS_SHOWN));
  const lines = risks.map((risk): Line => {
    const keys = new Set(risk.rights.map(grantKey));
    const marks = shown.flatMap(([key], index) => (keys.has(key) ? `[${index + 1}]` : [])).join("");
    const what = [risk.rights.length > 0 && resourcesText(risk.rights), objectsText(risk)].filter(Boolean).join(": ");
    return [`- ${risk.allows}`, { text: `  (${what}) ${marks}`, style: "faint" }];
  });
  const evidence = shown.map(
    ([, [right]], index): Line => [`[${index + 1}] `, ...grantLine(model, right as HeldRight)],
  );
  const hidden = grants.length - shown.length;
  return [...lines, ...evidence, ...(hidden > 0 ? [`and ${counted(hidden, "further binding")}`] : [])];
}

function grantKey({ as, evidence }: HeldRight): string {
  return JSON.stringify([as, evidence.by === "rbac" ? evidence.binding : evidence]);
}

function grantLine(model: AccessModel, { as, evidence }: HeldRight): Span[] {
  const who = `as ${subjectText(as)}`;
  if (evidence.by === "gain") return [`${who}, once it has ${gainText(evidence.gain)}`];
  if (evidence.by !== "rbac") return [who];
  const { binding, role } = evidence;
  return withOrigin(`${who}, by ${objectText(binding)} → ${objectText(role)}`, model.find(binding)?.origin);
}

function inFull(model: AccessModel, risk: NotFollowed): Line[] {
  const rights = risk.rights.flatMap((right): Line[] => {
    const { as, evidence } = right;
    const why = evidence.by === "gain" ? [`once it has ${gainText(evidence.gain)}`] : evidenceLines(model, evidence);
    return [`as ${subjectText(as)}: ${rightText(right)}`, ...indented(why)];
  });
  const objects = risk.objects.length > 0 ? [objectsText(risk, Infinity)] : [];
  return [`- ${risk.allows}`, ...indented([...objects, ...rights])];
}

function cut(lines: readonly string[], limit: number): string[] {
  return lines.length > limit ? [...lines.slice(0, limit), `and ${lines.length - limit} more`] : [...lines];
}
