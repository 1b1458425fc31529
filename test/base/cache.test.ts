import fc from "fast-check";
import { expect, test } from "vitest";
import { Cache, LoadingCache } from "../../src/base/cache.ts";
import { ManualClock } from "../support/manual-clock.ts";

function cacheWith(options = {}) {
  const [clock, asked] = [new ManualClock(), []];
  const cache = new LoadingCache({ clock, maxEntries: 2, ttlOf: () => 10, ...options });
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

test("the cache keeps more once its bound has grown, and less once it has shrunk", () => {
  let maxEntries = 2;
  const cache = new Cache(() => maxEntries);
  const kept = () => {
    for (const key of "abcdef") cache.set(key, true);
    return [..."abcdef"].filter((key) => cache.get(key)).join("");
  };
  expect(kept()).toBe("ef");
  maxEntries = 12;
  expect(kept()).toBe("abcdef");
  maxEntries = 1;
  expect(kept()).toBe("f");
});

test("the cache forgets what is not used", () => {
  const cache = new Cache(4);
  cache.set("busy", -1);
  for (let i = 0; i < 10; i++) {
    cache.set(`${i}`, i);
    cache.get("busy");
  }
  expect(["busy", "9", "7", "6", "5"].map((key) => cache.get(key))).toEqual([-1, 9, 7, undefined, undefined]);
});

test.each([0, -1, Number.NaN])("a lifetime of %d caches nothing, where the library would cache for ever", (ttl) => {
  const cache = new Cache(2, new ManualClock());
  cache.set("a", "old");
  cache.set("a", "new", ttl);
  expect(cache.get("a")).toBeUndefined();
});

test("the cache agrees with a list in order of use", () => {
  const step = fc.tuple(fc.constantFrom("get", "set", "set", "delete", "wait"), fc.constantFrom(..."abcde"), fc.nat(4));
  const agrees = (maxEntries, steps) => {
    let [now, list] = [0, []];
    const cache = new Cache(maxEntries, { now: () => now });
    for (const [value, [verb, key, time]] of steps.entries()) {
      const [found, others] = [list.find((each) => each.key === key), list.filter((each) => each.key !== key)];
      if (verb === "wait") now += time;
      else if (verb === "set") {
        cache.set(key, value, time + 1);
        list = [...others, { key, value, expires: now + time + 1 }].slice(-maxEntries);
      } else if (verb === "get") {
        const live = found?.expires > now ? [found] : [];
        expect(cache.get(key)).toBe(live[0]?.value);
        list = [...others, ...live];
      } else {
        expect(cache.delete(key)).toBe(found !== undefined);
        list = others;
      }
    }
  };
  const steps = fc.array(step, { maxLength: 80, size: "max" });
  fc.assert(fc.property(fc.integer({ min: 1, max: 4 }), steps, agrees), { seed: 1, numRuns: 300 });
});
