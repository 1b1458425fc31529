// The compiled configuration of one external JWT issuer.
import type { JsonObject } from "../../base/json.ts";

export const SIGNING_ALGORITHMS = ["RS", "PS", "ES"].flatMap((family) => [256, 384, 512].map((bits) => family + bits));

/** Where an issuer's keys are found. */
export interface IssuerLocation {
  readonly url: string;
  readonly discoveryUrl?: string | undefined;
  /** In PEM form. Without it, the authorities of Node.js are trusted. */
  readonly ca?: string | undefined;
}

/** A compiled expression. It is given the value of its one variable, and throws if it fails. */
export type Expression = (value: JsonObject) => unknown;

export type Mapping = { readonly claim: string; readonly prefix: string } | { readonly expression: Expression };

export interface ExpressionRule {
  readonly expression: Expression;
  readonly message: string;
}

export type ClaimRule = { readonly claim: string; readonly requiredValue: string } | ExpressionRule;

/** Whose tokens are accepted, and how their claims become a user. */
export interface JwtIssuer {
  readonly location: IssuerLocation;
  /** A token must have one of them. */
  readonly audiences: readonly string[];
  readonly algorithms: readonly string[];
  readonly claimRules: readonly ClaimRule[];
  readonly username: Mapping;
  readonly groups?: Mapping | undefined;
  readonly uid?: Mapping | undefined;
  readonly extra: ReadonlyMap<string, Expression>;
  readonly userRules: readonly ExpressionRule[];
}

/** Returns what is wrong with the URL of an issuer or of its discovery document, if anything. */
export function validateIssuerUrl(text: string): string | undefined {
  const url = /^https:\/\/\S+$/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  if (!url) return "must be an https:// URL";
  return url.username || url.password || url.search || url.hash
    ? "must have no user name, password, query or fragment"
    : undefined;
}
