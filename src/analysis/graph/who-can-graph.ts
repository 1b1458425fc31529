// The paths of `whoCan` as a graph: from each subject, over its role or its pod, to the request.
import type { ObjectName, RbacEvidence } from "../../authz/evidence.ts";
import { EVERY_NODE } from "../shared/node-paths.ts";
import { accessOf, type Path, sortedGroups } from "../shared/paths.ts";
import { actionText } from "../shared/question.ts";
import { objectText, quotedList } from "../shared/rule-text.ts";
import { type Subject, subjectText } from "../shared/subjects.ts";
import type { WhoCanAnswer } from "../who-can/who-can.ts";
import { Drawing } from "./drawing.ts";
import type { Box, BoxLabel, WholeGraph } from "./graph.ts";
import { objectLabel, subjectLabel } from "./labels.ts";

const MAX_NAMES = 3;

export function whoCanGraph({ action, subjects }: WhoCanAnswer): WholeGraph {
  const namespace = action.path === undefined ? action.namespace : "";
  const place = namespace ? `in ${namespace}` : "cluster-wide";
  const drawing = new Drawing({ family: "goal", kind: "Request", name: actionText(action), namespace, place }, false);
  for (const { subject, paths } of subjects) {
    const join = (to: Box, label: string): void =>
      drawing.arrow(drawing.box(subjectText(subject), whoCanSubjectLabel(subject), to), to, label);
    const bound = paths.filter((path) => path.by === "rbac");
    for (const [binding, rules] of sortedGroups(bound, (path) => objectText(path.binding)))
      join(drawRole(drawing, rules), binding);
    for (const path of paths) {
      if (path.by === "node-tie") join(drawChain(drawing, path.chain), "runs");
      if (path.by === "masters") join(drawing.root, "may do everything");
      if (path.by === "node-rule") join(drawing.root, path.scope === "own" ? "only its own" : "as a node");
    }
  }
  return drawing.graph();
}

/** The limit to names can depend on the binding, so a role has a box for each limit. */
function drawRole(drawing: Drawing, rules: [Path & RbacEvidence, ...Path[]]): Box {
  const [{ role }] = rules;
  const { names } = accessOf(rules);
  const box = drawing.box(JSON.stringify([objectText(role), names]), objectLabel(role), drawing.root);
  drawing.arrow(box, drawing.root, names ? limitText(names) : "allows");
  return box;
}

/** Returns the box at the node's end. */
function drawChain(drawing: Drawing, chain: readonly ObjectName[]): Box {
  return chain.reduceRight((to: Box, link) => {
    const box = drawing.box(`chain ${objectText(link)}`, objectLabel(link), to);
    drawing.arrow(box, to, to === drawing.root ? "only by name" : "uses");
    return box;
  }, drawing.root);
}

function limitText(names: readonly string[]): string {
  const more = names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : "";
  return `only ${quotedList(names.slice(0, MAX_NAMES))}${more}`;
}

function whoCanSubjectLabel(subject: Subject): BoxLabel {
  const boxLabel = subjectLabel(subject);
  return subject.kind === "Node" && subject.name === EVERY_NODE ? { ...boxLabel, name: "every node" } : boxLabel;
}
