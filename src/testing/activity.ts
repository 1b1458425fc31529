// What each user needs of authorization while a server runs.
import type { AdmissionRequest } from "../admission/plugin.ts";
import type { ObjectName } from "../authz/evidence.ts";
import { bindingEscalationCheck, type EscalationCheck, roleEscalationCheck } from "../authz/rbac/escalation-check.ts";
import type { RbacIndex } from "../authz/rbac/rbac-index.ts";
import type { Attributes } from "../model/attributes.ts";
import { RBAC_GROUP, type Role, type RoleBinding } from "../model/types/rbac.ts";
import type { Decision } from "../server/api/test-hooks.ts";
import { withoutStars } from "./inside-write.ts";

/** A role or binding that a user wrote, and that the escalation check looked at. */
export interface RbacWrite extends EscalationCheck {
  readonly object: ObjectName;
  readonly aggregates: boolean;
  /** Whether the user was allowed `escalate` or `bind`. If not, it held the rules that it granted. */
  readonly bypassed: boolean;
}

export interface Usage {
  /** What was allowed for a user's requests, without `escalate` and `bind`. */
  readonly actions: readonly Attributes[];
  readonly rbacWrites: readonly RbacWrite[];
}

interface UserActivity {
  readonly actions: Map<string, Attributes>;
  readonly rbacWrites: Map<string, RbacWrite>;
  /** Whether each `escalate` or `bind` was allowed. A write that changes no grant asks for neither. */
  readonly bypasses: Map<string, boolean>;
}

type NeedListener = (username: string, need: { action: Attributes } | { rbacWrite: RbacWrite }) => void;

export class Activity {
  readonly #byUsername = new Map<string, UserActivity>();
  readonly #onNew: NeedListener | undefined;

  /** `onNew` hears of each need the first time that a user has it. */
  constructor(onNew?: NeedListener) {
    this.#onNew = onNew;
  }

  usageOf(username: string): Usage {
    const { actions, rbacWrites } = this.#activityOf(username);
    return { actions: [...actions.values()], rbacWrites: [...rbacWrites.values()] };
  }

  recordDecision({ user, action: checked, verdict, isInsideWrite }: Decision): void {
    const action = isInsideWrite && checked.path === undefined ? withoutStars(checked) : checked;
    const { actions, bypasses } = this.#activityOf(user.username);
    const allowed = verdict.decision === "allow";
    if (isBypassPermission(action)) bypasses.set(attributesKey(action), allowed);
    else if (allowed) {
      for (const each of withListFallback(action)) {
        const key = attributesKey(each);
        if (!actions.has(key)) this.#onNew?.(user.username, { action: each });
        actions.set(key, each);
      }
    }
  }

  /** For a write that is past the escalation check, which a dry run and the create of an existing object also need. */
  recordWrite(write: AdmissionRequest, roles: RbacIndex): void {
    if (write.kind.group !== RBAC_GROUP || !write.object) return;
    const { rbacWrites, bypasses } = this.#activityOf(write.user.username);
    if (bypasses.size === 0) return;
    const check = escalationChecksFor(write, roles).find(({ bypassPermission }) =>
      bypasses.has(attributesKey(bypassPermission)),
    );
    if (!check) return;
    const object = { kind: write.kind.kind, namespace: write.namespace, name: write.name };
    const aggregates = [write.object, write.oldObject].some((each) => (each as Role | undefined)?.aggregationRule);
    const entry = {
      ...check,
      object,
      aggregates,
      bypassed: bypasses.get(attributesKey(check.bypassPermission)) === true,
    };
    const key = JSON.stringify(entry);
    if (!rbacWrites.has(key)) this.#onNew?.(write.user.username, { rbacWrite: entry });
    rbacWrites.set(key, structuredClone(entry));
  }

  #activityOf(username: string): UserActivity {
    const activity = this.#byUsername.get(username) ?? {
      actions: new Map(),
      rbacWrites: new Map(),
      bypasses: new Map(),
    };
    this.#byUsername.set(username, activity);
    return activity;
  }
}

/** `escalate` is checked for the name in the URL, and admission cannot tell whether the URL had one. */
function escalationChecksFor(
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
function withListFallback(action: Attributes): Attributes[] {
  return action.path === undefined && action.verb === "watch" ? [action, { ...action, verb: "list" }] : [action];
}

function isBypassPermission(action: Attributes): boolean {
  return action.path === undefined && ["escalate", "bind"].includes(action.verb);
}

/** No rule can tell versions or selectors apart. */
export function attributesKey(action: Attributes): string {
  if (action.path !== undefined) return JSON.stringify([action.verb, action.path]);
  const { verb, group, resource, subresource, namespace, name } = action;
  return JSON.stringify([verb, group, resource, subresource, namespace, name]);
}
