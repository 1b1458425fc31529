const SHAPE = /^([+-]?[\d.]+)(?:([KMGTPE])i|[eE]([+-]?\d+)|([numkMGTPE]?))$/;
const DECIMAL_SUFFIXES = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];

/** A decoded quantity as the nearest double, for comparing. An absent one is 0. */
export function amountOf(quantity: string | undefined): number {
  const [, digits = "0", binary, power, decimal = ""] = SHAPE.exec(quantity ?? "") ?? [];
  if (binary) return Number(digits) * 1024 ** ("KMGTPE".indexOf(binary) + 1);
  return Number(`${digits}e${power ?? DECIMAL_SUFFIXES.indexOf(decimal) * 3 - 9}`);
}
