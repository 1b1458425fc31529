// Cuts a difference down to the writes that it needs.
import { differs } from "./pair.mjs";

const BUDGET_MS = 120_000;

/** Drops ever smaller runs of items while `stillFails(items)` holds. Out of time, it gives what it has. */
async function fewest(items, stillFails) {
  if (await stillFails([])) return [];
  const deadline = Date.now() + BUDGET_MS;
  let kept = items;
  for (let size = kept.length; size > 1; ) {
    size = Math.ceil(Math.min(size, kept.length) / 2);
    for (let start = 0; start < kept.length && Date.now() < deadline; ) {
      const rest = kept.toSpliced(start, size);
      if (rest.length > 0 && (await stillFails(rest))) kept = rest;
      else start += size;
    }
  }
  return kept;
}

/** Takes and gives { writes, request, answers }. Each try replays its writes on empty servers. */
export async function shrink(pair, found) {
  const { request } = found;
  let { answers } = found;
  const writes = await fewest(found.writes, async (tried) => {
    await pair.reset();
    await pair.write(tried);
    const [now] = await pair.ask([request]);
    const same = differs(request, now) && now.ours.outcome === answers.ours.outcome;
    if (same) answers = now;
    return same;
  });
  return { writes, request, answers };
}
