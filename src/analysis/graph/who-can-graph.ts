// The paths of `whoCan` as a graph: from each subject, over its role or its pod, to the request.
import type { ObjectName, RbacEvidence } from "../../authz/evidence.ts";
import { EVERY_NODE } from "../shared/node-paths.ts";
import { accessOf, type Path, sortedGroups } from "../shared/paths.ts";
import { actionText } from "../shared/question.ts";
import { objectText, quotedList } from "../shared/rule-text.ts";
import { type Subject, subjectText } from "../shared/subjects.ts";
import type { WhoCanAnswer } from "../who-can/who-can.ts";
import { Drawing } from "./drawing.ts";
import { holderFace, objectFace } from "./faces.ts";
import type { Box, Face, WholeGraph } from "./graph.ts";

const MOST_NAMES = 3;

export function whoCanGraph({ action, subjects }: WhoCanAnswer): WholeGraph {
  const namespace = action.path === undefined ? action.namespace : "";
  const place = namespace ? `in ${namespace}` : "cluster-wide";
  const drawing = new Drawing({ family: "goal", kind: "Request", name: actionText(action), namespace, place }, false);
  for (const { subject, paths } of subjects) {
    const join = (to: Box, label: string): void =>
      drawing.arrow(drawing.box(subjectText(subject), subjectFace(subject), to), to, label);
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
  const box = drawing.box(JSON.stringify([objectText(role), names]), objectFace(role), drawing.root);
  drawing.arrow(box, drawing.root, names ? limitText(names) : "allows");
  return box;
}

/** Returns the box at the node's end. */
function drawChain(drawing: Drawing, chain: readonly ObjectName[]): Box {
  return chain.reduceRight((to: Box, link) => {
    const box = drawing.box(`tie ${objectText(link)}`, objectFace(link), to);
    drawing.arrow(box, to, to === drawing.root ? "only by name" : "uses");
    return box;
  }, drawing.root);
}

function limitText(names: readonly string[]): string {
  const more = names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : "";
  return `only ${quotedList(names.slice(0, MOST_NAMES))}${more}`;
}

function subjectFace(subject: Subject): Face {
  const face = holderFace(subject);
  return subject.kind === "Node" && subject.name === EVERY_NODE ? { ...face, name: "every node" } : face;
}
