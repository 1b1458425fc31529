// The `quantity` library, for amounts such as `500m` and `1Gi`.
// Upstream: k8s.io/apiserver/pkg/cel/library/quantity.go.
import { canonicalQuantity, parseQuantity } from "../../model/quantity.ts";
import { sign } from "../comparison.ts";
import { fail } from "../errors.ts";
import { types } from "../types.ts";
import { type Overload, overload } from "./overload.ts";
import { ParsedType } from "./parsed-type.ts";

/** Exact, in billionths. Upstream calls it an integer only if it holds it without decimal places. */
interface Quantity {
  readonly billionths: bigint;
  readonly whole: boolean;
}

const BILLION = 1_000_000_000n;
const MAX_EXPONENT = 400;

function parse(text: string): Quantity | undefined {
  const canonical = canonicalQuantity(text);
  if (canonical === undefined) return undefined;
  const [stored, written] = [parseQuantity(canonical), parseQuantity(text)];
  if (!stored || !written || stored.exponent > MAX_EXPONENT) return undefined;
  return { billionths: stored.digits * 10n ** BigInt(stored.exponent + 9), whole: written.exponent >= 0 };
}

function integerOf({ billionths, whole }: Quantity): bigint | undefined {
  const count = billionths / BILLION;
  return whole && BigInt.asIntN(64, count) === count ? count : undefined;
}

const { bool, double, int } = types;
const quantity = new ParsedType<Quantity>({
  name: "kubernetes.Quantity",
  expected: "a quantity, such as 500m or 1Gi",
  parse,
  identity: ({ billionths }) => billionths,
});

function additionOverloads(name: string, direction: bigint): Overload[] {
  const add = (a: Quantity, b: Quantity): Quantity => ({
    billionths: a.billionths + direction * b.billionths,
    whole: a.whole && b.whole,
  });
  return [
    overload(name, [quantity.type, quantity.type], quantity.type, ([a, b]) => quantity.wrap(add(a.content, b.content))),
    overload(name, [quantity.type, int], quantity.type, ([a, count]) =>
      quantity.wrap(add(a.content, { billionths: count * BILLION, whole: true })),
    ),
  ];
}

export const QUANTITY: Overload[] = [
  ...quantity.constructors("quantity", "isQuantity"),
  ...quantity.comparisons((a, b) => sign(a.billionths, b.billionths)),
  ...additionOverloads(".add", 1n),
  ...additionOverloads(".sub", -1n),
  overload("sign", [quantity.type], int, ([{ content }]) => BigInt(sign(content.billionths, 0n))),
  quantity.getter("isInteger", bool, (each) => integerOf(each) !== undefined),
  quantity.getter("asInteger", int, (each) => integerOf(each) ?? fail("the quantity is not an int")),
  quantity.getter("asApproximateFloat", double, ({ billionths }) => Number(`${billionths}e-9`)),
];
