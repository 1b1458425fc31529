// Answers `kubevouch can-i`: the evidence for a yes, and for a no the near misses and the missing rule.
import { type CanIAnswer, canIByEitherVerb } from "../../../analysis/can-i/can-i.ts";
import type { NearMiss } from "../../../analysis/can-i/near-misses.ts";
import { AccessModel } from "../../../analysis/shared/access-model.ts";
import { otherStreamVerb, streamNotes } from "../../../analysis/shared/equivalent-verbs.ts";
import { distinct } from "../../../base/collections.ts";
import { counted } from "../../../base/phrases.ts";
import { UsageError } from "../../../base/usage-error.ts";
import type { Attributes } from "../../../model/attributes.ts";
import type { PolicyRule } from "../../../model/types/rbac.ts";
import type { UserInfo } from "../../../model/users.ts";
import { toYaml } from "../../../wire/yaml-text.ts";
import {
  type AnswerForm,
  askEachRoot,
  basisLines,
  inRoots,
  printRoots,
  printRootWarnings,
  type RootAnswer,
  unionOf,
} from "../../questions/each-root.ts";
import { evidenceLines, indented, withOrigin } from "../../questions/evidence-lines.ts";
import { askedUser, type SubjectFlags } from "../../questions/question-flags.ts";
import {
  askedNamespace,
  noteLines,
  type QuestionFlags,
  requestText,
  unitedRemarks,
} from "../../questions/question-parts.ts";
import { loadModels, readsCluster } from "../../questions/source-flags.ts";
import { exitWith, type Line, plainText, printNote, type Span } from "../../shared/report.ts";
import { type FinalAnswer, withClusterVerdict } from "./cluster-verdict.ts";
import { answerList } from "./list.ts";
import type { ClusterVerdict } from "./live.ts";

interface CanIFlags extends QuestionFlags, SubjectFlags {
  readonly list?: boolean;
  readonly quiet?: boolean;
}

const MAX_NEAR_MISSES_SHOWN = 4;

const FORM: AnswerForm<FinalAnswer> = {
  lines: ({ model, answer }) => [
    ...verdictLines(answer),
    ...groundLines(model, answer),
    ...clusterLines(answer),
    ...noteLines(answer),
  ],
  summary: (union, roots) => verdictLines(union, `, ${inRoots(roots, ({ allowed }) => allowed)}`),
  union(answers) {
    const yes = answers.find(({ allowed }) => allowed);
    const nearMisses = distinct(answers.flatMap((answer) => (answer.allowed ? [] : answer.nearMisses)));
    return { ...(yes ?? { ...(answers[0] as FinalAnswer), nearMisses }), ...unitedRemarks(answers) };
  },
};

export async function answerCanI(
  verb: string | undefined,
  target: string | undefined,
  flags: CanIFlags,
): Promise<void> {
  if (flags.list && verb !== undefined) throw new UsageError("--list takes no verb or type");
  if (flags.list) {
    const user = await userOrCaller(flags);
    return answerList(await loadModels(flags), user, await askedNamespace(flags), flags.output);
  }
  if (!verb || !target) throw new UsageError("give a verb and a type or URL, such as: can-i get pods; or give --list");
  const user = await userOrCaller(flags);
  const question = { verb, target, subresource: flags.subresource, namespace: await askedNamespace(flags) };
  const ask = (model: AccessModel): CanIAnswer => canIByEitherVerb(model, user, question);
  // With files over it, the question is about a cluster that does not exist yet.
  const roots = flags.filename ? askEachRoot(await loadModels(flags), ask) : [await askLive(flags, ask)];
  printAnswers(roots, flags);
  exitWith(unionOf<FinalAnswer>(roots, FORM).allowed);
}

async function userOrCaller(flags: CanIFlags): Promise<UserInfo> {
  if (flags.as !== undefined || !readsCluster(flags)) return askedUser(flags);
  if (flags.asGroup) throw new UsageError("--as-group names a group of the user of --as, so give that too");
  return (await import("./live.ts")).whoAmI(flags);
}

