// From verified claims to a user. No message quotes a claim's value.
// Upstream: k8s.io/apiserver/plugin/pkg/authenticator/token/oidc/oidc.go.

import type { JsonObject } from "../../base/json.ts";
import { isJsonObject, own } from "../../base/json.ts";
import { CREDENTIAL_ID, type UserInfo } from "../../model/users.ts";
import { tokenId } from "../../tokens/claims.ts";
import type { ClaimRule, Expression, ExpressionRule, JwtIssuer, Mapping } from "./issuer.ts";

/** Throws the reason if a rule or a mapping refuses the claims. */
export function mapClaimsToUser(claims: JsonObject, issuer: JwtIssuer): UserInfo {
  for (const rule of issuer.claimRules) checkClaims(claims, rule);
  const username = mapUsername(claims, issuer.username);
  const uid = issuer.uid ? mapString(claims, issuer.uid, "uid") : "";
  const groups = issuer.groups ? mapGroups(claims, issuer.groups) : [];
  const extra = mapExtra(claims, issuer.extra);
  for (const rule of issuer.userRules) checkRule({ username, uid, groups, extra }, rule, "user");
  return { username, ...(uid && { uid }), groups, ...(Object.keys(extra).length > 0 && { extra }) };
}

function checkClaims(claims: JsonObject, rule: ClaimRule): void {
  if ("expression" in rule) checkRule(claims, rule, "claim");
  else if (own(claims, rule.claim) !== rule.requiredValue)
    throw new Error(`its claim "${rule.claim}" is missing or does not have the required value`);
}

function checkRule(value: JsonObject, { expression, message }: ExpressionRule, kind: string): void {
  if (expression(value) !== true) throw new Error(`it breaks a ${kind} validation rule: ${message}`);
}

function mapUsername(claims: JsonObject, mapping: Mapping): string {
  const username = mapString(claims, mapping, "username");
  if ("expression" in mapping) {
    if (username === "") throw new Error("the expression for the username gives an empty string");
  } else if (mapping.claim === "email" && claims.email_verified !== undefined && claims.email_verified !== true)
    throw new Error("its email address is not verified");
  return username;
}

function mapString(claims: JsonObject, mapping: Mapping, purpose: string): string {
  if ("claim" in mapping) {
    const value = own(claims, mapping.claim);
    if (typeof value !== "string") throw new Error(`its claim "${mapping.claim}" is missing or is not a string`);
    return mapping.prefix + value;
  }
  const value = mapping.expression(claims);
  if (typeof value !== "string") throw new Error(`the expression for the ${purpose} does not give a string`);
  return value;
}

function mapGroups(claims: JsonObject, mapping: Mapping): string[] {
  if ("expression" in mapping) return evaluateList(claims, mapping.expression, "the groups");
  const { claim, prefix } = mapping;
  const value = own(claims, claim);
  // Leaving the groups out instead could lift a restriction that is tied to one of them.
  if (value === undefined && isJsonObject(claims._claim_names) && Object.hasOwn(claims._claim_names, claim))
    throw new Error(`its claim "${claim}" is a distributed claim, which is not supported`);
  return toStringList(value, `its claim "${claim}"`).map((group) => prefix + group);
}

function mapExtra(claims: JsonObject, mappings: JwtIssuer["extra"]): Record<string, string[]> {
  const entries = [...mappings].map(([key, expression]) => [key, evaluateList(claims, expression, key)] as const);
  if (typeof claims.jti === "string" && claims.jti !== "") entries.push([CREDENTIAL_ID, [tokenId(claims.jti)]]);
  return Object.fromEntries(entries.filter(([, values]) => values.length > 0));
}

function evaluateList(claims: JsonObject, expression: Expression, purpose: string): string[] {
  return toStringList(expression(claims), `the result of the expression for ${purpose}`).filter(Boolean);
}

function toStringList(value: unknown, what: string): string[] {
  const list: unknown[] = Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];
  if (list.every((item) => typeof item === "string")) return list;
  throw new Error(`${what} is neither a string nor a list of strings`);
}
