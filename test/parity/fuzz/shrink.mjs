// Cuts a difference down to the writes that it needs.
import { differs } from "./differences.mjs";
import { RBAC } from "./words.mjs";

const BUDGET_MS = 120_000;

/** Drops ever smaller runs of items while `stillFails(items)` holds. Out of time, it gives what it has. */
async function fewest(items, stillFails) {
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

/** Each try replays its writes on empty servers. */
export async function shrink(pair, { writes, request, answers }) {
  const stillDiffers = async (tried) => {
    await pair.reset();
    await pair.write(tried);
    const [now] = await pair.ask([request]);
    return differs(request, now) && now.ours.outcome === answers.ours.outcome;
  };
  // Most differences need only roles and bindings, or none of them.
  const isRbac = ({ path }) => path.includes(RBAC);
  for (const part of [[], writes.filter((write) => !isRbac(write)), writes.filter(isRbac)])
    if (await stillDiffers(part)) return fewest(part, stillDiffers);
  return fewest(writes, stillDiffers);
}
