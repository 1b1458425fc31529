import type { VNode } from "preact";
import { ruleText } from "../../src/analysis/shared/rule-text.ts";
import type { PolicyRule } from "../../src/model/types/rbac.ts";

export function Rule({ rule }: { rule: PolicyRule }): VNode {
  return <bdi class="rule">{ruleText(rule)}</bdi>;
}
