// The rules and mappings of one issuer in the file of --authentication-config.
import type { ClaimRule, Expression, ExpressionRule, JwtIssuer, Mapping } from "../../../authn/jwt/issuer.ts";
import { CelCompileError, compile, type Program, types } from "../../../cel/index.ts";
import { dnsSubdomain } from "../../../model/names.ts";
import type { ConfigSection } from "../config-section.ts";

type ClaimHandling = Omit<JwtIssuer, "location" | "audiences" | "algorithms">;

const PREFIXED = ["claim", "prefix", "expression"];
const EXTRA_KEY = /^([^/]+)\/[a-z0-9/\-._~%!$&'()*+,;=:]+$/;
const RESERVED_DOMAIN = /(^|\.)(k8s|kubernetes)\.io$/;

export function claimHandlingOf(entry: ConfigSection): ClaimHandling {
  const mappings =
    entry.section("claimMappings", ["username", "groups", "uid", "extra"]) ?? entry.missing("claimMappings");
  const username = mappings.section("username", PREFIXED) ?? mappings.missing("username");
  const extra = mappings.sections("extra", ["key", "valueExpression"]);
  const claimRules = entry.sections("claimValidationRules", ["claim", "requiredValue", "expression", "message"]);
  const userRules = entry.sections("userValidationRules", ["expression", "message"]);
  refuseRepeats(extra, "key");
  refuseRepeats(claimRules, "claim");
  refuseRepeats(claimRules, "expression");
  refuseRepeats(userRules, "expression");
  requireVerifiedEmail(username, extra, claimRules);
  return {
    claimRules: claimRules.map(claimRuleOf),
    username: prefixedMappingOf(username) ?? mappings.missing("username"),
    groups: prefixedMappingOf(mappings.section("groups", PREFIXED)),
    uid: mappingOf(mappings.section("uid", ["claim", "expression"])),
    extra: new Map(extra.map(extraOf)),
    userRules: userRules.map((rule) => expressionRuleOf(rule, "user")),
  };
}

export function refuseRepeats(sections: readonly ConfigSection[], field: string): void {
  const values = sections.map((section) => section.text(field));
  const repeat = sections.find((_, index) => values[index] !== undefined && values.indexOf(values[index]) < index);
  if (repeat) throw repeat.problem(field, "repeats an earlier one");
}

/** Many issuers let a user type in any address. */
function requireVerifiedEmail(username: ConfigSection, extra: ConfigSection[], rules: ConfigSection[]): void {
  if (!readsClaim(username, "expression", "email")) return;
  if ([username, ...rules].some((section) => readsClaim(section, "expression", "email_verified"))) return;
  if (extra.some((section) => readsClaim(section, "valueExpression", "email_verified"))) return;
  throw username.problem(
    "expression",
    "reads claims.email, so claims.email_verified must be read here, in an extra's valueExpression or in a claim validation rule",
  );
}

function claimOf(section: ConfigSection): string | undefined {
  const claim = section.text("claim");
  if (claim && section.text("expression")) throw section.problem("", "can have claim or expression, but not both");
  return claim;
}

function mappingOf(section: ConfigSection | undefined): Mapping | undefined {
  if (!section) return undefined;
  const claim = claimOf(section);
  if (claim) return { claim, prefix: section.text("prefix") ?? "" };
  return section.text("expression") ? { expression: expressionOf(section, "expression", "claims", "any") } : undefined;
}

function prefixedMappingOf(section: ConfigSection | undefined): Mapping | undefined {
  const mapping = mappingOf(section);
  if (!section || !mapping) return undefined;
  if ("claim" in mapping && !section.has("prefix"))
    throw section.problem("prefix", 'is required with claim: give "" for none');
  if ("expression" in mapping && section.has("prefix"))
    throw section.problem("prefix", "cannot stand beside expression");
  return mapping;
}

function claimRuleOf(rule: ConfigSection): ClaimRule {
  const claim = claimOf(rule);
  if (!claim && !rule.text("expression")) throw rule.problem("", "needs claim or expression");
  const misplaced = claim ? "message" : "requiredValue";
  if (rule.text(misplaced)) throw rule.problem(misplaced, `cannot stand beside ${claim ? "claim" : "expression"}`);
  return claim ? { claim, requiredValue: rule.text("requiredValue") ?? "" } : expressionRuleOf(rule, "claims");
}

function expressionRuleOf(rule: ConfigSection, variable: Variable): ExpressionRule {
  const expression = expressionOf(rule, "expression", variable, "bool");
  return { expression, message: rule.text("message") ?? rule.required("expression") };
}

function extraOf(mapping: ConfigSection): [string, Expression] {
  const key = mapping.required("key");
  const [, domain] = EXTRA_KEY.exec(key) ?? [];
  if (!domain || dnsSubdomain(domain))
    throw mapping.problem("key", "must be a lower-case domain and a path, such as example.com/tenant");
  if (RESERVED_DOMAIN.test(domain)) throw mapping.problem("key", "must not be under k8s.io or kubernetes.io");
  return [key, expressionOf(mapping, "valueExpression", "claims", "any")];
}

// The CEL in the file of --authentication-config.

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
