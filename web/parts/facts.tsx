// One-line facts that many views show: where something is written, a rule, and where a binding applies.
import type { VNode } from "preact";
import { ruleText } from "../../src/analysis/shared/rule-text.ts";
import type { ObjectName } from "../../src/authz/evidence.ts";
import type { PolicyRule } from "../../src/model/types/rbac.ts";
import type { Origin as Place } from "../../src/sources/inventory/inventory.ts";
import { breakable } from "./links.tsx";

export function Origin({ origin }: { origin: Place | undefined }): VNode | null {
  if (!origin) return null;
  if (origin.from === "file") return <bdi class="origin">{breakable(`${origin.file}:${origin.line}`)}</bdi>;
  return <span class="origin">{origin.from === "defaults" ? "Kubernetes default" : "in the cluster"}</span>;
}

export function Rule({ rule }: { rule: PolicyRule }): VNode {
  return <bdi class="rule">{ruleText(rule)}</bdi>;
}

/** Where a binding holds. */
export function Scope({ binding: { namespace } }: { binding: ObjectName }): VNode {
  return <span class="badge">{namespace === "" ? "cluster-wide" : `in ${namespace}`}</span>;
}
