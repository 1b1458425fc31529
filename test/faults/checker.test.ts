import { describe, expect, test } from "vitest";
import { violationsIn } from "./checker/check.ts";
import { countsOf, shortfallsIn } from "./checker/counts.ts";
import { emptyHistory } from "./history.ts";
import { outcomeOf } from "./replica.ts";

// Each operation takes the ticks from `at` to `at + 5`.
const span = (at) => ({ began: at, ended: at + 5 });
const item = (key, value, version) => ({ key, value, version });
const write = (at, verb, key, rest) => ({ ...span(at), verb, key, base: 0, outcome: "ok", ...rest });
const list = (at, version, ...items) => ({ ...span(at), version, items });
const get = (at, key, ...items) => ({ ...span(at), key, items });
const event = (type, seen) => ({ type, at: 500, ...seen });
const stream = (...events) => ({ list: list(0, 1), events, through: events.at(-1).version, resumed: 0 });
const fired = (parts) => [...new Set(violationsIn({ ...emptyHistory(), ...parts }).map(({ check }) => check))];

const [A1, A2, B1] = [item("a", "a1", 2), item("a", "a2", 3), item("b", "b1", 5)];
const create = write(10, "create", "a", A1);
const update = write(20, "update", "a", { ...A2, base: 2 });
const remove = write(30, "delete", "a", { base: 3 });
const createB = write(40, "create", "b", B1);
const unanswered = (attempt, outcome = "unknown") => ({ ...attempt, outcome, version: undefined });

describe("writes and reads", () => {
  const UNTRUE = "list untrue to its version";

  test.each([
    ["a list that has the update", [create, update], [list(30, 3, A2)]],
    ["the old value during the update", [create, update], [get(22, "a", A1)]],
    ["the new value during the update", [create, update], [get(18, "a", A2)]],
    ["an unknown write that is applied late", [create, unanswered(update)], [get(30, "a", A1), get(40, "a", A2)]],
    ["an unknown delete that was applied", [create, update, unanswered(remove)], [list(40, 4)]],
    ["a list that is older than a write under way", [create, update], [list(22, 2, A1)]],
    [
      "a read that overlaps the one that saw a delete",
      [create, update, unanswered(remove)],
      [get(40, "a"), get(42, "a", A2)],
    ],
    ["a get of another key", [create], [get(30, "b")]],
    ["a lost race", [create, update, write(20, "update", "a", { value: "x", base: 2, outcome: "unknown" })], []],
  ])("accepts %s", (_, writes, reads) => expect(fired({ writes, reads })).toEqual([]));

  test.each([
    ["write lost", "a create is missing from a list", [create], [list(20, 2)], UNTRUE],
    ["write lost", "a create is missing from a get", [create], [get(20, "a")]],
    ["write lost", "an update is undone", [create, update], [get(30, "a", A1)]],
    ["write lost", "a deleted object is back", [create, update, remove], [get(40, "a", A2)]],
    ["write lost", "what was read is undone", [create, unanswered(update)], [get(30, "a", A2), get(40, "a", A1)]],
    ["write lost", "only a refused delete explains a gap", [create, unanswered(remove, "refused")], [get(40, "a")]],
    ["write lost", "only a later delete explains a gap", [create, unanswered(remove)], [get(20, "a")]],
    [
      "write lost",
      "a delete was of an older version",
      [create, update, { ...unanswered(remove), base: 2 }],
      [get(40, "a")],
    ],
    [
      "write lost",
      "what was read as deleted is back",
      [create, update, unanswered(remove)],
      [get(40, "a"), get(50, "a", A2)],
    ],
    [UNTRUE, "it lacks a write that was under way", [create, update], [list(22, 3, A1)]],
    [UNTRUE, "it lacks a create that was under way", [create], [list(12, 2)]],
    [UNTRUE, "it has a later write", [create, update], [list(22, 2, A2)]],
    [UNTRUE, "a later write gets its version", [create], [list(0, 2)]],
    ["write overwritten", "two updates won", [create, update, { ...update, value: "x", version: 4 }], []],
    ["write overwritten", "an update and a delete won", [create, update, { ...remove, base: 2 }], []],
    ["refused write applied", "it is read", [create, unanswered(update, "refused")], [get(30, "a", A2)]],
    ["refused write applied", "nobody wrote the value", [], [get(30, "a", A2)]],
    ["version reused", "two keys share one", [create, { ...createB, ...span(10), version: 2 }], []],
    ["version reused", "one write has two", [create], [get(20, "a", { ...A1, version: 9 })]],
    ["version fell", "a write gets a lower one", [create, { ...createB, version: 1 }], []],
    ["version fell", "a list is at a lower one", [create, update, remove], [list(40, 1)]],
  ])("finds %s where %s", (check, _, writes, reads, ...also) =>
    expect(fired({ writes, reads })).toEqual([check, ...also]),
  );
});

