// Runs one target. A target has `inputs`, a number of `runs` for the quick form, and `check(input, tools)`, which
// throws at a defect and says whether the input was accepted: one answer, or a list of them.
import assert from "node:assert/strict";
import { Socket } from "node:net";
import fc from "fast-check";
import { watchBuiltIns } from "./oracles.ts";

/** With fewer accepted or refused inputs than this, a generator tests only one side of its parser. */
const LEAST_SHARE = 0.05;

/** Resolves to the counts of accepted and refused inputs, or throws with the seed and the shrunk input. */
export async function fuzz(target, { seed, seconds = undefined, onInput = (_input) => {} }) {
  const counts = { accepted: 0, refused: 0 };
  await withCleanUp(async (onFinished) => {
    const assertNoDial = forbidDialling(onFinished);
    const shared = await target.start?.(onFinished);
    const assertBuiltIns = watchBuiltIns();
    const property = fc.asyncProperty(target.inputs, async (input) => {
      onInput(input);
      const verdicts = await withCleanUp((onChecked) => target.check(input, shared, onChecked));
      for (const verdict of [verdicts].flat()) counts[verdict ? "accepted" : "refused"]++;
      assertBuiltIns();
      assertNoDial();
    });
    const end = Date.now() + (seconds ?? 0) * 1000;
    // Rounds and not a time limit, which would also cut the shrinking short.
    let round = 0;
    do await fc.assert(property, { seed: seed + round++, numRuns: target.runs, includeErrorInReport: true });
    while (Date.now() < end);
  });
  const { accepted, refused } = counts;
  const share = Math.min(accepted, refused) / (accepted + refused);
  assert(share >= LEAST_SHARE, `the inputs are one-sided: ${accepted} accepted, ${refused} refused`);
  return counts;
}

async function withCleanUp(task) {
  const steps = [];
  try {
    return await task((step) => steps.push(step));
  } finally {
    for (const step of steps.reverse()) await step();
  }
}

/** A mutated address may be anybody's, so no connection is opened and no name resolved for one. */
function forbidDialling(onFinished) {
  const { connect } = Socket.prototype;
  let dials = 0;
  Socket.prototype.connect = () => {
    dials++;
    throw new Error("fuzzing opens no connection");
  };
  onFinished(() => {
    Socket.prototype.connect = connect;
  });
  return () => assert.equal(dials, 0, "an input made something dial");
}
