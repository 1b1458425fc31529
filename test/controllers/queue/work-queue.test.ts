import { expect, test } from "vitest";
import { MINUTE, SECOND } from "../../../src/base/clock.ts";
import { NOT_LEADING, WorkQueue } from "../../../src/controllers/queue/work-queue.ts";
import { conflict } from "../../../src/model/status.ts";
import { ManualClock } from "../../support/manual-clock.ts";
import { timePerReading } from "../../support/slices.ts";

function queueOf(work = async (_key, _cause) => {}, msPerReading = 0) {
  timePerReading(msPerReading);
  const clock = new ManualClock();
  const [seen, warnings] = [[], []];
  const reconcile = (key, cause) => {
    seen.push(key);
    return work(key, cause);
  };
  const log = { warn: (_message, fields) => warnings.push(fields) };
  const queue = new WorkQueue({ controller: "test", clock, log, reconcile });
  const after = (milliseconds) => {
    clock.advance(milliseconds);
    return queue.idle();
  };
  return { queue, seen, warnings, after };
}

function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

test("keys wait for the start, in order and once each", async () => {
  const { queue, seen } = queueOf();
  for (const key of ["a", "b", "a"]) queue.add(key);
  await queue.idle();
  expect(seen).toEqual([]);
  queue.start();
  await queue.idle();
  queue.add("a");
  expect(seen).toEqual(["a", "b"]);
  await queue.idle();
  expect(seen).toEqual(["a", "b", "a"]);
});

test("a key that is added during its work is worked on once more, afterwards", async () => {
  const { open, opened } = gate();
  const { queue, seen } = queueOf(() => opened);
  queue.add("a");
  queue.start();
  for (const key of ["a", "a", "b"]) queue.add(key);
  await new Promise(setImmediate);
  expect(seen).toEqual(["a", "b"]);
  open();
  await queue.idle();
  expect(seen).toEqual(["a", "b", "a"]);
});

test("only so many keys are worked on at once, and none is lost", async () => {
  const { open, opened } = gate();
  const { queue, seen } = queueOf(() => opened);
  const keys = Array.from({ length: 1000 }, (_, n) => String(n));
  for (const key of keys) queue.add(key);
  queue.start();
  expect(seen).toHaveLength(32);
  open();
  await queue.idle();
  expect(seen).toEqual(keys);
});

test("a failure is logged and tried again after ever longer waits, up to five minutes", async () => {
  const { queue, seen, warnings, after } = queueOf(() => Promise.reject(new Error("no")));
  queue.add("a");
  queue.start();
  await queue.idle();
  const tries = [];
  for (const wait of [19, 1, 39, 1]) tries.push(await after(wait).then(() => seen.length));
  expect(tries).toEqual([1, 2, 2, 3]);
  for (let round = 0; round < 20; round++) await after(5 * MINUTE);
  expect(seen).toHaveLength(23);
  expect(warnings[0]).toEqual({ controller: "test", key: "a", error: "no" });
});

test("a lost race is tried again at once, but not for ever", async () => {
  const { queue, seen, warnings } = queueOf(() => Promise.reject(conflict("pods", "a", "changed")));
  queue.add("a");
  queue.start();
  await queue.idle();
  expect([seen.length, warnings.length]).toEqual([4, 1]);
});

test("a new delay replaces the old one, and a stop ends all work", async () => {
  const { queue, seen, after } = queueOf();
  queue.start();
  queue.addAfter(10, "a");
  queue.addAfter(20, "a");
  queue.addAfter(30, "b");
  await after(10);
  expect(seen).toEqual([]);
  await after(10);
  await queue.stop();
  queue.add("c");
  await after(10);
  expect(seen).toEqual(["a"]);
});

test("a parked key is no failure, waits for a resume, and is dropped once its work is needless", async () => {
  const needed = new Set(["a", "b"]);
  const { queue, seen, warnings, after } = queueOf(async (key) => {
    if (needed.has(key)) throw NOT_LEADING;
  });
  queue.start();
  for (const key of needed) queue.add(key);
  await queue.idle();
  expect([seen.splice(0), queue.isDone]).toEqual([["a", "b"], false]);
  needed.delete("a");
  await after(SECOND);
  await after(SECOND);
  expect(seen.splice(0)).toEqual(["a", "b"]);
  needed.delete("b");
  queue.resume();
  await queue.done();
  expect([seen, warnings]).toEqual([["b"], []]);
});

test("the wait for one key does not wait for the others", async () => {
  const slow = gate();
  const { queue, seen } = queueOf(async (key) => (key === "slow" ? slow.opened : undefined));
  queue.start();
  for (const key of ["slow", "quick"]) queue.add(key);
  await queue.finished("quick");
  expect([seen, queue.isIdle]).toEqual([["slow", "quick"], false]);
  slow.open();
});

test("a forgotten delay does not come due", async () => {
  const { queue, seen, after } = queueOf();
  queue.start();
  for (const key of ["kept", "gone"]) queue.addAfter(MINUTE, key);
  queue.forget("gone");
  await after(MINUTE);
  expect(seen).toEqual(["kept"]);
});

test("one cause's backlog delays neither another's key nor a key that both have added", async () => {
  const { open, opened } = gate();
  const { queue, seen } = queueOf((_key, cause) => (cause === "alice" ? opened : Promise.resolve()));
  for (let i = 0; i < 500; i++) queue.add(`garbage-${i}`, "alice");
  queue.add("shared", "alice");
  queue.start();
  for (const key of ["own", "shared"]) queue.add(key, "bob");
  await Promise.all([queue.finished("own"), queue.finished("shared")]);
  expect(seen.slice(32)).toEqual(["own", "shared"]);
  open();
  await queue.idle();
  expect(seen).toHaveLength(502);
  expect(new Set(seen).size).toBe(502);
});

test("work that never waits still lets the event loop turn, and causes take turns", async () => {
  const { queue, seen } = queueOf(async () => {}, 1);
  for (let i = 0; i < 300; i++) queue.add(`garbage-${i}`, "alice");
  queue.start();
  await new Promise(setImmediate);
  queue.add("own", "bob");
  await queue.idle();
  expect(seen).toHaveLength(301);
  expect(seen.indexOf("own")).toBeLessThan(30);
});

test("more causes than may work or wait at once all get their keys done", async () => {
  const { queue, seen } = queueOf(() => new Promise(setImmediate), 0.1);
  for (let i = 0; i < 2000; i++) queue.add(`key-${i}`, `cause-${i % 700}`);
  queue.start();
  await queue.idle();
  expect(seen).toHaveLength(2000);
  expect(new Set(seen).size).toBe(2000);
});

test("a key keeps its cause through a failure and through parking", async () => {
  const [causes, faults] = [[], [new Error("no"), NOT_LEADING]];
  const { queue, after } = queueOf(async (_key, cause) => {
    causes.push(cause);
    if (faults.length > 0) throw faults.shift();
  });
  queue.start();
  queue.add("a", "alice");
  await queue.idle();
  await after(20);
  queue.resume();
  await queue.idle();
  expect(causes).toEqual(["alice", "alice", "alice"]);
});
