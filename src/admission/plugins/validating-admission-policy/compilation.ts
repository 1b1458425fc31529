// Compiles the expressions of a ValidatingAdmissionPolicy. Import this lazily: it loads CEL.
// Upstream: k8s.io/apiserver/pkg/admission/plugin/cel/compile.go.
import {
  AUTHORIZER_VARIABLES,
  CelCompileError,
  type CelType,
  compile,
  type Program,
  types,
} from "../../../cel/index.ts";
import { invalidValue, required } from "../../../model/causes.ts";
import type { StatusCause } from "../../../model/status.ts";
import type { PolicySpec, Validation } from "../../../model/types/admission-policy.ts";
import { REQUEST_VARIABLES, type VariableTypes } from "../../shared/cel-variables.ts";

export interface CompiledValidation {
  readonly source: Validation;
  readonly check: Program;
  readonly message: Program | undefined;
}

export interface CompiledPolicy {
  readonly variables: ReadonlyMap<string, Program>;
  readonly validations: readonly CompiledValidation[];
  readonly annotations: readonly { readonly key: string; readonly value: Program }[];
  /** The expressions that do not compile. If there are any, the rest is incomplete and must not be run. */
  readonly problems: readonly StatusCause[];
}

type TryCompile = (
  field: string,
  expression: string,
  variables: VariableTypes,
  ...result: CelType[]
) => Program | undefined;

/** Keyed by the stored spec, so that the programs are collected when their policy is replaced. */
const cache = new WeakMap<PolicySpec, CompiledPolicy>();

export function compilePolicyCached(spec: PolicySpec): CompiledPolicy {
  const policy = cache.get(spec) ?? compilePolicy(spec);
  cache.set(spec, policy);
  return policy;
}

export function conditionVariables(spec: PolicySpec): VariableTypes {
  return { ...dataVariables(spec), ...AUTHORIZER_VARIABLES };
}

function dataVariables({ paramKind }: PolicySpec): VariableTypes {
  return paramKind ? { ...REQUEST_VARIABLES, params: types.dyn } : REQUEST_VARIABLES;
}

export function compilePolicy(spec: PolicySpec): CompiledPolicy {
  const problems: StatusCause[] = [];
  const tryCompile = collectingCompiler(problems);
  const { programs, type } = compileVariables(spec, tryCompile);
  const messageVariables = { ...dataVariables(spec), variables: type };
  const allVariables = { ...messageVariables, ...AUTHORIZER_VARIABLES };
  const validations = (spec.validations ?? []).flatMap((source, i) => {
    const { expression, messageExpression: text } = source;
    const path = `spec.validations[${i}]`;
    const check = tryCompile(`${path}.expression`, expression, allVariables, types.bool);
    const message = text ? tryCompile(`${path}.messageExpression`, text, messageVariables, types.string) : undefined;
    return check ? [{ source, check, message }] : [];
  });
  const annotations = (spec.auditAnnotations ?? []).flatMap(({ key, valueExpression }, i) => {
    const value = tryCompile(
      `spec.auditAnnotations[${i}].valueExpression`,
      valueExpression,
      allVariables,
      types.string,
      types.null,
    );
    return value ? [{ key, value }] : [];
  });
  return { variables: programs, validations, annotations, problems };
}

/** Each variable is declared after it is compiled, so it can refer only to earlier ones. */
function compileVariables(spec: PolicySpec, tryCompile: TryCompile): { programs: Map<string, Program>; type: CelType } {
  const programs = new Map<string, Program>();
  const fields = new Map<string, { key: string; type: CelType }>();
  const type = { ...types.object("variables", {}), fields };
  const known = { ...conditionVariables(spec), variables: type };
  for (const [i, { name, expression }] of (spec.variables ?? []).entries()) {
    const program = tryCompile(`spec.variables[${i}].expression`, expression, known);
    if (program) programs.set(name, program);
    fields.set(name, { key: name, type: program?.resultType ?? types.dyn });
  }
  return { programs, type };
}

/** Returns a compile function that adds each error to `problems` instead of throwing it. */
function collectingCompiler(problems: StatusCause[]): TryCompile {
  return (field, expression, variables, ...result) => {
    try {
      if (expression.trim()) return compile(expression, { variables, result });
      problems.push(required(field));
    } catch (thrown) {
      if (!(thrown instanceof CelCompileError)) throw thrown;
      problems.push(invalidValue(field, expression, `compilation failed: ${thrown.message}`));
    }
    return undefined;
  };
}
