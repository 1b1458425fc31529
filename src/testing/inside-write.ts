// The checks that a server makes inside a write. Unlike in a request, a star in one of them stands for "every".
import { permissionFor, type ScopedRule } from "../analysis/shared/scoped-rules.ts";
import type { Attributes, ResourceAttributes } from "../model/attributes.ts";

/** A check for every object's finalizers only spares the server the checks for each owner, which follow a "no". */
export function isShortcut(action: Attributes): boolean {
  return action.path === undefined && action.resource === "*" && action.subresource === "finalizers";
}

/** The same check in the form of a request, as far as one can say it. */
export function withoutStars(action: ResourceAttributes): ResourceAttributes {
  const { namespace, name } = action;
  return { ...action, namespace: namespace === "*" ? "" : namespace, name: name === "*" ? "" : name };
}

/** The rule that passes the check. It has a wildcard only where the check has one. */
export function permissionInsideWrite(action: ResourceAttributes): ScopedRule | undefined {
  const { group, resource } = action;
  if (resource !== "*") return permissionFor(withoutStars(action));
  const permission = permissionFor({ ...withoutStars(action), group: "", resource: "any" });
  return permission && { ...permission, rule: { ...permission.rule, apiGroups: [group], resources: [resource] } };
}
