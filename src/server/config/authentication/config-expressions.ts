// The CEL in the file of --authentication-config.
import type { Expression } from "../../../authn/jwt/issuer.ts";
import { CelCompileError, compile, type Program, types } from "../../../cel/index.ts";
import type { ConfigSection } from "../config-section.ts";

const VARIABLES = {
  claims: types.map(types.string, types.claim),
  user: types.object("kubernetes.UserInfo", {
    username: types.string,
    uid: types.string,
    groups: types.list(types.string),
    extra: types.map(types.string, types.list(types.string)),
  }),
};

export type Variable = keyof typeof VARIABLES;

export function expressionOf(
  section: ConfigSection,
  field: string,
  variable: Variable,
  result: "bool" | "any",
): Expression {
  const program = programOf(section, field, variable, result);
  return (value) => program.evaluate({ [variable]: value });
}

export function readsClaim(section: ConfigSection, field: string, claim: string): boolean {
  return (
    section.text(field) !== undefined && programOf(section, field, "claims", "any").references.has(`claims.${claim}`)
  );
}

function programOf(section: ConfigSection, field: string, variable: Variable, result: "bool" | "any"): Program {
  try {
    const variables = { [variable]: VARIABLES[variable] };
    return compile(section.required(field), { variables, result: result === "bool" ? types.bool : [] });
  } catch (thrown) {
    throw thrown instanceof CelCompileError ? section.problem(field, thrown.message) : thrown;
  }
}
