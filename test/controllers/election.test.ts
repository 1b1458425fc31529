import { expect, test } from "vitest";
import { SECOND } from "../../src/base/clock.ts";
import { LeaderElection } from "../../src/controllers/election.ts";
import { ManualClock } from "../support/manual-clock.ts";

const turn = () => new Promise((resolve) => setImmediate(resolve));
const away = () => Promise.reject(new Error("etcd is away"));
const never = () => new Promise(() => {});

/** `etcd` says how the lease and the view answer, and may be changed at any time. */
async function candidate(holder = "me") {
  const timers = new ManualClock();
  const etcd = { claim: async () => holder, catchUp: async () => {}, changed: () => {}, releases: 0, acquired: 0 };
  const clock = {
    offset: 0,
    now: () => timers.now() + clock.offset,
    after: (delay, task) => timers.after(delay, task),
  };
  const lease = {
    identity: "me",
    duration: 15 * SECOND,
    claim: () => etcd.claim(),
    release: async () => void etcd.releases++,
    watch(listener) {
      etcd.changed = listener;
      return () => {};
    },
  };
  const logged = [];
  const note = (message, fields) => logged.push({ message, ...fields });
  const election = new LeaderElection({ lease, clock, log: { info: note, warn: note }, catchUp: () => etcd.catchUp() });
  election.onAcquired(() => etcd.acquired++);
  await election.start();
  const pass = async (seconds) => {
    for (let each = 0; each < seconds; each++) {
      timers.advance(SECOND);
      await turn();
    }
  };
  return { election, etcd, clock, logged, pass };
}

test("a holder that renews stays one without a break, and says so once", async () => {
  const { election, etcd, logged, pass } = await candidate();
  await pass(60);
  expect([election.isHeld, etcd.acquired]).toEqual([true, 1]);
  expect(logged).toEqual([{ message: "this replica runs the controllers", identity: "me" }]);
});

test.each([
  ["etcd refuses", { claim: away }],
  ["etcd does not answer", { claim: never }],
  ["its view is not current", { catchUp: away }],
])("a holder stops after 10 of the 15 seconds when %s", async (_what, fault) => {
  const { election, etcd, logged, pass } = await candidate();
  Object.assign(etcd, fault);
  await pass(9);
  expect(election.isHeld).toBe(true);
  await pass(1);
  expect(election.isHeld).toBe(false);
  expect(logged.filter(({ reason }) => reason)).toHaveLength(1);
});

test("it competes again when etcd is back, having warned once", async () => {
  const { election, etcd, logged, pass } = await candidate();
  etcd.claim = away;
  await pass(60);
  etcd.claim = async () => "me";
  await pass(2);
  expect([election.isHeld, etcd.acquired]).toEqual([true, 2]);
  expect(logged.filter(({ error }) => error)).toHaveLength(1);
});

test.each([
  [9, true],
  [10, false],
])("a term counts from the request: after an answer that took %i seconds, it is held: %s", async (delay, held) => {
  const { election, etcd, pass } = await candidate("other");
  let answer = (_holder) => {};
  etcd.claim = () => new Promise((resolve) => (answer = resolve));
  await pass(2 + delay);
  answer("me");
  await turn();
  expect(election.isHeld).toBe(held);
  await pass(1);
  expect(election.isHeld).toBe(false);
});

test("a process that was suspended knows before any timer has run", async () => {
  const { election, clock } = await candidate();
  clock.offset = 10 * SECOND;
  expect(election.isHeld).toBe(false);
});

test("a clock that is set back does not prolong a term", async () => {
  const { election, etcd, clock, pass } = await candidate();
  etcd.claim = never;
  await pass(8);
  clock.offset = -7 * SECOND;
  await pass(2);
  expect(election.isHeld).toBe(false);
});

test("a change of the key is acted on at once, either way", async () => {
  const { election, etcd, logged } = await candidate("other");
  expect(logged).toEqual([{ message: "another replica runs the controllers", holder: "other" }]);
  for (const holder of ["me", "third"]) {
    etcd.claim = async () => holder;
    etcd.changed();
    await turn();
    expect(election.isHeld).toBe(holder === "me");
  }
});

test("a stop gives up a lease that is won while it waits", async () => {
  const { election, etcd, pass } = await candidate("other");
  let answer = (_holder) => {};
  etcd.claim = () => new Promise((resolve) => (answer = resolve));
  await pass(2);
  const stopped = election.stop();
  await turn();
  expect(etcd.releases).toBe(0);
  answer("me");
  await stopped;
  expect([election.isHeld, etcd.acquired, etcd.releases]).toEqual([false, 0, 1]);
});
