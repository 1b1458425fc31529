// Parses one JWT issuer's validation rules and claim mappings in --authentication-config, and compiles their CEL.
// Upstream: k8s.io/apiserver/pkg/apis/apiserver/validation/validation.go.
import type { ClaimRule, Expression, ExpressionRule, JwtIssuer, Mapping } from "../../../authn/jwt/issuer.ts";
import { CelCompileError, compile, type Program, types } from "../../../cel/index.ts";
import { dnsSubdomain } from "../../../model/names.ts";
import type { ConfigSection } from "../config-section.ts";

type ClaimHandling = Omit<JwtIssuer, "location" | "audiences" | "algorithms">;

const PREFIXED = ["claim", "prefix", "expression"];
const EXTRA_KEY = /^([^/]+)\/[a-z0-9/\-._~%!$&'()*+,;=:]+$/;
const RESERVED_DOMAIN = /(^|\.)(k8s|kubernetes)\.io$/;

export function parseClaimHandling(entry: ConfigSection): ClaimHandling {
  const mappings =
    entry.section("claimMappings", ["username", "groups", "uid", "extra"]) ?? entry.missing("claimMappings");
  const username = mappings.section("username", PREFIXED) ?? mappings.missing("username");
  const extra = mappings.sections("extra", ["key", "valueExpression"]);
  const claimRules = entry.sections("claimValidationRules", ["claim", "requiredValue", "expression", "message"]);
  const userRules = entry.sections("userValidationRules", ["expression", "message"]);
  rejectDuplicates(extra, "key");
  rejectDuplicates(claimRules, "claim");
  rejectDuplicates(claimRules, "expression");
  rejectDuplicates(userRules, "expression");
  requireVerifiedEmail(username, extra, claimRules);
  return {
    claimRules: claimRules.map(parseClaimRule),
    username: parsePrefixedMapping(username) ?? mappings.missing("username"),
    groups: parsePrefixedMapping(mappings.section("groups", PREFIXED)),
    uid: parseMapping(mappings.section("uid", ["claim", "expression"])),
    extra: new Map(extra.map(parseExtraMapping)),
    userRules: userRules.map((rule) => parseExpressionRule(rule, "user")),
  };
}

export function rejectDuplicates(sections: readonly ConfigSection[], field: string): void {
  const values = sections.map((section) => section.text(field));
  const repeat = sections.find((_, index) => values[index] !== undefined && values.indexOf(values[index]) < index);
  if (repeat) throw repeat.problem(field, "repeats an earlier one");
}

/** A username from claims.email needs a check of email_verified, because many issuers let a user enter any address. */
function requireVerifiedEmail(username: ConfigSection, extra: ConfigSection[], rules: ConfigSection[]): void {
  if (!readsClaim(username, "expression", "email")) return;
  if ([username, ...rules].some((section) => readsClaim(section, "expression", "email_verified"))) return;
  if (extra.some((section) => readsClaim(section, "valueExpression", "email_verified"))) return;
  throw username.problem(
    "expression",
    "reads claims.email, so claims.email_verified must be read here, in an extra's valueExpression or in a claim validation rule",
  );
}

function parseClaimName(section: ConfigSection): string | undefined {
  const claim = section.text("claim");
  if (claim && section.text("expression")) throw section.problem("", "can have claim or expression, but not both");
  return claim;
}

function parseMapping(section: ConfigSection | undefined): Mapping | undefined {
  if (!section) return undefined;
  const claim = parseClaimName(section);
  if (claim) return { claim, prefix: section.text("prefix") ?? "" };
  return section.text("expression")
    ? { expression: compileExpression(section, "expression", "claims", "any") }
    : undefined;
}

function parsePrefixedMapping(section: ConfigSection | undefined): Mapping | undefined {
  const mapping = parseMapping(section);
  if (!section || !mapping) return undefined;
  if ("claim" in mapping && !section.has("prefix"))
    throw section.problem("prefix", 'is required with claim: give "" for none');
  if ("expression" in mapping && section.has("prefix"))
    throw section.problem("prefix", "cannot be combined with expression");
  return mapping;
}

function parseClaimRule(rule: ConfigSection): ClaimRule {
  const claim = parseClaimName(rule);
  if (!claim && !rule.text("expression")) throw rule.problem("", "needs claim or expression");
  const misplaced = claim ? "message" : "requiredValue";
  if (rule.text(misplaced)) throw rule.problem(misplaced, `cannot be combined with ${claim ? "claim" : "expression"}`);
  return claim ? { claim, requiredValue: rule.text("requiredValue") ?? "" } : parseExpressionRule(rule, "claims");
}

function parseExpressionRule(rule: ConfigSection, variable: Variable): ExpressionRule {
  const expression = compileExpression(rule, "expression", variable, "bool");
  return { expression, message: rule.text("message") ?? rule.required("expression") };
}

function parseExtraMapping(mapping: ConfigSection): [string, Expression] {
  const key = mapping.required("key");
  const [, domain] = EXTRA_KEY.exec(key) ?? [];
  if (!domain || dnsSubdomain(domain))
    throw mapping.problem("key", "must be a lower-case domain and a path, such as example.com/tenant");
  if (RESERVED_DOMAIN.test(domain)) throw mapping.problem("key", "must not be under k8s.io or kubernetes.io");
  return [key, compileExpression(mapping, "valueExpression", "claims", "any")];
}

const VARIABLES = {
  claims: types.map(types.string, types.claim),
  user: types.object("kubernetes.UserInfo", {
    username: types.string,
    uid: types.string,
    groups: types.list(types.string),
    extra: types.map(types.string, types.list(types.string)),
  }),
};

type Variable = keyof typeof VARIABLES;

function compileExpression(
  section: ConfigSection,
  field: string,
  variable: Variable,
  result: "bool" | "any",
): Expression {
  const program = compileProgram(section, field, variable, result);
  return (value) => program.evaluate({ [variable]: value });
}

function readsClaim(section: ConfigSection, field: string, claim: string): boolean {
  return (
    section.text(field) !== undefined &&
    compileProgram(section, field, "claims", "any").references.has(`claims.${claim}`)
  );
}

function compileProgram(section: ConfigSection, field: string, variable: Variable, result: "bool" | "any"): Program {
  try {
    const variables = { [variable]: VARIABLES[variable] };
    return compile(section.required(field), { variables, result: result === "bool" ? types.bool : [] });
  } catch (thrown) {
    throw thrown instanceof CelCompileError ? section.problem(field, thrown.message) : thrown;
  }
}
