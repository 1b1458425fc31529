import { readdirSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { SECOND } from "../../src/base/clock.ts";
import { GeneratedKeys } from "../../src/pki/generated.ts";
import { parseJwt } from "../../src/tokens/jwt.ts";
import { RotatingKeys } from "../../src/tokens/rotating-keys.ts";
import { folderWith } from "../support/folder.ts";
import { ManualClock } from "../support/manual-clock.ts";

/** Its writes take a while, and `fault` makes the next fail before or after it has landed. */
function slowStorage() {
  const storage = {
    place: "memory",
    writes: 0,
    shared: false,
    read: () => storage.text,
    follow: (follower) => Object.assign(storage, { follower }),
    check() {},
    async replace(_expected, text) {
      const { fault } = storage;
      storage.fault = undefined;
      storage.writes++;
      await new Promise(setImmediate);
      if (fault !== "before") storage.text = text;
      if (fault) throw new Error("the disk is full");
      storage.follower?.(text);
      return true;
    },
  };
  return storage;
}

const step = fc.record({
  lifetimes: fc.array(fc.integer({ min: 600, max: 100_000 }), { maxLength: 3 }),
  rotate: fc.boolean(),
  fault: fc.constantFrom(undefined, undefined, "before", "after"),
  crash: fc.boolean(),
  seconds: fc.nat(20_000),
});

test("whatever fails or crashes, every token that left verifies until it expires", async () => {
  const property = fc.asyncProperty(fc.array(step, { maxLength: 10 }), async (steps) => {
    const [clock, storage, tokens] = [new ManualClock(0), slowStorage(), []];
    let keys = await RotatingKeys.open(storage, clock);
    for (const { lifetimes, rotate, fault, crash, seconds } of steps) {
      storage.fault = fault;
      const sign = async (lifetime) => tokens.push(parseJwt(await keys.sign({ exp: clock.now() / SECOND + lifetime })));
      await Promise.allSettled([rotate && keys.rotate({ dropOld: false }), ...lifetimes.map(sign)]);
      storage.fault = undefined;
      if (crash) keys = await RotatingKeys.open(storage, clock);
      clock.advance(seconds * SECOND);
      await keys.dropUnneeded(() => false);
      const living = tokens.filter(({ payload }) => payload.exp + 60 >= clock.now() / SECOND);
      expect(living.filter((token) => !keys.ring.signerOf(token))).toEqual([]);
    }
  });
  await fc.assert(property, { seed: 5, numRuns: 60 });
});

test("a token a minute for a day takes a write an hour", async () => {
  const [clock, storage] = [new ManualClock(0), slowStorage()];
  const keys = await RotatingKeys.open(storage, clock);
  for (; clock.now() < 86_400 * SECOND; clock.advance(60 * SECOND))
    await keys.sign({ exp: clock.now() / SECOND + 600 });
  expect(storage.writes).toBeLessThanOrEqual(25);
});

test("a draft that a crash left behind is removed, and a damaged file is refused without being quoted", async () => {
  const [folder, clock] = [folderWith(), new ManualClock()];
  const open = () => RotatingKeys.open(new GeneratedKeys(folder, clock).tokenKeys(), clock);
  await open();
  writeFileSync(`${folder}/service-account-keys.json.1.tmp`, "a private key");
  await open();
  expect(readdirSync(folder)).toEqual(["service-account-keys.json"]);
  writeFileSync(`${folder}/service-account-keys.json`, "hunter2");
  await expect(open()).rejects.toThrow(/^(?!.*hunter2).*restore it from a backup/);
});
