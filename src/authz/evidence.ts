// Why a decision was made, as data. `explain.ts` turns it into text.
import type { BindingSubject, PolicyRule } from "../model/types/rbac.ts";

export interface ObjectName {
  readonly kind: string;
  /** "" for a cluster-scoped object. */
  readonly namespace: string;
  readonly name: string;
}

export interface RbacEvidence {
  readonly by: "rbac";
  readonly binding: ObjectName;
  /** A ServiceAccount's namespace is filled in where the binding leaves it out. */
  readonly subject: BindingSubject;
  readonly role: ObjectName;
  readonly rule: PolicyRule;
  /** The ClusterRole in which the rule is written, where `role` has it through aggregation. */
  readonly aggregatedFrom?: string;
}

export type Evidence =
  /** The caller is in `system:masters`. */
  | { readonly by: "masters" }
  | { readonly by: "always-allow" }
  | RbacEvidence
  /** The line of the policy file. */
  | { readonly by: "abac"; readonly line: number }
  | { readonly by: "webhook"; readonly name: string }
  /** The objects that lead from the node to the one asked for, which comes last. */
  | { readonly by: "node-tie"; readonly node: string; readonly chain: readonly ObjectName[] }
  /** `own`: the request names the node or selects by it. `any`: any node may ask; NodeRestriction checks writes. */
  | { readonly by: "node-rule"; readonly node: string; readonly scope: "own" | "any" };
