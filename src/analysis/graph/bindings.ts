// The picture of a subject that takes no step: its bindings and roles.
import type { Evidence } from "../../authz/evidence.ts";
import type { Grant } from "../../authz/rbac/grants.ts";
import { MASTERS, type UserInfo } from "../../model/users.ts";
import type { AccessModel } from "../access-model.ts";
import { grantsOfUser, rulePath, rulesOfGrant } from "../paths.ts";
import { coversEverything } from "../reach/moves/bind.ts";
import { type Holder, holderOf, holderText, userOf } from "../subjects.ts";
import type { Drawing, DrawnBox } from "./drawing.ts";
import { CLUSTER_ADMIN, holderFace, objectFace } from "./faces.ts";

export function drawBindings(drawing: Drawing, model: AccessModel, subject: Holder): void {
  const user = userOf(subject);
  const evidence = whyClusterAdmin(model, user);
  if (evidence) {
    const last =
      evidence.by === "rbac"
        ? drawGrant(drawing, subject, evidence)
        : drawNamed(drawing, subject, { kind: "Group", name: MASTERS });
    drawing.next(last, "allows", CLUSTER_ADMIN).grounds.push({ evidence });
  }
  drawing.marking = false;
  for (const grant of grantsOfUser(model, user)) drawGrant(drawing, subject, grant);
}

/** The group or rule that gives the user every right, if there is one. */
export function whyClusterAdmin(model: AccessModel, user: UserInfo): Evidence | undefined {
  if (user.groups.includes(MASTERS)) return { by: "masters" };
  for (const grant of grantsOfUser(model, user).filter(({ binding }) => binding.namespace === "")) {
    const rule = rulesOfGrant(model, grant).find((each) => coversEverything([each]));
    if (rule) return rulePath(model, grant, rule);
  }
  return undefined;
}

function drawGrant(drawing: Drawing, subject: Holder, grant: Grant): DrawnBox {
  const named = drawNamed(drawing, subject, holderOf(grant.subject));
  return drawing.next(drawing.next(named, "is named in", objectFace(grant.binding)), "binds", objectFace(grant.role));
}

/** Whom a binding names: the subject itself, or one of its groups. */
function drawNamed(drawing: Drawing, subject: Holder, named: Holder): DrawnBox {
  const isGroup = named.kind === "Group" && holderText(named) !== holderText(subject);
  return isGroup ? drawing.next(drawing.root, "is in", holderFace(named)) : drawing.root;
}