/** A caller who may list too little for an answer from the roles can still get the cluster's verdict. */
async function askLive(flags: CanIFlags, ask: (model: AccessModel) => CanIAnswer): Promise<RootAnswer<FinalAnswer>> {
  const { askCluster } = await import("./live.ts");
  const { model, refusal } = await loadLiveModel(flags);
  const ours = ask(model);
  const { user, action } = ours;
  const askAbout = (verb: string): Promise<ClusterVerdict | undefined> =>
    askCluster(flags, { user, action: { ...action, verb } }, { isCaller: flags.as === undefined });
  const asked = await askAbout(action.verb);
  const verb = asked?.allowed === false ? otherStreamVerb(model, action) : undefined;
  // The cluster's no stands only if it refuses both verbs that open an exec.
  const other = verb === undefined ? asked : await askAbout(verb);
  const verdict: ClusterVerdict | undefined =
    verb !== undefined && other?.allowed ? { ...other, verb } : other && asked;
  if (refusal && !verdict) throw refusal;
  const answer = withClusterVerdict(ours, verdict, model.inventory);
  return {
    model,
    answer: { ...answer, notes: distinct([...answer.notes, ...streamNotes(model, action, verdict?.verb)]) },
  };
}

async function loadLiveModel(flags: CanIFlags): Promise<{ model: AccessModel; refusal?: UsageError }> {
  const { TooFewPermissionsError } = await import("../../../sources/cluster/live-cluster.ts");
  try {
    return { model: (await loadModels(flags))[0] as AccessModel };
  } catch (thrown) {
    if (!(thrown instanceof TooFewPermissionsError)) throw thrown;
    return {
      model: new AccessModel(await (await import("./unread-cluster.ts")).unreadCluster(flags)),
      refusal: thrown,
    };
  }
}

function printAnswers(roots: readonly RootAnswer<FinalAnswer>[], { quiet, output }: CanIFlags): void {
  printRootWarnings(roots, ({ answer }) => answer.warnings);
  const { model, answer } = roots[0] as RootAnswer<FinalAnswer>;
  if (!quiet) {
    const heading = `The cluster's verdict stands, but ${counted(model.inventory.blindSpots.length, "blind spot")} could hide its reasons:`;
    printRoots(roots, output, answer.cluster ? { ...FORM, blindSpotHeading: heading } : FORM);
  } else if (!answer.cluster && roots.some((root) => root.model.inventory.blindSpots.length > 0)) {
    for (const line of basisLines(roots)) printNote(plainText(line));
  }
}

function verdictLines(answer: FinalAnswer, where = ""): Line[] {
  const { allowed, user, action, cluster } = answer;
  const verb = cluster?.verb ?? (answer.allowed && answer.path.by !== "cluster" ? answer.path.verb : undefined);
  const word: Span = allowed ? { text: "yes", style: "good" } : { text: "no", style: "bad" };
  return [
    word,
    `${user.username} ${allowed ? "may" : "may not"} ${requestText(action)}${verb ? `, by ${verb}` : ""}${where}`,
  ];
}

function groundLines(model: AccessModel, answer: FinalAnswer): Line[] {
  if (answer.allowed) return answer.path.by === "cluster" ? [] : indented(evidenceLines(model, answer.path));
  const overruled = answer.cluster?.overruled;
  if (overruled) return ["", "The cluster does not honour this grant:", ...indented(evidenceLines(model, overruled))];
  return [...nearMissLines(model, answer.nearMisses), ...ruleLines(answer.action, answer.smallestRule)];
}

function clusterLines({ cluster }: FinalAnswer): Line[] {
  if (!cluster) return [];
  const reason = cluster.reason && (cluster.differs || !cluster.allowed) ? `: ${cluster.reason}` : ".";
  return ["", `The cluster itself ${cluster.differs ? "" : "also "}says ${cluster.allowed ? "yes" : "no"}${reason}`];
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
