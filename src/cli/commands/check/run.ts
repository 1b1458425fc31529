// Runs `kubevouch check`: asks each root, and gives no all-clear beside a blind spot or a rule that matches nothing.

import { type CheckOptions, check } from "../../../analysis/check/check.ts";
import { checkBaseline } from "../../../analysis/check/new-violations.ts";
import type { AccessRules, CheckAnswer, Violation } from "../../../analysis/check/rules.ts";
import { compareBlindSpots, mayHideGain } from "../../../analysis/diff/blind-spot-changes.ts";
import { namesInRules } from "../../../analysis/least-privilege/usage.ts";
import { unjudgedPolicies } from "../../../analysis/reach/policies/unjudged.ts";
import { AccessModel } from "../../../analysis/shared/access-model.ts";
import { checksOfLoggedRequest } from "../../../analysis/shared/equivalent-verbs.ts";
import { SECOND, systemClock } from "../../../base/clock.ts";
import { UsageError } from "../../../base/usage-error.ts";
import type { AccessRequest } from "../../../model/attributes.ts";
import { apiAudiencesOf, DEFAULT_OPTIONS } from "../../../server/config/options.ts";
import { describeCoverage } from "../../../sources/audit-log/coverage.ts";
import type { Inventory } from "../../../sources/inventory/inventory.ts";
import { refuseRepeatedStdin } from "../../../sources/manifests/files.ts";
import { readAccessRules } from "../../questions/access-rules.ts";
import { loadRoots, printSourceWarnings, refuseIdleFlags, type SourceFlags } from "../../questions/source-flags.ts";
import { printJson, printLines, printNote } from "../../shared/report.ts";
import { foldersAlone } from "../diff/covered-gains.ts";
import { checkMarkdown } from "./markdown.ts";
import { buildReport, type CheckedRoot, reportJson } from "./report.ts";
import { findUnknownResources } from "./rule-words.ts";
import { checkSarif } from "./sarif.ts";
import { checkLines } from "./text.ts";

export interface CheckFlags extends SourceFlags {
  readonly rules?: string;
  readonly since?: string;
  readonly suggest?: boolean;
  readonly auditLog?: readonly string[];
  readonly suggestTimeout?: number;
  readonly apiAudiences?: readonly string[];
  readonly acceptBlindSpots?: boolean;
  readonly output: "text" | "json" | "markdown" | "sarif";
}

/** One cluster. `before` is set with `--since`. */
interface Root {
  readonly model: AccessModel;
  readonly before?: Inventory;
}

/** A root's answer, and a function that asks the same of an edited model. */
interface AskedRoot extends CheckedRoot {
  readonly ask: (model: AccessModel) => CheckAnswer;
}

const SUGGEST_TIMEOUT = 30 * SECOND;

export async function runCheck(flags: CheckFlags, toolVersion: string): Promise<void> {
  validateFlags(flags);
  const rules = flags.rules === undefined ? undefined : await readAccessRules(flags.rules);
  const loaded = await load(flags);
  const models = loaded.map(({ model }) => model);
  const unknownResources = rules ? findUnknownResources(rules, models) : [];
  const apiAudiences = apiAudiencesOf({ ...DEFAULT_OPTIONS, apiAudiences: flags.apiAudiences });
  const options = { now: systemClock.now(), apiAudiences };
  const asked = loaded.map((root) => askRoot(root, rules, options));
  const roots = flags.suggest ? await withSuggestions(asked, flags) : asked;
  const report = buildReport(roots, { ...flags, rules, unknownResources });
  // The exit code comes first, since a failed write overrides it.
  const exitCode = report.violations.length > 0 ? 1 : report.isInDoubt ? 2 : 0;
  process.exitCode = exitCode;
  if (flags.output === "json") printJson(reportJson(report));
  else if (flags.output === "sarif") printJson(checkSarif(report, toolVersion));
  else printLines(flags.output === "markdown" ? checkMarkdown(report) : checkLines(report));
  if (exitCode !== 2) return;
  const cause = report.blindSpots.length > 0 ? "blind spots; mend them" : "a rule that may match nothing; correct it";
  printNote(`kubevouch: there is no all-clear beside ${cause}, or give --accept-blind-spots`);
}

function validateFlags(flags: CheckFlags): void {
  const { suggest, auditLog, suggestTimeout, filename = [], rules = "" } = flags;
  if (!suggest && (auditLog || suggestTimeout))
    throw new UsageError(
      `${auditLog ? "--audit-log" : "--suggest-timeout"} is for --suggest: add that, or leave it out`,
    );
  refuseRepeatedStdin([...filename, rules, ...(auditLog ?? [])]);
  refuseIdleFlags(flags);
}

