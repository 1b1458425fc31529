// Compares the rules that a user wants to grant with the roles that the user holds, in slices of time.
import { ruleKey } from "../../authz/rbac/aggregation.ts";
import { breakDownRule, buildAttributes, countAtomicRules } from "../../authz/rbac/coverage.ts";
import type { RuleSet } from "../../authz/rbac/rule-set.ts";
import { nextSlice, sliceIsOver } from "../../base/time-slices.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";

/** A rule's lists multiply, so a small role could otherwise take hours to compare. */
const MAX_ATOMIC_RULES = 250_000;
/** One look-up asks one role about one atomic rule. */
const MAX_LOOKUPS = 15_000_000;
const LOOKUPS_BETWEEN_CLOCK_READS = 32;

export interface Comparison {
  /** Atomic rules that no held role covers. */
  readonly missing: readonly PolicyRule[];
  /** The held roles that cover the rest. */
  readonly reliedOn: ReadonlySet<RuleSet>;
}

/** Resolves to undefined if that is too much work. */
export async function compareInSlices(
  held: readonly RuleSet[],
  wanted: readonly PolicyRule[],
  { quotaKey, maxMissing }: { readonly quotaKey: string; readonly maxMissing: number },
): Promise<Comparison | undefined> {
  const same = held.find(({ rules }) => rules === wanted);
  if (same) return { missing: [], reliedOn: new Set([same]) };
  const missing: PolicyRule[] = [];
  const reliedOn = new Set<RuleSet>();
  const isLarge = countAtomicRules(wanted) > MAX_ATOMIC_RULES;
  const rest = isLarge ? await withoutHeldVerbatim(held, wanted, reliedOn, quotaKey) : wanted;
  if (isLarge && countAtomicRules(rest) > MAX_ATOMIC_RULES) return undefined;
  const search = new RoleSearch(held, quotaKey);
  for (const { resourceNames, ...rule } of rest) {
    for (const forAnyName of breakDownRule(rule)) {
      // Most authors hold a right for any name, which spares a look-up for each name.
      const hasNames = Boolean(resourceNames?.length && !forAnyName.nonResourceURLs);
      const covering = await search.find(forAnyName);
      if (covering) reliedOn.add(covering);
      else if (!hasNames) missing.push(forAnyName);
      for (const name of (hasNames && !covering && resourceNames) || []) {
        const piece = { ...forAnyName, resourceNames: [name] };
        const coveringName = await search.find(piece);
        if (coveringName) reliedOn.add(coveringName);
        else if (missing.push(piece) === maxMissing) break;
      }
      if (search.isExhausted) return undefined;
      if (missing.length === maxMissing) return { missing, reliedOn };
    }
  }
  return { missing, reliedOn };
}

class RoleSearch {
  readonly #held: readonly RuleSet[];
  readonly #quotaKey: string;
  #lookups = 0;
  /** The role that covered one piece is likely to cover the next. */
  #at = 0;

  constructor(held: readonly RuleSet[], quotaKey: string) {
    this.#held = held;
    this.#quotaKey = quotaKey;
  }

  /** From then on nothing is found. */
  get isExhausted(): boolean {
    return this.#lookups >= MAX_LOOKUPS;
  }

  /** A held role that covers the atomic rule. */
  async find(piece: PolicyRule): Promise<RuleSet | undefined> {
    const attributes = buildAttributes(piece);
    for (let left = this.#held.length; left > 0 && !this.isExhausted; left--) {
      if (++this.#lookups % LOOKUPS_BETWEEN_CLOCK_READS === 0 && sliceIsOver()) await nextSlice(this.#quotaKey);
      const role = this.#held[this.#at];
      // A rule for the name "" matches a request without a name, and still grants less than a rule without names.
      if (role?.find(attributes, !piece.resourceNames)) return role;
      this.#at = (this.#at + 1) % this.#held.length;
    }
    return undefined;
  }
}

/** A rule that is held just as it is written need not be broken down. */
async function withoutHeldVerbatim(
  held: readonly RuleSet[],
  wanted: readonly PolicyRule[],
  reliedOn: Set<RuleSet>,
  quotaKey: string,
): Promise<PolicyRule[]> {
  const left = new Map(wanted.map((rule) => [ruleKey(rule), rule]));
  for (const role of held) {
    if (sliceIsOver()) await nextSlice(quotaKey);
    for (const rule of role.rules) if (left.delete(ruleKey(rule))) reliedOn.add(role);
  }
  return [...left.values()];
}
