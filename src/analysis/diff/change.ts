import type { ObjectName } from "../../authz/evidence.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";
import type { Origin } from "../../sources/inventory/inventory.ts";
import type { Subject } from "../shared/subjects.ts";

export interface ScopedRule {
  /** "" is cluster-wide. */
  readonly namespace: string;
  readonly rule: PolicyRule;
}

export interface BindingCause {
  readonly by: "rbac";
  readonly binding: ObjectName;
  readonly bindingOrigin?: Origin;
  readonly role: ObjectName;
  readonly aggregatedFrom?: string;
  readonly ruleOrigin?: Origin;
}

export interface TieCause {
  readonly by: "node-tie";
  readonly chain: readonly ObjectName[];
  /** That of the chain's first object. */
  readonly origin?: Origin;
}

/** Requests that one side allows the subject and the other does not. */
export interface AccessChange extends ScopedRule {
  readonly subject: Subject;
  /** The parts of `rule` that both sides allow. A wildcard minus a word cannot be written as a rule. */
  readonly except: readonly ScopedRule[];
  /** What grants it, on the side that allows it. */
  readonly because: BindingCause | TieCause;
}
