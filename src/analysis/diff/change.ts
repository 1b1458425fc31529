// One entry of an access diff. These types are printed as JSON.

import type { ObjectName } from "../../authz/evidence.ts";
import type { Origin } from "../../sources/inventory/inventory.ts";
import type { ScopedRule } from "../shared/scoped-rules.ts";
import type { Subject } from "../shared/subjects.ts";

export type { ScopedRule };

export interface BindingCause {
  readonly by: "rbac";
  readonly binding: ObjectName;
  readonly bindingOrigin?: Origin;
  readonly role: ObjectName;
  readonly aggregatedFrom?: string;
  readonly ruleOrigin?: Origin;
  /** "role" where both sides bind the subject to this role by this binding, so that the rules are what differs. */
  readonly changed: "binding" | "role";
}

export interface NodeGraphCause {
  readonly by: "node-tie";
  readonly chain: readonly ObjectName[];
  /** Where the chain's first object is written. */
  readonly origin?: Origin;
}

/** Requests that one side allows the subject and the other does not. */
export interface AccessChange extends ScopedRule {
  readonly subject: Subject;
  /** The parts of `rule` that both sides allow. A wildcard minus a word cannot be written as a rule. */
  readonly except: readonly ScopedRule[];
  /** What grants it, on the side that allows it. */
  readonly because: BindingCause | NodeGraphCause;
}
