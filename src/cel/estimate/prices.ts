// What upstream charges for a call at worst, besides its arguments. A function that is not listed costs 1.
// Upstream: k8s.io/apiserver/pkg/cel/library/cost.go.
import { isDynamic, parameterOf } from "../types.ts";
import { type EntrySizes, largerEntries, type Operand, sizeOf, times } from "./sizes.ts";

export interface Price {
  readonly cost: number;
  /** Of the result. */
  readonly size?: number;
  readonly entries?: EntrySizes;
}

/** A method's receiver is its first operand. `itemSize` is the size of a list's items. */
type Pricing = (operands: readonly [Operand, ...Operand[]], itemSize: () => number) => Price | undefined;

const TEXTS = ["string", "bytes"];
const COMPARED_AT_ONCE = ["net.IP", "net.CIDR", "kubernetes.Quantity", "kubernetes.Semver"];

/** The cost of passing over a text. */
const scan = (size: number, passes = 1): number => Math.ceil(size * (0.1 * passes));
const search = (text: Operand, pattern?: Operand): number =>
  times(scan(sizeOf(text) + 1), Math.ceil(sizeOf(pattern) / 4));
const mayBe = (name: string, ...operands: readonly Operand[]): boolean =>
  operands.every(({ type }) => type.name === name || isDynamic(type));
const mayBeText = (...operands: readonly Operand[]): boolean => TEXTS.some((name) => mayBe(name, ...operands));

const scansFirst: Pricing = ([text]) => ({ cost: scan(sizeOf(text)) });
const copiesFirst: Pricing = ([text]) => ({ cost: scan(sizeOf(text)), size: sizeOf(text) });
const compares: Pricing = ([a, b]) => ({ cost: scan(Math.min(sizeOf(a), sizeOf(b))) });
const orders: Pricing = (operands, itemSize) => (mayBeText(...operands) ? compares(operands, itemSize) : undefined);
const pairsItems =
  (passes: number): Pricing =>
  ([a, b]) => ({ cost: 1 + passes * times(sizeOf(a), sizeOf(b)) });
const parsesAddress =
  (base: number): Pricing =>
  ([, address]) => ({ cost: base + (address && mayBe("string", address) ? scan(sizeOf(address)) : 0) });

const equals: Pricing = (operands, itemSize) => {
  const [{ type }, other] = operands;
  const shared = type.name === other?.type.name ? type.name : "";
  if (shared === "kubernetes.URL") return { cost: scan(other?.size() ?? 1) };
  if (shared === "kubernetes.NamedFormat") return { cost: scan(64) };
  return COMPARED_AT_ONCE.includes(shared) ? undefined : compares(operands, itemSize);
};

const adds: Pricing = ([a, b = a]) => {
  const joined = { size: sizeOf(a) + sizeOf(b), entries: largerEntries(a.entries, b.entries) };
  if (mayBeText(a, b)) return { cost: scan(joined.size), ...joined };
  return mayBe("list", a, b) ? { cost: 1, ...joined } : undefined;
};

const visitsItems: Pricing = ([list], itemSize) => {
  if (list.type.name !== "list") return { cost: scan(sizeOf(list)) };
  return { cost: times(sizeOf(list), 1 + (TEXTS.includes(parameterOf(list.type).name) ? scan(itemSize()) : 0)) };
};

const replaces: Pricing = ([text, from, to]) => {
  const [before, inserted] = [sizeOf(text), sizeOf(to)];
  const shortest = from?.literal === undefined ? 0 : sizeOf(from);
  const cost = scan(before, 2);
  if (shortest === 0) return { cost, size: times(before + 1, inserted) + before };
  return { cost, size: inserted <= shortest ? before : times(Math.ceil(before / shortest), inserted) };
};

const joins: Pricing = ([list, separator], itemSize) => {
  const items = list.type.name === "list" ? times(sizeOf(list), itemSize()) : 0;
  const size = items + (separator ? times(sizeOf(separator), Math.max(sizeOf(list) - 1, 0)) : 0);
  return { cost: scan(size), size };
};

/** Methods start with a dot. */
const PRICES: Readonly<Record<string, Pricing>> = {
  "==": equals,
  "!=": compares,
  "< <= > >=": orders,
  "+": adds,
  in: ([, list]) => (list && mayBe("list", list) ? { cost: sizeOf(list) } : undefined),
  bytes: ([text]) => (mayBe("string", text) ? { cost: scan(sizeOf(text)), size: 4 * sizeOf(text) } : undefined),
  string: (operands, itemSize) => (mayBe("bytes", operands[0]) ? copiesFirst(operands, itemSize) : undefined),
  "strings.quote": ([text]) => ({ cost: scan(sizeOf(text)), size: 2 * sizeOf(text) + 2 }),
  ".format ip cidr isIP isCIDR quantity isQuantity semver isSemver": scansFirst,
  "url .lowerAscii .upperAscii .substring .trim": copiesFirst,
  ".startsWith .endsWith": ([, part]) => ({ cost: scan(sizeOf(part)) }),
  ".contains": ([text, part]) => ({ cost: times(scan(sizeOf(text)), scan(sizeOf(part))) }),
  ".matches": ([text, pattern]) => ({ cost: search(text, pattern) }),
  ".find .findAll": ([text, pattern]) => ({ cost: search(text, pattern), size: sizeOf(text) }),
  ".replace": replaces,
  ".split": ([text, , limit]) => ({
    cost: scan(sizeOf(text), 2),
    size: typeof limit?.literal === "bigint" ? Number(BigInt.asUintN(64, limit.literal)) : sizeOf(text),
  }),
  ".join": joins,
  ".isSorted .sum .min .max .indexOf .lastIndexOf": visitsItems,
  "sets.contains sets.intersects": pairsItems(1),
  "sets.equivalent": pairsItems(2),
  "ip.isCanonical": ([text]) => ({ cost: scan(sizeOf(text), 2) }),
  ".containsIP": parsesAddress(4),
  ".containsCIDR": parsesAddress(7),
  ".validate": ([, text]) => ({ cost: 32 * scan(sizeOf(text)) }),
};

const PRICE_BY_NAME = new Map(
  Object.entries(PRICES).flatMap(([names, pricing]) => names.split(" ").map((name) => [name, pricing] as const)),
);

export function priceOf(name: string, [first, ...rest]: readonly Operand[], itemSize: () => number): Price {
  return (first && PRICE_BY_NAME.get(name)?.([first, ...rest], itemSize)) ?? { cost: 1 };
}
