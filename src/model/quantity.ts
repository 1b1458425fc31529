// Kubernetes' quantities, such as `500m` and `1Gi`.
// Upstream: k8s.io/apimachinery/pkg/api/resource/quantity.go.

const QUANTITY_PATTERN = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|[eE]([+-]?\d{1,9})|([numkMGTPE]?))$/;
/** Keeps the arithmetic on an untrusted text cheap. */
const MAX_QUANTITY_LENGTH = 200;
const DECIMAL_SUFFIXES = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES = ["", "K", "M", "G", "T", "P", "E"];
const [NANO, EXA] = [-9, 18];
const MAX_BINARY_VALUE = 2n ** 63n - 1n;

/** `digits` times ten to the `exponent`. */
interface Amount {
  readonly digits: bigint;
  readonly exponent: number;
}

interface Spelling {
  readonly negative: boolean;
  /** The digits on both sides of the point. */
  readonly written: string;
  readonly exponent: number;
  /** The power of 1024, which is 0 without a binary suffix. */
  readonly steps: number;
  readonly hasFraction: boolean;
  readonly scientific: boolean;
}

/** The spelling that upstream stores, or undefined if the text is no quantity. The style of suffix is kept. */
export function canonicalQuantity(text: string): string | undefined {
  const spelling = text !== "" && text.length <= MAX_QUANTITY_LENGTH ? parseSpelling(text) : undefined;
  if (!spelling) return undefined;
  const { negative, written, exponent, steps, hasFraction, scientific } = spelling;
  const size = computeMagnitude(spelling);
  if (size.digits === 0n) return "0";
  if (steps > 0 ? !hasFraction && keepsBinarySpelling(written, steps) : keepsDecimalSpelling(written, exponent))
    return text;
  const amount = roundUpToNano(size);
  return (negative ? "-" : "") + (steps > 0 ? formatBinary(amount) : formatDecimal(amount, scientific));
}

/** The value as it is written, with no rounding. The text is one that `canonicalQuantity` has accepted or returned. */
export function parseQuantity(text: string): Amount | undefined {
  const spelling = parseSpelling(text);
  if (!spelling) return undefined;
  const { digits, exponent } = computeMagnitude(spelling);
  return { digits: spelling.negative ? -digits : digits, exponent };
}

/** The canonical spelling of an amount that has at most nine decimal places. */
export function formatQuantity({ digits, exponent }: Amount, binary: boolean): string {
  if (digits === 0n) return "0";
  if (digits < 0n) return `-${formatQuantity({ digits: -digits, exponent }, binary)}`;
  return binary ? formatBinary({ digits, exponent }) : formatDecimal({ digits, exponent }, false);
}

function parseSpelling(text: string): Spelling | undefined {
  const match = QUANTITY_PATTERN.exec(text);
  if (!match) return undefined;
  const [, sign, whole = "", fraction = "", binary = "", power, decimal = ""] = match;
  return {
    negative: sign === "-",
    written: (whole.replace(/^0+/, "") || "0") + fraction,
    exponent: (power ? Number(power) : DECIMAL_SUFFIXES.indexOf(decimal) * 3 + NANO) - fraction.length,
    steps: BINARY_SUFFIXES.indexOf(binary),
    hasFraction: fraction !== "",
    scientific: power !== undefined,
  };
}

function computeMagnitude({ written, steps, exponent }: Spelling): Amount {
  return { digits: BigInt(written) * 1024n ** BigInt(steps), exponent };
}

// Upstream leaves a spelling alone if it looks canonical at a glance, which `1.500` and `+1Ki` also do.
function keepsDecimalSpelling(digits: string, exponent: number): boolean {
  return digits.length <= 18 && exponent >= NANO && exponent % 3 === 0 && !/^0|000$/.test(digits);
}

function keepsBinarySpelling(digits: string, steps: number): boolean {
  return digits.length + steps * 3 < 15 && Number(digits) % 8 !== 0;
}

function roundUpToNano({ digits, exponent }: Amount): Amount {
  if (exponent >= NANO) return { digits, exponent };
  const unit = 10n ** BigInt(Math.min(NANO - exponent, 2 * MAX_QUANTITY_LENGTH));
  return { digits: (digits + unit - 1n) / unit, exponent: NANO };
}

function formatBinary(amount: Amount): string {
  const unit = 10n ** BigInt(-amount.exponent);
  if (amount.digits > MAX_BINARY_VALUE * unit) return `${MAX_BINARY_VALUE}`;
  if (amount.digits % unit !== 0n || amount.digits < 1024n * unit) return formatDecimal(amount, false);
  let [count, steps] = [amount.digits / unit, 0];
  for (; count % 1024n === 0n; steps++) count /= 1024n;
  return steps === 0 ? `${count}` : `${count}${BINARY_SUFFIXES[steps]}i`;
}

function formatDecimal(amount: Amount, scientific: boolean): string {
  const digits = `${amount.digits}`.replace(/0+$/, "");
  const exact = amount.exponent + `${amount.digits}`.length - digits.length;
  const exponent = Math.floor(exact / 3) * 3;
  const number = digits + "0".repeat(exact - exponent);
  if (exponent !== 0 && (scientific || exponent > EXA)) return `${number}e${exponent}`;
  return number + DECIMAL_SUFFIXES[(exponent - NANO) / 3];
}
