// Answers `kubevouch can-i`: the evidence for a yes, and for a no the near misses and the missing rule.
import { type CanIAnswer, canI } from "../../../analysis/can-i/can-i.ts";
import type { NearMiss } from "../../../analysis/can-i/near-misses.ts";
import { listPermissions, type Permission, targetText } from "../../../analysis/can-i/permissions.ts";
import type { AccessModel } from "../../../analysis/shared/access-model.ts";
import { objectText, quotedList } from "../../../analysis/shared/rule-text.ts";
import { UsageError } from "../../../base/usage-error.ts";
import type { Attributes } from "../../../model/attributes.ts";
import type { PolicyRule } from "../../../model/types/rbac.ts";
import { toYaml } from "../../../wire/yaml-text.ts";
import { evidenceLines, indented, withOrigin } from "../../shared/evidence-lines.ts";
import { askedUser, type SubjectFlags } from "../../shared/question-flags.ts";
import {
  askedNamespace,
  printAnswer,
  printWarnings,
  type QuestionFlags,
  requestText,
} from "../../shared/question-parts.ts";
import { exitWith, type Line, type Span, table } from "../../shared/report.ts";
import { loadAccessModel } from "../../shared/source-flags.ts";

interface CanIFlags extends QuestionFlags, SubjectFlags {
  readonly list?: boolean;
  readonly quiet?: boolean;
}

const MAX_NEAR_MISSES_SHOWN = 4;

export async function answerCanI(
  verb: string | undefined,
  target: string | undefined,
  flags: CanIFlags,
): Promise<void> {
  if (flags.list && verb !== undefined) throw new UsageError("--list takes no verb or type");
  if (flags.list) return answerList(flags);
  if (!verb || !target) throw new UsageError("give a verb and a type or URL, such as: can-i get pods; or give --list");
  const user = askedUser(flags);
  const model = await loadAccessModel(flags);
  const namespace = await askedNamespace(flags);
  const answer = canI(model, user, { verb, target, subresource: flags.subresource, namespace });
  if (flags.quiet) printWarnings(answer.warnings);
  else printAnswer(answer, flags, () => answerLines(model, answer));
  exitWith(answer.allowed);
}

function answerLines(model: AccessModel, answer: CanIAnswer): Line[] {
  const { user, action: attributes } = answer;
  const word: Span = answer.allowed ? { text: "yes", style: "good" } : { text: "no", style: "bad" };
  const head = [word, `${user.username} ${answer.allowed ? "may" : "may not"} ${requestText(attributes)}`];
  if (answer.allowed) return [...head, ...indented(evidenceLines(model, answer.path))];
  return [...head, ...nearMissLines(model, answer.nearMisses), ...ruleLines(attributes, answer.smallestRule)];
}

function nearMissLines(model: AccessModel, misses: readonly NearMiss[]): Line[] {
  const shown = misses
    .slice(0, MAX_NEAR_MISSES_SHOWN)
    .flatMap(({ message, path, binding }): Line[] => [
      "",
      [{ text: "Near miss: ", style: "caution" }, ...withOrigin(message, binding?.origin)],
      ...indented(path ? evidenceLines(model, path) : []),
    ]);
  const hidden = misses.length - MAX_NEAR_MISSES_SHOWN;
  return hidden > 0 ? [...shown, "", { text: `-o json has ${hidden} more.`, style: "faint" }] : shown;
}

function ruleLines(attributes: Attributes, rule: PolicyRule): Line[] {
  const namespace = attributes.path === undefined ? attributes.namespace : "";
  const roleKind = namespace === "" ? "a ClusterRole with a ClusterRoleBinding" : `a Role bound in ${namespace}`;
  const heading: Span = { text: `The smallest rule that allows it, in ${roleKind}:`, style: "strong" };
  return ["", heading, ...indented(toYaml([rule]).trimEnd().split("\n"))];
}

async function answerList(flags: CanIFlags): Promise<void> {
  const user = askedUser(flags);
  const model = await loadAccessModel(flags);
  const list = listPermissions(model, user, await askedNamespace(flags));
  printAnswer(list, flags, () =>
    table(["RESOURCE OR URL", "VERBS", "THROUGH"], list.permissions.map(permissionRow)).flatMap((row, index) => [
      row,
      ...namesLine(list.permissions[index - 1]),
    ]),
  );
}

function permissionRow({ rule, through }: Permission): Span[] {
  const verbs = rule.verbs?.includes("*") ? "*" : (rule.verbs ?? []).join(" ");
  return [targetText(rule), verbs, { text: through.map(objectText).join(", "), style: "faint" }];
}

/** On a line of its own, since a list of names would make its column as wide for every row. */
function namesLine(permission: Permission | undefined): Line[] {
  const names = permission?.rule.resourceNames;
  return names ? [{ text: `  only ${quotedList(names)}`, style: "caution" }] : [];
}
