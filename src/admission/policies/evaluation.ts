// What one policy, with one parameter, makes of a write.
import {
  AUTHORIZER_VARIABLES,
  type Bindings,
  Budget,
  CelCostError,
  CelError,
  type Program,
  withVariables,
} from "../../cel/index.ts";
import { usableMessage } from "../../model/computed-message.ts";
import type { KubeObject } from "../../model/objects.ts";
import type { PolicySpec } from "../../model/types/admission-policy.ts";
import { evaluateConditions } from "../conditions.ts";
import { type CompiledPolicy, type CompiledValidation, compiledPolicy, conditionVariables } from "./compilation.ts";
import { Misconfigured } from "./parameters.ts";

export interface Failure {
  readonly message: string;
  readonly reason?: string | undefined;
  /** The validation's place in the policy. */
  readonly index: number;
  /** `no_error` is a validation that is false. On the others the failure policy decides. */
  readonly errorType: "no_error" | "invalid_error" | "out_of_budget";
}

export interface Evaluation {
  readonly failures: readonly Failure[];
  readonly annotations: readonly { readonly key: string; readonly value: string | CelError }[];
}

const MOST_COST = 10_000_000;
/** As upstream, an audit annotation may name the authorizer, but fails when it asks. */
const NO_AUTHORIZER = Object.fromEntries(Object.keys(AUTHORIZER_VARIABLES).map((name) => [name, null]));

/** Throws Misconfigured for a stored policy that does not compile. */
export async function evaluatePolicy(
  spec: PolicySpec,
  write: Bindings,
  namespaceObject: () => KubeObject | undefined,
): Promise<Evaluation> {
  const verdict = await evaluateConditions(spec.matchConditions ?? [], write, conditionVariables(spec));
  if (verdict !== true) {
    const failures: Failure[] = verdict ? [{ message: verdict.failure, index: 0, errorType: "invalid_error" }] : [];
    return { failures, annotations: [] };
  }
  const policy = compiledPolicy(spec);
  const [problem] = policy.problems;
  if (problem) throw new Misconfigured(`${problem.field}: ${problem.message}`);
  const bindings = { ...write, namespaceObject };
  return {
    failures: await failuresOf(policy, withVariables(bindings, policy.variables)),
    annotations: await annotationsOf(policy, withVariables({ ...bindings, ...NO_AUTHORIZER }, policy.variables)),
  };
}

async function failuresOf({ validations }: CompiledPolicy, bindings: Bindings): Promise<Failure[]> {
  const budget = new Budget(MOST_COST);
  const faults: [number, CompiledValidation, unknown][] = [];
  for (const [index, validation] of validations.entries()) {
    const result = await resultOf(validation.check, bindings, budget);
    if (result !== true) faults.push([index, validation, result]);
    if (budget.exhausted) break;
  }
  // Messages come last, so that their cost cannot keep a validation from running.
  const failures: Failure[] = [];
  for (const [index, validation, result] of faults) {
    const { expression, reason } = validation.source;
    if (result instanceof CelError) {
      const message = `expression '${oneLine(expression)}' resulted in error: ${result.message}`;
      failures.push({ index, message, errorType: result instanceof CelCostError ? "out_of_budget" : "invalid_error" });
    } else failures.push({ index, reason, message: await textOf(validation, bindings, budget), errorType: "no_error" });
  }
  return failures;
}

async function textOf({ source, message }: CompiledValidation, bindings: Bindings, budget: Budget): Promise<string> {
  const computed = message && usableMessage(await resultOf(message, bindings, budget));
  return computed || source.message?.trim() || `failed expression: ${oneLine(source.expression)}`;
}

async function annotationsOf({ annotations }: CompiledPolicy, bindings: Bindings): Promise<Evaluation["annotations"]> {
  const budget = new Budget(MOST_COST);
  const values = [];
  for (const { key, value } of annotations) {
    const result = await resultOf(value, bindings, budget);
    values.push({ key, value: result instanceof CelError ? result : String(result ?? "").trim() });
  }
  return values;
}

/** The value, or the CelError. */
async function resultOf(program: Program, bindings: Bindings, budget: Budget): Promise<unknown> {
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
