// The graph of a subject that can take no step: its bindings and roles.
import type { Grant } from "../../authz/rbac/grants.ts";
import { MASTERS } from "../../model/users.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { adminPaths, grantsOfUser } from "../shared/paths.ts";
import { objectText } from "../shared/rule-text.ts";
import { type Subject, subjectOf, subjectText, userOf } from "../shared/subjects.ts";
import type { Drawing, DrawnBox } from "./drawing.ts";
import { CLUSTER_ADMIN, objectLabel, subjectLabel } from "./labels.ts";

export function drawBindings(
  drawing: Drawing,
  model: AccessModel,
  subject: Subject,
  groups: readonly string[] = [],
): void {
  const own = userOf(subject);
  const user = { ...own, groups: [...own.groups, ...groups] };
  const [evidence] = adminPaths(model, user);
  if (evidence) {
    const last =
      evidence.by === "rbac"
        ? drawGrant(drawing, subject, evidence)
        : drawNamed(drawing, subject, { kind: "Group", name: MASTERS });
    drawing.next(last, "allows", CLUSTER_ADMIN).reasons.push({ evidence });
  }
  drawing.marking = false;
  for (const grant of grantsOfUser(model, user)) drawGrant(drawing, subject, grant);
}

function drawGrant(drawing: Drawing, subject: Subject, grant: Grant): DrawnBox {
  const named = drawNamed(drawing, subject, subjectOf(grant.subject));
  const binding = drawing.next(named, "is named in", objectLabel(grant.binding));
  const role = drawing.box(objectText(grant.role), objectLabel(grant.role), binding);
  drawing.arrow(binding, role, "binds");
  return role;
}

/** Whom a binding names: the subject itself, or one of its groups. */
function drawNamed(drawing: Drawing, subject: Subject, named: Subject): DrawnBox {
  const isGroup = named.kind === "Group" && subjectText(named) !== subjectText(subject);
  return isGroup ? drawing.next(drawing.root, "is in", subjectLabel(named)) : drawing.root;
}
