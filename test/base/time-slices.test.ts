import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { nextSlice, sliceIsOver } from "../../src/base/time-slices.ts";

let now = 0;
beforeEach(() => void vi.spyOn(performance, "now").mockImplementation(() => now));
afterEach(() => void vi.restoreAllMocks());

async function work(user, steps, cost, done) {
  await nextSlice(user);
  for (let step = 0; step < steps; step++) {
    if (sliceIsOver()) await nextSlice(user);
    now += cost;
    done.push(user);
  }
}

test("short work never has to wait, and long work does", async () => {
  await nextSlice("alice");
  now += 1;
  expect(sliceIsOver()).toBe(false);
  now += 10;
  expect(sliceIsOver()).toBe(true);
});

test("a user with fifty jobs gets no more of the thread than a user with one", async () => {
  const done = [];
  await Promise.all([...Array.from({ length: 50 }, () => work("alice", 20, 1, done)), work("bob", 20, 1, done)]);
  expect(done).toHaveLength(1020);
  expect(done.lastIndexOf("bob")).toBeLessThan(50);
});

test("turns are shared by time, so a user with costly steps gets fewer", async () => {
  const done = [];
  await Promise.all([work("alice", 10, 100, done), work("bob", 100, 1, done)]);
  expect(done.slice(0, done.lastIndexOf("bob")).filter((user) => user === "alice").length).toBeLessThanOrEqual(2);
});

test("the event loop turns between slices, however many wait", async () => {
  const done = [];
  let [longest, last, going] = [0, now, true];
  const tick = () => {
    [longest, last] = [Math.max(longest, now - last), now];
    if (going) setImmediate(tick);
  };
  setImmediate(tick);
  await Promise.all(Array.from({ length: 100 }, (_, user) => work(`user-${user}`, 10, 1, done)));
  going = false;
  expect(done).toHaveLength(1000);
  expect(longest).toBeLessThanOrEqual(12);
});
