// The answer of `check` as SARIF. A violation stands at the first place on its way that a file holds.
import type { Severity } from "../../../analysis/check/rules.ts";
import type { Need } from "../../../analysis/reach/steps.ts";
import { gainText, STEP_LABELS } from "../../../analysis/reach/text.ts";
import type { AccessModel } from "../../../analysis/shared/access-model.ts";
import { objectText, ruleText } from "../../../analysis/shared/rule-text.ts";
import { subjectText } from "../../../analysis/shared/subjects.ts";
import { distinct } from "../../../base/collections.ts";
import { basisOf } from "../../questions/each-root.ts";
import { type SarifResult, type SarifRule, sarifLog } from "../../questions/sarif.ts";
import type { Notice, Report, ReportedViolation } from "./report.ts";

type Place = NonNullable<SarifResult["related"]>[number];

const LEVELS: Readonly<Record<Severity, SarifResult["level"]>> = {
  critical: "error",
  high: "error",
  medium: "warning",
};
const NOTICES: Readonly<Record<Notice["kind"], string>> = {
  "ended-exception": "An exception has ended",
  "unused-exception": "An exception is not needed",
  "matches-nothing": "A rule names something that is in no source",
};
const MAX_EDITS_SHOWN = 10;
const UNJUDGED: SarifRule = { id: "unjudged-policies", summary: "Policies that may close a way were not judged" };

export function checkSarif(report: Report, toolVersion: string): object {
  const { roots, violations, notices, blindSpots, union } = report;
  const broken = distinct(violations.map(({ violation }) => violation.rule)).map((name) => ({
    id: ruleIdOf(name),
    summary: "A subject reaches what an access rule keeps from it",
    help: 'Change one place on its way, or allow it in the rules. "kubevouch check --suggest" ranks the edits.',
  }));
  const noticeResults = notices.map(({ kind, file, line, message }): SarifResult => {
    const level = kind === "unused-exception" ? "note" : "warning";
    return { ruleId: kind, level, message: `In the rules: ${message}.`, origin: { from: "file", file, line } };
  });
  const unjudged = union.unjudgedPolicies.map(
    (policies): SarifResult => ({ ruleId: UNJUDGED.id, level: "note", message: `Not judged: ${policies}.` }),
  );
  return sarifLog({
    ...basisOf(roots),
    blindSpots,
    toolVersion,
    rules: [...broken, ...Object.entries(NOTICES).map(([id, summary]) => ({ id, summary })), UNJUDGED],
    results: [...violations.map((each) => violationResult(report, each)), ...noticeResults, ...unjudged],
  });
}

/** The prefix keeps a team's names apart from ours. */
function ruleIdOf(name: string): string {
  return `access/${name}`;
}

function violationResult(report: Report, reported: ReportedViolation): SarifResult {
  const { violation, model, roots } = reported;
  const { key, rule, severity, message, subject, steps, paths, ended } = violation;
  const way = steps.map(
    ({ id, kind, gain, assumes }) =>
      ` ${id}. ${STEP_LABELS[kind]} → ${gainText(gain)}${assumes ? ` (assumes: ${assumes})` : ""}.`,
  );
  const places = [
    ...steps.flatMap(({ needs, through }) => [
      ...needs.flatMap(({ evidence }) => placesOf(model, evidence)),
      ...(through ? [{ origin: model.find(through)?.origin, message: objectText(through) }] : []),
    ]),
    ...paths.flatMap((path) => placesOf(model, path)),
  ];
  const edits = editsThatEnd(report, reported);
  const [first, ...others] = distinct(places).filter(({ origin }) => origin?.from === "file");
  const exception = ended ? ` Its exception ended on ${ended.until}.` : "";
  const advice = edits[0] ? ` ${edits[0].message}.` : "";
  return {
    ruleId: ruleIdOf(rule),
    level: LEVELS[severity],
    message: `${message}.${exception}${way.join("")}${advice}`,
    origin: first?.origin,
    related: [...others, ...edits],
    object: subjectText(subject),
    roots,
    identity: key,
  };
}

function placesOf(model: AccessModel, evidence: Need["evidence"]): Place[] {
  if (evidence.by === "node-tie")
    return evidence.chain.map((link) => ({ origin: model.find(link)?.origin, message: objectText(link) }));
  if (evidence.by !== "rbac") return [];
  return [
    { origin: model.find(evidence.binding)?.origin, message: objectText(evidence.binding) },
    { origin: model.originOfRule(evidence), message: `${objectText(evidence.role)}: ${ruleText(evidence.rule)}` },
  ];
}

/** The best single edit, or else the set. */
function editsThatEnd({ roots }: Report, { violation: { key }, model }: ReportedViolation): Place[] {
  const { ranked = [], set } = roots.find((root) => root.model === model)?.answer.suggestions ?? {};
  const single = ranked.find(({ ends }) => ends.includes(key));
  if (single) return [{ origin: single.origin, message: `To end it, ${single.text}` }];
  const edits = set?.ends.includes(key) ? set.edits.slice(0, MAX_EDITS_SHOWN) : [];
  return edits.map(({ origin, text }) => ({ origin, message: `With other edits, ${text}` }));
}
