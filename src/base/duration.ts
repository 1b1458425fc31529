// Durations in Go's notation, such as `1h30m`.

const NANOSECONDS: Readonly<Record<string, bigint>> = {
  ns: 1n,
  us: 1000n,
  // The micro sign, and the Greek letter.
  µs: 1000n,
  μs: 1000n,
  ms: 1_000_000n,
  s: 1_000_000_000n,
  m: 60_000_000_000n,
  h: 3_600_000_000_000n,
};
const PART = /(\d+|(?=\.\d))(?:\.(\d*))?(ns|[uµμm]s|[smh])/gy;
/** Keeps the arithmetic on an untrusted text cheap. */
const MAX_DURATION_LENGTH = 200;

/** Returns undefined if the text is not a duration. */
export function parseDurationNanos(text: string): bigint | undefined {
  const unsigned = text.length > MAX_DURATION_LENGTH ? "" : text.replace(/^[+-]/, "");
  if (unsigned === "0") return 0n;
  let [total, read] = [0n, 0];
  for (const [part, whole = "", fraction = "", unit = ""] of unsigned.matchAll(PART)) {
    total += (BigInt(whole + fraction) * (NANOSECONDS[unit] ?? 0n)) / 10n ** BigInt(fraction.length);
    read += part.length;
  }
  if (read === 0 || read < unsigned.length) return undefined;
  return text.startsWith("-") ? -total : total;
}

/** Returns undefined if the text is not a duration, or is negative. */
export function parseDurationMillis(text: string): number | undefined {
  const nanoseconds = parseDurationNanos(text);
  return nanoseconds === undefined || nanoseconds < 0n ? undefined : Number(nanoseconds) / 1e6;
}
