import fc from "fast-check";
import { expect, test } from "vitest";
import { SECOND } from "../../src/base/clock.ts";
import { parseJwt } from "../../src/tokens/jwt.ts";
import { RotatingKeys } from "../../src/tokens/rotating-keys.ts";
import { ManualClock } from "../support/manual-clock.ts";

/** A replica's view of the texts in `history`. It lags until it writes or catches up. */
function viewOf(history) {
  let seen = 0;
  const view = {
    place: "memory",
    shared: true,
    read: () => history[seen - 1],
    follow: (follower) => Object.assign(view, { follower }),
    check() {},
    catchUp() {
      for (const text of history.slice(seen)) view.follower?.(text);
      seen = history.length;
    },
    async replace(expected, text) {
      const { fault } = view;
      view.fault = undefined;
      await new Promise(setImmediate);
      const wins = history.at(-1) === expected;
      if (wins && fault !== "before") history.push(text);
      if (fault) throw new Error("no answer");
      await new Promise(setImmediate);
      view.catchUp();
      return wins;
    },
  };
  return view;
}

async function replicasOn(clock) {
  const history = [];
  const views = [0, 1, 2].map(() => viewOf(history));
  return { views, replicas: await Promise.all(views.map((view) => RotatingKeys.open(view, clock))) };
}

const idsOf = (keys) => keys.ring.verifying.map(({ id }) => id);

const act = fc.record({
  replica: fc.nat(2),
  what: fc.oneof(fc.constantFrom("rotate", "drop"), fc.integer({ min: 600, max: 100_000 })),
  fault: fc.constantFrom(undefined, undefined, undefined, "before", "after"),
});
const step = fc.record({ acts: fc.array(act, { maxLength: 5 }), seconds: fc.nat(20_000), current: fc.nat(2) });

test("however replicas race, lag and fail, a token verifies until it expires and no dropped key returns", async () => {
  const property = fc.asyncProperty(fc.array(step, { maxLength: 8 }), async (steps) => {
    const [clock, tokens, dropped] = [new ManualClock(0), [], []];
    const { views, replicas } = await replicasOn(clock);
    const perform = async ({ replica, what, fault }) => {
      const keys = replicas[replica];
      views[replica].fault = fault;
      if (what === "rotate") await keys.rotate({ dropOld: false });
      else if (what === "drop") dropped.push(...(await keys.dropUnneeded(() => false)));
      else tokens.push(parseJwt(await keys.sign({ exp: clock.now() / SECOND + what })));
    };
    for (const { acts, seconds, current } of steps) {
      await Promise.allSettled(acts.map(perform));
      clock.advance(seconds * SECOND);
      const keys = replicas[current];
      views[current].fault = undefined;
      views[current].catchUp();
      dropped.push(...(await keys.dropUnneeded(() => false)));
      const living = tokens.filter(({ payload }) => payload.exp + 60 >= clock.now() / SECOND);
      expect(living.filter((token) => !keys.ring.signerOf(token))).toEqual([]);
      expect(dropped.filter((id) => keys.ring.holds(id))).toEqual([]);
    }
  });
  await fc.assert(property, { seed: 9, numRuns: 60 });
});

test("a replica that retires a key keeps it for what another has signed without a write", async () => {
  const clock = new ManualClock(0);
  const { views, replicas } = await replicasOn(clock);
  await replicas[0].sign({ exp: 600 });
  views[1].catchUp();
  const token = parseJwt(await replicas[1].sign({ exp: 4000 }));
  await replicas[0].rotate({ dropOld: false });
  clock.advance(4000 * SECOND);
  expect(await replicas[0].dropUnneeded(() => false)).toEqual([]);
  expect(replicas[0].ring.signerOf(token)).toBeDefined();
});

test.each([
  ["signs", (keys) => keys.sign({ exp: 600 })],
  ["rotates", (keys) => keys.rotate({ dropOld: false })],
])("a replica that %s before it has heard of a drop does not bring the key back", async (_, work) => {
  const { views, replicas } = await replicasOn(new ManualClock(0));
  const [leaked] = idsOf(replicas[1]);
  await replicas[0].rotate({ dropOld: true });
  await work(replicas[1]);
  for (const view of views) view.catchUp();
  expect(replicas.flatMap(idsOf)).not.toContain(leaked);
});
