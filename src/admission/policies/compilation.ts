// A policy's expressions as programs. Import this lazily: it loads CEL.
import { AUTHORIZER_VARIABLES, CelCompileError, type CelType, compile, type Program, types } from "../../cel/index.ts";
import { invalidValue, required } from "../../model/causes.ts";
import type { StatusCause } from "../../model/status.ts";
import type { PolicySpec, Validation } from "../../model/types/admission-policy.ts";
import { type Variables, WRITE_VARIABLES } from "../expressions.ts";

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

type Attempt = (field: string, expression: string, variables: Variables, ...result: CelType[]) => Program | undefined;

/** By the stored spec itself, so the programs go when their policy is replaced. */
const compiled = new WeakMap<PolicySpec, CompiledPolicy>();

export function compiledPolicy(spec: PolicySpec): CompiledPolicy {
  const policy = compiled.get(spec) ?? compilePolicy(spec);
  compiled.set(spec, policy);
  return policy;
}

export function conditionVariables(spec: PolicySpec): Variables {
  return { ...dataVariables(spec), ...AUTHORIZER_VARIABLES };
}

function dataVariables({ paramKind }: PolicySpec): Variables {
  return paramKind ? { ...WRITE_VARIABLES, params: types.dyn } : WRITE_VARIABLES;
}

export function compilePolicy(spec: PolicySpec): CompiledPolicy {
  const problems: StatusCause[] = [];
  const attempt = attemptsNotedIn(problems);
  const { programs, type } = compileVariables(spec, attempt);
  const forMessages = { ...dataVariables(spec), variables: type };
  const all = { ...forMessages, ...AUTHORIZER_VARIABLES };
  const validations = (spec.validations ?? []).flatMap((source, i) => {
    const { expression, messageExpression: text } = source;
    const at = `spec.validations[${i}]`;
    const check = attempt(`${at}.expression`, expression, all, types.bool);
    const message = text ? attempt(`${at}.messageExpression`, text, forMessages, types.string) : undefined;
    return check ? [{ source, check, message }] : [];
  });
  const annotations = (spec.auditAnnotations ?? []).flatMap(({ key, valueExpression }, i) => {
    const value = attempt(
      `spec.auditAnnotations[${i}].valueExpression`,
      valueExpression,
      all,
      types.string,
      types.null,
    );
    return value ? [{ key, value }] : [];
  });
  return { variables: programs, validations, annotations, problems };
}

/** Each is declared after it is compiled, so it can name only earlier ones. */
function compileVariables(spec: PolicySpec, attempt: Attempt): { programs: Map<string, Program>; type: CelType } {
  const programs = new Map<string, Program>();
  const fields = new Map<string, { key: string; type: CelType }>();
  const type = { ...types.object("variables", {}), fields };
  const known = { ...conditionVariables(spec), variables: type };
  for (const [i, { name, expression }] of (spec.variables ?? []).entries()) {
    const program = attempt(`spec.variables[${i}].expression`, expression, known);
    if (program) programs.set(name, program);
    fields.set(name, { key: name, type: program?.resultType ?? types.dyn });
  }
  return { programs, type };
}

function attemptsNotedIn(problems: StatusCause[]): Attempt {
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
