// Why something is allowed, for a terminal.

import type { Step } from "../../analysis/reach/steps.ts";
import { needText, proofText } from "../../analysis/reach/text.ts";
import type { AccessModel } from "../../analysis/shared/access-model.ts";
import { objectText, ruleText } from "../../analysis/shared/rule-text.ts";
import { subjectOf, subjectText } from "../../analysis/shared/subjects.ts";
import type { Evidence, ObjectName, RbacEvidence } from "../../authz/evidence.ts";
import { explain } from "../../authz/explain.ts";
import { MASTERS } from "../../model/users.ts";
import type { Origin } from "../../sources/inventory/inventory.ts";
import { type Line, originText, type Span } from "../shared/report.ts";

/** One step a line, each with the place where it is written. The lines are not indented: see `indented`. */
export function evidenceLines(model: AccessModel, evidence: Evidence): Line[] {
  switch (evidence.by) {
    case "masters":
      return [`the group ${MASTERS} may do everything, and no binding can change that`];
    case "always-allow":
      return ["every request is allowed"];
    case "rbac":
      return grantLines(model, evidence);
    case "abac":
    case "webhook":
      return [explain(evidence)];
    case "node-tie":
      return [`Node ${evidence.node}`, ...evidence.chain.map((link) => objectLine(model, "→ ", link))];
    case "node-rule":
      return evidence.scope === "own"
        ? [`the Node authorizer allows Node ${evidence.node} this for what is its own`]
        : ["the Node authorizer allows every node this"];
  }
}

export function indented(lines: readonly Line[], depth = 2): Line[] {
  return lines.map((line) => [" ".repeat(depth), line].flat());
}

function grantLines(model: AccessModel, evidence: RbacEvidence): Line[] {
  const { binding, subject, role, rule, aggregatedFrom } = evidence;
  const source = aggregatedFrom === undefined ? [] : [{ ...role, name: aggregatedFrom }];
  return [
    withOrigin(`${objectText(binding)} binds ${subjectText(subjectOf(subject))}`, model.find(binding)?.origin),
    objectLine(model, "→ ", role),
    ...source.map((part) => objectLine(model, "→ aggregated from ", part)),
    withOrigin(`→ ${ruleText(rule)}`, model.originOfRule(evidence)),
  ];
}

function objectLine(model: AccessModel, lead: string, name: ObjectName): Span[] {
  return withOrigin(lead + objectText(name), model.find(name)?.origin);
}

export function withOrigin(text: string, origin: Origin | undefined): Span[] {
  const place = originText(origin);
  return place ? [text, { text: `  (${place})`, style: "faint" }] : [text];
}

/** Each permission that a step needs, with what grants it. `numberOf` gives the number under which a step is shown. */
export function needLines(model: AccessModel, { needs }: Step, numberOf = (id: number): number => id): Line[] {
  return needs.flatMap((need) => {
    const { evidence } = need;
    const reasons =
      evidence.by === "step" ? [`a right gained in step ${numberOf(evidence.step)}`] : evidenceLines(model, evidence);
    return [`as ${subjectText(need.as)}: ${needText(need)}`, ...indented(reasons)];
  });
}

export function proofLine(step: Step): Span {
  return { text: proofText(step), style: step.assumes ? "caution" : "faint" };
}
