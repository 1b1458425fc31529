// Evaluates one policy, with one parameter object, against a request.
// Upstream: k8s.io/apiserver/pkg/admission/plugin/policy/validating/validator.go.
import {
  AUTHORIZER_VARIABLES,
  type Bindings,
  Budget,
  CelCostError,
  CelError,
  type Program,
  withVariables,
} from "../../../cel/index.ts";
import { usableMessage } from "../../../cel/message-expression.ts";
import type { KubeObject } from "../../../model/objects.ts";
import type { PolicySpec } from "../../../model/types/admission-policy.ts";
import type { AdmissionRequest } from "../../plugin.ts";
import { evaluateMatchConditions } from "../../shared/match-conditions.ts";
import {
  type CompiledPolicy,
  type CompiledValidation,
  compilePolicyCached,
  conditionVariables,
} from "./compilation.ts";
import { PolicyConfigError } from "./params.ts";

export interface ValidationFailure {
  readonly message: string;
  readonly reason?: string | undefined;
  /** The index in the policy's `validations`. */
  readonly index: number;
  /** `no_error` means that the validation was false. For the other types, the failure policy decides. */
  readonly errorType: "no_error" | "invalid_error" | "out_of_budget";
}

export interface PolicyResult {
  readonly failures: readonly ValidationFailure[];
  readonly annotations: readonly { readonly key: string; readonly value: string | CelError }[];
}

type Pause = AdmissionRequest["pause"];

const MAX_COST = 10_000_000;
/** As upstream, an audit annotation that uses `authorizer` compiles, but fails when it is evaluated. */
const NO_AUTHORIZER = Object.fromEntries(Object.keys(AUTHORIZER_VARIABLES).map((name) => [name, null]));

/** Throws a PolicyConfigError for a stored policy that does not compile. */
export async function evaluatePolicy(
  spec: PolicySpec,
  requestBindings: Bindings,
  namespaceObject: () => KubeObject | undefined,
  pause?: Pause,
): Promise<PolicyResult> {
  await pause?.();
  const match = await evaluateMatchConditions(spec.matchConditions ?? [], requestBindings, conditionVariables(spec));
  if (match !== true) {
    const failures: ValidationFailure[] = match
      ? [{ message: match.failure, index: 0, errorType: "invalid_error" }]
      : [];
    return { failures, annotations: [] };
  }
  const policy = compilePolicyCached(spec);
  const [problem] = policy.problems;
  if (problem) throw new PolicyConfigError(`${problem.field}: ${problem.message}`);
  const bindings = { ...requestBindings, namespaceObject };
  return {
    failures: await runValidations(policy, withVariables(bindings, policy.variables), pause),
    annotations: await evaluateAnnotations(
      policy,
      withVariables({ ...bindings, ...NO_AUTHORIZER }, policy.variables),
      pause,
    ),
  };
}

async function runValidations(
  { validations }: CompiledPolicy,
  bindings: Bindings,
  pause: Pause,
): Promise<ValidationFailure[]> {
  const budget = new Budget(MAX_COST);
  const failed: [number, CompiledValidation, unknown][] = [];
  for (const [index, validation] of validations.entries()) {
    await pause?.();
    const result = await tryEvaluate(validation.check, bindings, budget);
    if (result !== true) failed.push([index, validation, result]);
    if (budget.exhausted) break;
  }
  // Messages come last, so that their cost cannot keep a validation from running.
  const failures: ValidationFailure[] = [];
  for (const [index, validation, result] of failed) {
    await pause?.();
    const { expression, reason } = validation.source;
    if (result instanceof CelError) {
      const message = `expression '${oneLine(expression)}' resulted in error: ${result.message}`;
      failures.push({ index, message, errorType: result instanceof CelCostError ? "out_of_budget" : "invalid_error" });
    } else
      failures.push({
        index,
        reason,
        message: await buildMessage(validation, bindings, budget),
        errorType: "no_error",
      });
  }
  return failures;
}

async function buildMessage(
  { source, message }: CompiledValidation,
  bindings: Bindings,
  budget: Budget,
): Promise<string> {
  const computed = message && usableMessage(await tryEvaluate(message, bindings, budget));
  return computed || source.message?.trim() || `failed expression: ${oneLine(source.expression)}`;
}

async function evaluateAnnotations(
  { annotations }: CompiledPolicy,
  bindings: Bindings,
  pause: Pause,
): Promise<PolicyResult["annotations"]> {
  const budget = new Budget(MAX_COST);
  const values = [];
  for (const { key, value } of annotations) {
    await pause?.();
    const result = await tryEvaluate(value, bindings, budget);
    values.push({ key, value: result instanceof CelError ? result : String(result ?? "").trim() });
  }
  return values;
}

/** Returns the program's value, or the CelError that it threw. */
async function tryEvaluate(program: Program, bindings: Bindings, budget: Budget): Promise<unknown> {
  try {
    return await program.evaluate(bindings, budget);
  } catch (thrown) {
    if (thrown instanceof CelError) return thrown;
    throw thrown;
  }
}

function oneLine(text: string): string {
  return text
    .split(/[\n\r]+/)
    .map((line) => line.trim())
    .join(" ")
    .trim();
}
