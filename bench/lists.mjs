export const range = (count, make = (i) => i) => Array.from({ length: count }, (_, i) => make(i));

/** Maps the items, 32 at a time. */
export async function inParallel(items, work) {
  const results = [];
  let next = 0;
  const worker = async () => {
    for (let i = next++; i < items.length; i = next++) results[i] = await work(items[i], i);
  };
  await Promise.all(range(32, worker));
  return results;
}

export function percentiles(values) {
  const sorted = Float64Array.from(values).sort();
  const at = (share) => sorted[Math.ceil(share * sorted.length) - 1];
  return { p50: at(0.5), p99: at(0.99) };
}
