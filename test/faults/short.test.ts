// The short form of `npm run test:faults`.
import { expect, test } from "vitest";
import { describeWith } from "../support/programs.ts";
import { FAULTS } from "./faults/index.ts";
import { runFault } from "./run.ts";

const SEED = 9;
/** A run notices a hang by itself, much sooner. */
const TIMEOUT_MS = 600_000;

async function survives(name, rounds) {
  const { counts, violations } = await runFault(FAULTS[name].fault, { seed: SEED, rounds });
  expect(violations.slice(0, 10)).toEqual([]);
  expect(counts.rounds).toBe(rounds);
}

describeWith(["openssl"], "the embedded store", () => {
  test("loses nothing to kill -9", () => survives("kill-embedded", 3), TIMEOUT_MS);
  test(
    "serves what it acknowledged from a damaged file, or exits with 2",
    () => survives("damaged-file", 2),
    TIMEOUT_MS,
  );
});

describeWith(["openssl", "prlimit"], "the embedded store on a full disk", () => {
  test("refuses writes, goes on deciding, and recovers", () => survives("full-file", 2), TIMEOUT_MS);
});

describeWith(["openssl", "etcd"], "replicas on etcd", () => {
  test.each([
    ["kill-replica", 2],
    ["etcd-leader", 1],
    ["cut-reset", 1],
    ["cut-black-hole", 1],
    ["full-etcd", 1],
  ])("keep their promises under %s", survives, TIMEOUT_MS);
});
