import fc from "fast-check";
import { expect, test } from "vitest";
import { AnswerMemory } from "../../../src/server/transport/answer-memory.ts";

/** A user may reserve 100, and all together 400. */
function setUp() {
  const memory = new AnswerMemory(800);
  const request = (user, bytes = undefined) => {
    const holder = { user, bytes, unreadSeconds: 0, state: "granted", cut: () => (holder.state = "cut") };
    const waiting = bytes && memory.reserve(holder, user, bytes);
    if (waiting) holder.state = "waiting";
    void waiting?.then(() => {
      if (holder.state === "waiting") holder.state = "granted";
    });
    return holder;
  };
  const end = async (holder) => {
    holder.state = "ended";
    memory.release(holder, holder.user);
    await undefined;
  };
  return { memory, request, end };
}

const statesOf = (holders) => holders.map(({ state }) => state).join(" ");

test("reservations never pass a user's share or the total, and every one is granted in the end", async () => {
  const step = fc.record({
    user: fc.constantFrom(..."abcdef"),
    bytes: fc.integer({ min: 1, max: 100 }),
    ends: fc.nat(60),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 40, size: "max" }), async (steps) => {
      const { request, end } = setUp();
      const all = [];
      const granted = (user) => all.filter((each) => each.state === "granted" && each.user === (user ?? each.user));
      const held = (user) => granted(user).reduce((sum, { bytes }) => sum + bytes, 0);
      for (const { user, bytes, ends } of steps) {
        all.push(request(user, bytes));
        if (all[ends]) await end(all[ends]);
        expect([held(user) <= 100, held() <= 400]).toEqual([true, true]);
      }
      while (granted().length > 0) await end(granted()[0]);
      expect(all.filter(({ state }) => state !== "ended")).toEqual([]);
    }),
    { seed: 1 },
  );
});

test("users who wait take turns, and a small reservation does not pass a large one", async () => {
  const { request, end } = setUp();
  const holders = [..."abcd"].map((user) => request(user, 99));
  const waiting = [request("e", 50), request("e", 50), request("f", 50), request("g", 4)];
  expect(statesOf(waiting)).toBe("waiting waiting waiting waiting");
  await end(holders[0]);
  expect(statesOf(waiting)).toBe("granted waiting granted waiting");
});

test("a client that trickles is cut off only while other users wait", () => {
  const { memory, request } = setUp();
  const holders = [..."abcd"].map((user) => request(user, 100));
  request("a", 100);
  for (let second = 0; second < 20; second++) memory.sweep();
  expect(statesOf(holders)).not.toContain("cut");
  request("e", 100);
  memory.sweep();
  expect(holders[0].state).toBe("cut");
});

test("past the total, the user who holds the most loses its oldest answer at once", () => {
  const { memory, request } = setUp();
  const holders = ["little", "much", "much", "other"].map((user) => request(user));
  for (const holder of holders.slice(0, 3)) memory.hold(holder, holder.user, 260);
  expect(statesOf(holders)).not.toContain("cut");
  memory.hold(holders[3], "other", 21);
  expect(statesOf(holders)).toBe("granted cut granted granted");
});
