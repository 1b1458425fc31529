import { expect, onTestFinished, test, vi } from "vitest";
import { backoffDelay, sleep, withTimeout } from "../../src/base/async.ts";
import { ManualClock } from "../support/manual-clock.ts";

const stateOf = (promise) => Promise.race([promise, new Promise((resolve) => setImmediate(resolve, "waiting"))]);

test("a timeout passes on the work's result or failure, and cancels its timer", async () => {
  const cancel = vi.fn();
  const clock = { after: () => cancel };
  expect(await withTimeout(clock, 10, Promise.resolve("done"))).toBe("done");
  await expect(withTimeout(clock, 10, Promise.reject(new Error("down")))).rejects.toThrow("down");
  await new Promise(setImmediate);
  expect(cancel).toHaveBeenCalledTimes(2);
});

test("a timeout gives undefined when the time is up, and a later failure is not left unhandled", async () => {
  const clock = new ManualClock();
  let fail = (_error) => {};
  const work = new Promise((_, reject) => {
    fail = reject;
  });
  const result = withTimeout(clock, 10, work);
  clock.advance(9);
  expect(await stateOf(result)).toBe("waiting");
  clock.advance(1);
  fail(new Error("late"));
  expect(await stateOf(result)).toBeUndefined();
});

test("a sleep ends at its time, or when its signal aborts", async () => {
  const [clock, ending] = [new ManualClock(), new AbortController()];
  const [short, long] = [sleep(clock, 10), sleep(clock, 99, ending.signal)];
  clock.advance(9);
  expect(await stateOf(short)).toBe("waiting");
  clock.advance(1);
  expect([await stateOf(short), await stateOf(long)]).toEqual([undefined, "waiting"]);
  ending.abort();
  expect([await stateOf(long), await stateOf(sleep(clock, 99, ending.signal))]).toEqual([undefined, undefined]);
});

test.each([
  [{ initialMs: 20, maxMs: 100 }, [20, 40, 80, 100]],
  [{ initialMs: 400, factor: 1.5, jitter: 0.5 }, [500, 750, 1125, 1687.5]],
  [{ initialMs: 100, maxMs: 400, jitter: -0.5 }, [75, 150, 300, 300]],
])("the back-off %j waits %j at half its jitter", (backoff, delays) => {
  const random = vi.spyOn(Math, "random").mockReturnValue(0.5);
  onTestFinished(() => random.mockRestore());
  expect([0, 1, 2, 3].map((failures) => backoffDelay(backoff, failures))).toEqual(delays);
});

test("a back-off stays at its cap when the power overflows", () => {
  expect(backoffDelay({ initialMs: 20, maxMs: 100 }, 5000)).toBe(100);
});
