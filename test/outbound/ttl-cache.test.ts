import { expect, test } from "vitest";
import { TtlCache } from "../../src/outbound/ttl-cache.ts";
import { ManualClock } from "../support/manual-clock.ts";

function cacheWith(options = {}) {
  const [clock, asked] = [new ManualClock(), []];
  const cache = new TtlCache({ clock, maxEntries: 2, ttlOf: () => 10, ...options });
  const get = (key, answer = async () => key) => cache.get(key, () => asked.push(key) && answer());
  return { clock, asked, get };
}

test("an answer comes without a wait until its time is over, and use does not prolong it", async () => {
  const { clock, asked, get } = cacheWith();
  await get("a");
  clock.advance(9);
  expect(get("a")).toBe("a");
  clock.advance(1);
  await get("a");
  expect(asked).toEqual(["a", "a"]);
});

test("the least recently used answer goes first", async () => {
  const { asked, get } = cacheWith();
  for (const key of "abacab") await get(key);
  expect(asked).toEqual([..."abcb"]);
});

test.each([
  [false, 1],
  [true, 2],
])("with unshared %s, two open questions make %i calls", async (unshared, calls) => {
  const { asked, get } = cacheWith({ unshared });
  await Promise.all([get("a"), get("a")]);
  expect(asked).toHaveLength(calls);
});

test("a failure is not kept", async () => {
  const { get } = cacheWith();
  await expect(get("a", () => Promise.reject(new Error("down")))).rejects.toThrow("down");
  expect(await get("a")).toBe("a");
});

test("open questions have a bound", async () => {
  const { get } = cacheWith();
  for (const key of "ab") get(key, () => new Promise(() => {}));
  await expect(get("c")).rejects.toThrow("too many");
});
