// The ValidatingAdmissionPolicies that a cluster surely enforces, each with a binding that denies.
import {
  type CompiledPolicy,
  compilePolicyCached,
  conditionVariables,
} from "../../../admission/plugins/validating-admission-policy/compilation.ts";
import { memoized } from "../../../base/collections.ts";
import { CelCompileError, compile, type Program, types } from "../../../cel/index.ts";
import { isAtLeast, type KubeVersion } from "../../../model/kube-version.ts";
import {
  ADMISSION_POLICIES,
  ADMISSION_POLICY_BINDINGS,
  type Policy,
  type PolicyBinding,
} from "../../../model/types/admission-policy.ts";
import { type AccessModel, nameOf } from "../../shared/access-model.ts";

export interface EnforcedPolicy {
  readonly policy: Policy;
  readonly binding: PolicyBinding;
}

export interface PolicyPrograms extends CompiledPolicy {
  readonly conditions: readonly Program[];
}

/**
 * The first version that takes each part of CEL in a new policy. That is one after the version that has it, so that a
 * cluster can be rolled back. Upstream: k8s.io/apiserver/pkg/cel/environment/base.go.
 */
const LATER_CEL: readonly (readonly [KubeVersion, RegExp])[] = [
  ["1.31", /\b(?:ip|isIP|cidr|isCIDR|ip\s*\.\s*isCanonical)\s*\(/],
  ["1.32", /\bformat\s*\.\s*\w+\s*\(|\.\s*(?:fieldSelector|labelSelector)\s*\(/],
  ["1.33", /\.\s*(?:all|exists|exists_one|existsOne|transform\w+)\s*\(\s*\w+\s*,\s*\w+\s*,/],
  ["1.33", /\.\s*(?:first|last|unwrap|unwrapOpt)\s*\(/],
  ["1.34", /\b(?:semver|isSemver)\s*\(/],
];

/** Nothing is compiled until a policy concerns some step. */
export const enforcedPolicies = memoized((model: AccessModel): readonly EnforcedPolicy[] => {
  const policies = new Map(model.all(ADMISSION_POLICIES).map((policy) => [policy.metadata.name, policy]));
  const enforced = model.all(ADMISSION_POLICY_BINDINGS).flatMap((binding) => {
    const policy = policies.get(binding.spec?.policyName);
    const denies =
      policy?.spec?.matchConstraints?.resourceRules?.length && binding.spec.validationActions?.includes("Deny");
    return denies && isAccepted(model, policy) ? [{ policy, binding }] : [];
  });
  const keyOf = ({ policy, binding }: EnforcedPolicy): string => `${policy.metadata.name} ${binding.metadata.name}`;
  return enforced.sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
});

/** Whether a cluster of this version has the policy once it is applied. */
function isAccepted(model: AccessModel, policy: Policy): boolean {
  if (!model.hasFeature("ValidatingAdmissionPolicy")) return false;
  if (model.find(nameOf(policy))?.origin.from === "cluster") return true;
  const { matchConditions = [], variables = [], validations = [], auditAnnotations = [] } = policy.spec;
  const text = [
    ...[...matchConditions, ...variables, ...validations].map(({ expression }) => expression),
    ...validations.map(({ messageExpression }) => messageExpression),
    ...auditAnnotations.map(({ valueExpression }) => valueExpression),
  ].join("\n");
  return LATER_CEL.every(([since, pattern]) => isAtLeast(model.version, since) || !pattern.test(text));
}

/** Undefined if an expression does not compile. A server refuses such a policy, or has CEL that kubevouch lacks. */
export const programsOf = memoized(({ spec }: Policy): PolicyPrograms | undefined => {
  const compiled = compilePolicyCached(spec);
  if (compiled.problems.length > 0) return undefined;
  try {
    const options = { variables: conditionVariables(spec), result: types.bool };
    return {
      ...compiled,
      conditions: (spec.matchConditions ?? []).map(({ expression }) => compile(expression, options)),
    };
  } catch (thrown) {
    if (thrown instanceof CelCompileError) return undefined;
    throw thrown;
  }
});
