import { expect, test, vi } from "vitest";
import { SECOND } from "../../../src/base/clock.ts";
import { WatchReauthorizer } from "../../../src/registry/watch/reauthorizer.ts";
import { ManualClock } from "../../support/manual-clock.ts";

function roundsOf(count, catchUp = () => {}) {
  const clock = new ManualClock();
  const rounds = new WatchReauthorizer({ catchUp }, clock);
  const reviewed = [];
  const open = (name, review = async () => {}) => rounds.add({ reauthorize: () => reviewed.push(name) && review() });
  const close = Array.from({ length: count }, (_, i) => open(i));
  const until = (check) => vi.waitFor(check, { interval: 2, timeout: 10 * SECOND });
  return { clock, rounds, reviewed, open, close, until };
}
const numbers = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);

test("after a write every watch is reviewed, and requests get turns in between", async () => {
  const { rounds, reviewed, until } = roundsOf(750);
  rounds.reauthorizeAll();
  await new Promise(setImmediate);
  expect(reviewed).toEqual(numbers(0, 100));
  await until(() => expect(reviewed).toEqual(numbers(0, 750)));
});

test("a write in the middle of a round brings back those that had their turn", async () => {
  const { rounds, reviewed, open, close, until } = roundsOf(250);
  rounds.reauthorizeAll();
  await new Promise(setImmediate);
  close[100]();
  open("late");
  rounds.reauthorizeAll();
  await until(() => expect(reviewed.slice(100)).toEqual([...numbers(101, 250), ...numbers(0, 100), "late"]));
});

test("with no write, each second goes on where the last one stopped", async () => {
  const { clock, reviewed, until } = roundsOf(700);
  clock.advance(SECOND);
  await until(() => expect(reviewed).toEqual(numbers(0, 500)));
  clock.advance(SECOND);
  await until(() => expect(reviewed.slice(500)).toEqual([...numbers(500, 700), ...numbers(0, 300)]));
});

test("a store that cannot catch up has all of them reviewed", async () => {
  const catchUp = vi.fn().mockRejectedValueOnce(new Error("cut off"));
  const { clock, reviewed, until } = roundsOf(700, catchUp);
  clock.advance(SECOND);
  await until(() => expect(new Set(reviewed).size).toBe(700));
});

test("a review that waits for a webhook holds up no other", async () => {
  const { rounds, reviewed, open, until } = roundsOf(0);
  open("waiting", () => new Promise(() => {}));
  for (const name of numbers(0, 150)) open(name);
  rounds.reauthorizeAll();
  await until(() => expect(reviewed).toHaveLength(151));
});