async function load(flags: CheckFlags): Promise<Root[]> {
  const pairs: readonly { before?: Inventory; after: Inventory }[] =
    flags.since === undefined
      ? (await loadRoots(flags)).map((after) => ({ after }))
      : await (await import("./since.ts")).loadSince(flags.since, flags);
  const inventories = pairs.map(({ after }) => after);
  printSourceWarnings(inventories);
  if (inventories.every(({ items }) => items.every(({ origin }) => origin.from === "defaults")))
    printNote("warning: the sources hold no object that bears on access; a rules file goes with --rules, not with -f");
  return pairs.map(({ before, after }) => ({ model: new AccessModel(after), before }));
}

/** With `--since`, today's rules judge both sides. */
function askRoot({ model, before }: Root, rules: AccessRules | undefined, options: CheckOptions): AskedRoot {
  const baseline = before && checkBaseline(new AccessModel(before), rules, options);
  const onlyNew = (asked: AccessModel, all: CheckAnswer): CheckAnswer => {
    if (!baseline) return all;
    const added = new Map(baseline.findNew(asked, all.violations).map((violation) => [violation.key, violation]));
    for (const violation of findCovered(before, asked.inventory, rules, options))
      if (!added.has(violation.key)) added.set(violation.key, violation);
    return { ...all, violations: [...added.values()] };
  };
  const all = check(model, rules, options);
  const answer = { ...onlyNew(model, all), unjudgedPolicies: unjudgedPolicies(model) };
  const ask = (edited: AccessModel): CheckAnswer => onlyNew(edited, check(edited, rules, options));
  if (!baseline) return { model, answer, ask };
  const blindSpots = compareBlindSpots(baseline.answer.blindSpots, all.blindSpots).filter(mayHideGain);
  const newKeys = new Set(answer.violations.map(({ key }) => key));
  const earlier = {
    violations: all.violations.filter(({ key }) => !newKeys.has(key)).length,
    blindSpots: all.blindSpots.length - blindSpots.length,
  };
  const oldRisks = new Set(baseline.answer.notFollowed.map((risk) => JSON.stringify(risk)));
  const notFollowed = all.notFollowed.filter((risk) => !oldRisks.has(JSON.stringify(risk)));
  return { model, answer: { ...answer, notFollowed, blindSpots, earlier }, ask };
}

/** What a folder adds although one beside it breaks the same rule already. The two may be different clusters. */
function findCovered(
  before: Inventory,
  after: Inventory,
  rules: AccessRules | undefined,
  options: CheckOptions,
): Violation[] {
  return foldersAlone({ before, after }).flatMap((alone) => {
    const model = new AccessModel(alone.after);
    const { violations } = check(model, rules, options);
    return violations.length > 0
      ? checkBaseline(new AccessModel(alone.before), rules, options).findNew(model, violations)
      : [];
  });
}

/** The roots that have violations share the time. */
async function withSuggestions(roots: readonly AskedRoot[], flags: CheckFlags): Promise<CheckedRoot[]> {
  const { suggest } = await import("../../../analysis/check/suggest/suggest.ts");
  const logged = flags.auditLog && (await readLoggedRequests(flags.auditLog, roots));
  const failing = roots.filter(({ answer }) => answer.violations.length > 0);
  const timeLimit = (flags.suggestTimeout ?? SUGGEST_TIMEOUT) / Math.max(failing.length, 1);
  return roots.map(({ model, answer, ask }) => {
    const requests = logged?.flatMap(({ user, action }) =>
      checksOfLoggedRequest(model, action).map((each) => ({ user, action: each })),
    );
    const suggestions = suggest(model, answer, { ask, requests, clock: systemClock, timeLimit });
    return { model, answer: { ...answer, suggestions } };
  });
}

/** An edit may break what the log does not show, so this says on standard error what was read. */
async function readLoggedRequests(paths: readonly string[], roots: readonly CheckedRoot[]): Promise<AccessRequest[]> {
  const { readAllowedRequests } = await import("../../../sources/audit-log/requests.ts");
  const { requests, coverage, gaps } = await readAllowedRequests(paths, namesInRules(roots.map(({ model }) => model)));
  printNote(`audit log: ${describeCoverage(coverage)}`);
  for (const gap of gaps) printNote(`warning: ${gap}`);
  return requests;
}
