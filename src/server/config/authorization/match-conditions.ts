// Compiles and evaluates an authorization webhook's `matchConditions`.
// Upstream: k8s.io/apiserver/pkg/authorization/cel.
import type { Webhook } from "../../../authz/webhook/webhook-authorizer.ts";
import { messageOf } from "../../../base/usage-error.ts";
import { Budget, CelCompileError, compile, type Program, types } from "../../../cel/index.ts";
import type { ConfigSection } from "../config-section.ts";

const MAX_CONDITIONS = 64;
/** For all of a webhook's conditions on one request. */
const COST_LIMIT = 2_500_000;
const VERSION_FIELD = "matchConditionSubjectAccessReviewVersion";

const { string, list, map, object } = types;
const SELECTOR = object("kubernetes.SelectorAttributes", {
  rawSelector: string,
  requirements: list(object("kubernetes.SelectorRequirement", { key: string, operator: string, values: list(string) })),
});
const REQUEST = object("kubernetes.SubjectAccessReviewSpec", {
  resourceAttributes: object("kubernetes.ResourceAttributes", {
    namespace: string,
    verb: string,
    group: string,
    version: string,
    resource: string,
    subresource: string,
    name: string,
    fieldSelector: SELECTOR,
    labelSelector: SELECTOR,
  }),
  nonResourceAttributes: object("kubernetes.NonResourceAttributes", { path: string, verb: string }),
  user: string,
  groups: list(string),
  extra: map(string, list(string)),
  uid: string,
});

export function compileMatchConditions(webhook: ConfigSection): Webhook["matches"] {
  const conditions = webhook.sections("matchConditions", ["expression"]);
  if (conditions.length > 0 || webhook.text(VERSION_FIELD)) webhook.oneOf(VERSION_FIELD, ["v1"]);
  if (conditions.length > MAX_CONDITIONS) throw webhook.problem("matchConditions", `may be ${MAX_CONDITIONS} at most`);
  const programs = conditions.map((condition, index) => compileCondition(condition, conditions.slice(0, index)));
  return programs.length === 0 ? undefined : (request) => evaluateConditions(programs, request);
}

function compileCondition(condition: ConfigSection, earlier: readonly ConfigSection[]): Program {
  const expression = condition.required("expression");
  const duplicate = earlier.find((other) => other.text("expression") === expression);
  if (duplicate) throw condition.problem("expression", `is the same as that of ${duplicate.path}`);
  try {
    return compile(expression, { variables: { request: REQUEST }, result: types.bool });
  } catch (thrown) {
    throw thrown instanceof CelCompileError ? condition.problem("expression", thrown.message) : thrown;
  }
}

/** Any false condition skips the webhook, even if another failed to evaluate. Otherwise a failure throws. */
function evaluateConditions(programs: readonly Program[], request: unknown): boolean {
  const budget = new Budget(COST_LIMIT);
  let failure: string | undefined;
  for (const [index, program] of programs.entries()) {
    try {
      if (program.evaluate({ request }, budget) === false) return false;
    } catch (thrown) {
      failure ??= `matchConditions[${index}]: ${messageOf(thrown)}`;
    }
  }
  if (failure) throw new Error(failure);
  return true;
}