describe("watches", () => {
  const writes = [create, update, remove, createB];
  const [added, modified, addedB] = [event("ADDED", A1), event("MODIFIED", A2), event("ADDED", B1)];
  const deleted = event("DELETED", { ...A2, version: 4 });
  const DISORDER = "event repeated or out of order";

  test("accepts a whole stream, and one that ends early", () => {
    expect(fired({ writes, streams: [stream(added, modified, deleted, addedB), stream(added)] })).toEqual([]);
  });

  test.each([
    ["event lost", "an update is left out", stream(added, deleted, addedB)],
    ["event lost", "a whole life is left out", stream(addedB)],
    ["event lost", "a delete is left out", stream(added, modified, addedB)],
    ["event lost", "a bookmark skips an event", { ...stream(added), through: 3 }],
    ["event lost", "an update comes as ADDED", stream(added, { ...modified, type: "ADDED" })],
    [DISORDER, "an event comes twice", stream(added, modified, modified)],
    [DISORDER, "two events are swapped", stream(added, modified, addedB, deleted)],
    [DISORDER, "the list had the event", { ...stream(added), list: list(16, 2, A1) }],
  ])("finds %s where %s", (check, _, bad) => expect(fired({ writes, streams: [bad] })).toContain(check));

  test("finds that an unknown write is left out, from the write that builds on it", () => {
    const streams = [stream(modified)];
    expect(fired({ writes: [unanswered(create), update], streams })).toEqual(["event lost"]);
  });

  test("finds a refused delete in a stream", () => {
    const streams = [stream(added, modified, deleted)];
    const refused = [create, update, unanswered(remove, "refused")];
    expect(fired({ writes: refused, streams })).toEqual(["refused write applied"]);
  });
});

test.each([
  ["ok", 30, true, ["allowed after revocation"]],
  ["ok", 30, false, []],
  ["ok", 22, true, []],
  ["ok", 18, false, []],
  ["ok", 10, false, ["refused while granted"]],
  ["unknown", 30, true, []],
  ["unknown", 30, false, []],
  ["refused", 30, true, []],
  ["refused", 30, false, ["refused while granted"]],
])(
  "with a revocation from 20 that is %s, a decision from %i with allowed=%s gives %j",
  (outcome, at, allowed, want) => {
    const grant = { name: "it", revocations: [{ ...span(20), outcome }], decisions: [{ ...span(at), allowed }] };
    expect(fired({ grants: [grant] })).toEqual(want);
  },
);

test("a run that saw too little for its rounds fails", () => {
  const nothing = countsOf(emptyHistory());
  expect(shortfallsIn(nothing, 1)).toContainEqual({ check: "saw too little", detail: "0 watch events, not 30" });
  const creates = countsOf({ ...emptyHistory(), writes: Array(50).fill(create) });
  expect(shortfallsIn(creates, 1).map(({ detail }) => detail)).toContain("0 updates acknowledged, not 5");
  const some = Object.fromEntries(Object.keys(nothing).map((name) => [name, 50]));
  expect(shortfallsIn(some, 1)).toEqual([]);
  expect(shortfallsIn(some, 2)).not.toEqual([]);
});

test.each([
  [201, "", "ok"],
  [409, "", "refused"],
  [500, "a write was not stored: the disk is full", "refused"],
  [500, "see the log", "unknown"],
  [503, "", "unknown"],
  [0, "socket hang up", "unknown"],
])("an answer of %i %s is %s", (code, message, outcome) =>
  expect(outcomeOf({ code, body: { message } })).toBe(outcome),
);
