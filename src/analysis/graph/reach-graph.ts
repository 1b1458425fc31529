// The steps of `reach` as a graph: from whoever acts, over the role or the pod that allows it, to the gain.
import type { ObjectName } from "../../authz/evidence.ts";
import { grouped } from "../../base/collections.ts";
import { closedTexts, objectsText, resourcesText, unjudgedText } from "../reach/caveats.ts";
import { gainKey } from "../reach/gains.ts";
import { unjudgedPolicies } from "../reach/policies/unjudged.ts";
import type { ReachAnswer } from "../reach/reach.ts";
import type { Need, Step, StepKind } from "../reach/steps.ts";
import { STEP_LABELS } from "../reach/text.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { adminPaths } from "../shared/paths.ts";
import { objectText } from "../shared/rule-text.ts";
import { drawBindings } from "./bindings.ts";
import { Drawing, type DrawnBox } from "./drawing.ts";
import type { Box, WholeGraph } from "./graph.ts";
import { CLUSTER_ADMIN, gainLabel, objectLabel, subjectLabel } from "./labels.ts";

const MAX_NOTES_OF_A_KIND = 8;

/** The steps that act on an object, such as a pod, and gain what is inside it or behind it. */
const ENTERING_STEPS: readonly StepKind[] = [
  "change-workload",
  "change-image",
  "ephemeral-container",
  "exec",
  "attach",
  "node-proxy",
  "container-escape",
  "node-pod",
];

export function reachGraph(model: AccessModel, answer: ReachAnswer): WholeGraph {
  const drawing = new Drawing(answer.pod ? objectLabel(answer.pod) : subjectLabel(answer.subject), answer.clusterAdmin);
  if (answer.steps.length > 0) new StepDrawer(drawing).drawAll(model, answer);
  else if (!answer.pod) drawBindings(drawing, model, answer.subject, answer.groups);
  return { ...drawing.graph(), notes: notesOf(answer, unjudgedPolicies(model)) };
}

/** What the boxes and arrows cannot show. */
function notesOf({ steps, path, closed, notFollowed }: ReachAnswer, unjudged: readonly string[]): string[] {
  const onPathFirst = [...steps.filter(({ id }) => path.includes(id)), ...steps].filter(({ assumes }) => assumes);
  const assumptions = grouped(onPathFirst, ({ kind, assumes }) => `${STEP_LABELS[kind]}: ${assumes}`);
  const risks = notFollowed.map(
    (risk) => `${risk.allows} (${risk.rights.length > 0 ? resourcesText(risk.rights) : objectsText(risk)})`,
  );
  return [
    ...noteSection("Solid steps are proved by request. Dashed ones assume", [...assumptions.keys()]),
    ...noteSection("Closed by admission", closedTexts(closed)),
    ...noteSection("Not followed. It can also", risks, Infinity),
    ...(unjudged.length > 0 ? [unjudgedText(unjudged)] : []),
  ];
}

function noteSection(heading: string, lines: readonly string[], limit = MAX_NOTES_OF_A_KIND): string[] {
  const more = lines.length > limit ? [`and ${lines.length - limit} more`] : [];
  return lines.length > 0 ? [`${heading}:`, ...lines.slice(0, limit).map((line) => `- ${line}`), ...more] : [];
}

export function pathSteps({ path, steps }: ReachAnswer): Step[] {
  return path.map((id) => steps[id - 1] as Step);
}

class StepDrawer {
  readonly #drawing: Drawing;
  /** By the step's id. */
  readonly #gains = new Map<number | undefined, DrawnBox>();

  constructor(drawing: Drawing) {
    this.#drawing = drawing;
  }

  drawAll(model: AccessModel, answer: ReachAnswer): void {
    const path = pathSteps(answer);
    for (const [index, step] of path.entries()) this.#draw(step, index + 1);
    const last = path.at(-1);
    if (last) this.#drawEnd(model, last);
    this.#drawing.marking = false;
    for (const step of answer.steps) if (!this.#gains.has(step.id)) this.#draw(step);
  }

  #draw(step: Step, number?: number): void {
    const drawing = this.#drawing;
    const sources = [...step.needs.map((need) => this.#drawGrantOf(step, need)), ...this.#drawPrerequisites(step)];
    // What the subject's own pod gives takes no permission and no earlier step.
    if (sources.length === 0) sources.push(drawing.root);
    const [first] = sources as [Box];
    const entered = ENTERING_STEPS.includes(step.kind) ? this.#drawEnteredObject(step, first) : undefined;
    const gain = drawing.box(gainKey(step.gain), gainLabel(step.gain), entered ?? first, step);
    const assumed = step.assumes !== undefined;
    for (const source of sources) drawing.arrow(source, entered ?? gain, STEP_LABELS[step.kind], { number, assumed });
    if (entered) drawing.arrow(entered, gain, "gives", { assumed });
    gain.reasons.push(...step.needs);
    this.#gains.set(step.id, gain);
  }

  /** An identity needs a last arrow to cluster-admin. A gain of every permission is that box itself. */
  #drawEnd(model: AccessModel, { id, gain }: Step): void {
    const evidence = gain.kind === "identity" && adminPaths(model, gain.user)[0];
    if (!evidence) return;
    this.#drawing.next(this.#gainOf(id), "is", CLUSTER_ADMIN).reasons.push({ evidence });
  }

  /** Draws what grants a permission, and returns the last box of that chain. */
  #drawGrantOf(step: Step, need: Need): Box {
    const { evidence, since } = need;
    if (evidence.by === "step") return this.#gainOf(evidence.step);
    let box = this.#gainOf(since);
    for (const link of linksOf(step, need)) {
      box = this.#drawing.next(box, linkLabel(link), objectLabel(link));
      box.reasons.push(need);
    }
    return box;
  }

  /** What a step builds on besides its permissions, such as the Secret that holds a token. */
  #drawPrerequisites({ kind, after, needs, through }: Step): Box[] {
    const drawn = needs.map(({ since, evidence }) => (evidence.by === "step" ? evidence.step : since));
    return after
      .filter((id) => !drawn.includes(id))
      .map((id) => this.#gainOf(id))
      .map((box) =>
        kind === "use-token-secret" && through && !box.object
          ? this.#drawing.next(box, "includes", objectLabel(through))
          : box,
      );
  }

  #drawEnteredObject({ through, needs }: Step, from: Box): Box | undefined {
    const { object: start } = this.#drawing.root;
    if (!through || (start && objectText(start) === objectText(through))) return undefined;
    const key = `${from.id} ${through.kind}/${through.namespace}/${through.name}`;
    const box = this.#drawing.box(key, objectLabel(through), from);
    box.reasons.push(...needs);
    return box;
  }

  #gainOf(step: number | undefined): DrawnBox {
    return this.#gains.get(step) ?? this.#drawing.root;
  }
}

/**
 * The objects that grant a permission. A node's token is for the pod that asks for its audience, whichever pod links
 * the ServiceAccount to the node.
 */
function linksOf({ kind, through }: Step, { evidence }: Need): readonly ObjectName[] {
  if (evidence.by === "rbac") return [evidence.role];
  if (evidence.by !== "node-tie") return [];
  return kind === "node-token" && through ? [through] : evidence.chain.slice(0, -1);
}

function linkLabel(link: ObjectName): string {
  const { kind } = link;
  if (kind === "Pod") return "runs";
  if (objectLabel(link).family === "workload") return "can run";
  return kind === "Role" || kind === "ClusterRole" ? "has" : "uses";
}
