// Answers the authorization checks of an install, and records those that the identity would fail.
import type { Destination } from "../../../../analysis/preflight/objects.ts";
import { type Gap, placeOf, type Reason } from "../../../../analysis/preflight/steps.ts";
import { objectText } from "../../../../analysis/shared/rule-text.ts";
import { permissionFor, type ScopedRule } from "../../../../analysis/shared/scoped-rules.ts";
import { allows } from "../../../../authz/authorizer.ts";
import { coverageCost, uncoveredRules } from "../../../../authz/rbac/coverage.ts";
import { MAX_COVERAGE_COST } from "../../../../authz/rbac/escalation-check.ts";
import { UsageError } from "../../../../base/usage-error.ts";
import type { Attributes, ResourceAttributes } from "../../../../model/attributes.ts";
import { EVERYTHING, type PolicyRule, type Role } from "../../../../model/types/rbac.ts";
import type { UserInfo } from "../../../../model/users.ts";
import { isShortcut, permissionInsideWrite } from "../../../../testing/inside-write.ts";
import type { ScratchServer } from "./scratch-server.ts";

/**
 * Holding a role's rules is preferred to `escalate`, which allows any rules at all. `bind` on one name is preferred to
 * holding that role's rules, since it gives nothing until it is used.
 */
export class Checks {
  readonly gaps: Gap[] = [];
  readonly #server: ScratchServer;
  readonly #user: UserInfo;
  readonly #renamed: readonly Destination[];

  constructor(server: ScratchServer, user: UserInfo, targets: readonly Destination[]) {
    this.#server = server;
    this.#user = user;
    this.#renamed = targets.filter(({ hasChangingName }) => hasChangingName);
  }

  /** For a request of the installer. */
  async require(reason: Reason, asked: ResourceAttributes, target?: Destination, caution?: string): Promise<void> {
    const action = this.#forAnyName(asked);
    if (await this.#allows(action)) return;
    const permission = permissionFor(action);
    if (!permission) {
      const place = target ? `${target.file}:${target.line}` : "the release";
      throw new UsageError(`${place}: no server has such a namespace, API group or resource; correct the object`);
    }
    this.#record(reason, target, [permission], caution);
  }

  /** For a check that the server makes inside a write. False leaves it to the server to try another way. */
  async may(asked: Attributes, target: Destination): Promise<boolean> {
    const action = asked.path === undefined ? this.#forAnyName(asked) : asked;
    if (await this.#allows(action)) return true;
    if (action.path !== undefined || isShortcut(action)) return false;
    if (action.verb === "escalate") return this.#escalate(action, target);
    if (action.verb === "bind") return this.#bind(asked as ResourceAttributes, target);
    const permission = permissionInsideWrite(action);
    if (permission) this.#record("check", target, [permission], whyChecked(action, target));
    return permission !== undefined;
  }

  /** An object whose name changes needs a rule without names. */
  #forAnyName(action: ResourceAttributes): ResourceAttributes {
    const isRenamed = this.#renamed.some(({ resource, name }) => resource === action.resource && name === action.name);
    return isRenamed ? { ...action, name: "" } : action;
  }

  #escalate(action: ResourceAttributes, target: Destination): boolean {
    const { object, oldObject } = this.#server.rbacWrite() ?? {};
    const [role, old] = [object as Role, oldObject as Role | undefined];
    const aggregates = role.aggregationRule || old?.aggregationRule;
    const lacking = this.#lacking(target, aggregates ? EVERYTHING : (role.rules ?? []));
    if (lacking?.length === 0) return false;
    if (lacking && !aggregates) {
      this.#record(
        "hold",
        target,
        lacking.map((rule) => ({ namespace: target.namespace, rule })),
      );
      return true;
    }
    const why = aggregates
      ? "aggregates, which takes escalate or every permission there is"
      : "is too large to check for privilege escalation, which takes escalate";
    return this.#bypass("escalate", action, target, why);
  }

  #bind(action: ResourceAttributes, target: Destination): boolean {
    const kind = action.resource === "roles" ? "Role" : "ClusterRole";
    const rules = this.#server.engine.rbac.roleRules(kind, action.namespace, action.name);
    if (rules && this.#lacking(target, rules)?.length === 0) return false;
    const why = rules ? "whose rules the identity does not hold" : "which does not exist at that point of the install";
    return this.#bypass("bind", this.#forAnyName(action), target, `binds ${kind} ${action.name}, ${why}`);
  }

  #bypass(reason: Reason, action: ResourceAttributes, target: Destination, why: string): boolean {
    const permission = permissionFor(action);
    if (permission) this.#record(reason, target, [permission], `${objectText(target)} ${why}.`);
    return permission !== undefined;
  }

  /** Undefined if there is too much to compare. */
  #lacking({ namespace }: Destination, wanted: readonly PolicyRule[]): PolicyRule[] | undefined {
    const held = this.#server.engine.rbac.rulesFor(this.#user, namespace).rules;
    const cost = Math.max(coverageCost(held, wanted), coverageCost(wanted, wanted));
    return cost > MAX_COVERAGE_COST ? undefined : [...uncoveredRules(held, wanted)];
  }

  #allows(action: Attributes): Promise<boolean> {
    return allows(this.#server.authorizer, { user: this.#user, action });
  }

  #record(reason: Reason, target: Destination | undefined, permissions: ScopedRule[], caution?: string): void {
    this.gaps.push({ reason, ...(target && { object: placeOf(target) }), permissions, ...(caution && { caution }) });
  }
}

function whyChecked({ verb, resource }: ResourceAttributes, target: Destination): string {
  if (!["get", "list"].includes(verb))
    return `${objectText(target)} names an owner, which OwnerReferencesPermissionEnforcement checks where it is on.`;
  const unknown =
    resource === "*" ? " Their kind is not known at that point of the install, so that takes a wildcard." : "";
  return `The author of ${objectText(target)} must be able to read its parameters.${unknown}`;
}
