// What each user needs of authorization while a server runs.
import type { AdmissionRequest } from "../admission/plugin.ts";
import type { ObjectName } from "../authz/evidence.ts";
import { bindingEscalationCheck, type EscalationCheck, roleEscalationCheck } from "../authz/rbac/escalation-check.ts";
import type { RbacIndex } from "../authz/rbac/rbac-index.ts";
import type { Attributes } from "../model/attributes.ts";
import { RBAC_GROUP, type Role, type RoleBinding } from "../model/types/rbac.ts";
import type { Decision } from "../server/api/test-hooks.ts";

/** A role or binding that a user wrote, and that the escalation check looked at. */
export interface Granted extends EscalationCheck {
  readonly object: ObjectName;
  readonly aggregates: boolean;
  /** Whether the user was allowed the waiver. If not, it held the rules. */
  readonly waived: boolean;
}

export interface Usage {
  /** What was allowed for a user's requests, without `escalate` and `bind`. */
  readonly actions: readonly Attributes[];
  readonly granted: readonly Granted[];
}

interface Trail {
  readonly actions: Map<string, Attributes>;
  readonly granted: Map<string, Granted>;
  /** Whether each was allowed. The check is skipped for a write that changes no grant, and then it asks for none. */
  readonly waivers: Map<string, boolean>;
}

export class Activity {
  readonly #trails = new Map<string, Trail>();

  usageOf(username: string): Usage {
    const { actions, granted } = this.#trailOf(username);
    return { actions: [...actions.values()], granted: [...granted.values()] };
  }

  noteDecision({ user, action, verdict }: Decision): void {
    const { actions, waivers } = this.#trailOf(user.username);
    const allowed = verdict.decision === "allow";
    if (isWaiver(action)) waivers.set(keyOf(action), allowed);
    else if (allowed) for (const each of withFallback(action)) actions.set(keyOf(each), each);
  }

  /** For a write that is past its kind's guard: a dry run and the create of what exists must pass that too. */
  noteWrite(write: AdmissionRequest, roles: RbacIndex): void {
    if (write.kind.group !== RBAC_GROUP || !write.object) return;
    const { granted, waivers } = this.#trailOf(write.user.username);
    if (waivers.size === 0) return;
    const granting = grantingsOf(write, roles).find(({ bypassPermission: waiver }) => waivers.has(keyOf(waiver)));
    if (!granting) return;
    const object = { kind: write.kind.kind, namespace: write.namespace, name: write.name };
    const aggregates = [write.object, write.oldObject].some((each) => (each as Role | undefined)?.aggregationRule);
    const entry = { ...granting, object, aggregates, waived: waivers.get(keyOf(granting.bypassPermission)) === true };
    granted.set(JSON.stringify(entry), structuredClone(entry));
  }

  #trailOf(username: string): Trail {
    const trail = this.#trails.get(username) ?? { actions: new Map(), granted: new Map(), waivers: new Map() };
    this.#trails.set(username, trail);
    return trail;
  }
}

/** A role's waiver has the name of the URL, and admission cannot tell whether the URL had one. */
function grantingsOf(
  { kind, namespace, name, object, oldObject }: AdmissionRequest,
  roles: RbacIndex,
): EscalationCheck[] {
  if (kind.kind.endsWith("Binding"))
    return [bindingEscalationCheck(roles, object as RoleBinding, namespace) ?? []].flat();
  const resource = `${kind.kind.toLowerCase()}s`;
  return (oldObject ? [name] : [name, ""]).map((asked) =>
    roleEscalationCheck(object as Role, oldObject as Role | undefined, { resource, namespace, name: asked }),
  );
}

/** A client that gets its first state from a watch lists instead where a server cannot do that. Both show the same. */
function withFallback(action: Attributes): Attributes[] {
  return action.path === undefined && action.verb === "watch" ? [action, { ...action, verb: "list" }] : [action];
}

function isWaiver(action: Attributes): boolean {
  return action.path === undefined && ["escalate", "bind"].includes(action.verb);
}

/** No rule can tell versions or selectors apart. */
export function keyOf(action: Attributes): string {
  if (action.path !== undefined) return JSON.stringify([action.verb, action.path]);
  const { verb, group, resource, subresource, namespace, name } = action;
  return JSON.stringify([verb, group, resource, subresource, namespace, name]);
}
