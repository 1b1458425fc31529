// The order of a list after a strategic merge.

export type Identify = (item: unknown) => unknown;

/**
 * The items that `wanted` names come in its order. Each other item goes before the first named item that it also
 * preceded in `stored`, so new items come first. The other items must already be in their stored order.
 */
export function inPatchOrder(
  items: readonly unknown[],
  { wanted, stored }: Readonly<Record<"wanted" | "stored", readonly unknown[]>>,
  identify: Identify,
): unknown[] {
  const wantedAt = positions(wanted, identify);
  const storedAt = positions(stored, identify);
  const named = items.filter((item) => wantedAt(item) >= 0).sort((a, b) => wantedAt(a) - wantedAt(b));
  const others = items.filter((item) => wantedAt(item) < 0);
  const result: unknown[] = [];
  let next = 0;
  for (const item of named) {
    while (next < others.length && storedAt(others[next]) < storedAt(item)) result.push(others[next++]);
    result.push(item);
  }
  return result.concat(others.slice(next));
}

export function isInOrder(items: readonly unknown[], order: readonly unknown[], identify: Identify): boolean {
  let next = 0;
  for (const entry of order) if (next < items.length && identify(items[next]) === identify(entry)) next++;
  return next === items.length;
}

/** Where the first item of the same identity is, or -1. */
function positions(list: readonly unknown[], identify: Identify): (item: unknown) => number {
  const found = new Map<unknown, number>();
  for (let index = list.length - 1; index >= 0; index--) found.set(identify(list[index]), index);
  return (item) => found.get(identify(item)) ?? -1;
}
