import type { History, Outcome } from "../history.ts";
import { afterRevocation, whileGranted } from "./access.ts";
import type { Violation } from "./check.ts";

export type Counts = Readonly<Record<string, number>>;

/** Below this, a history that breaks no promise shows only that little happened. */
const LEAST_IN_A_ROUND: Counts = {
  "writes acknowledged": 30,
  "updates acknowledged": 5,
  "deletes acknowledged": 1,
  reads: 20,
  "watch events": 30,
  "revocations acknowledged": 3,
  "decisions while granted": 3,
  "decisions after revocation": 3,
};

export function countsOf({ writes, reads, streams, grants }: History): Counts {
  const ended = (wanted: Outcome) => writes.filter(({ outcome }) => outcome === wanted);
  return {
    "writes acknowledged": ended("ok").length,
    "updates acknowledged": ended("ok").filter(({ verb }) => verb === "update").length,
    "deletes acknowledged": ended("ok").filter(({ verb }) => verb === "delete").length,
    "writes refused": ended("refused").length,
    "writes unknown": ended("unknown").length,
    reads: reads.length,
    "watch events": streams.flatMap(({ events }) => events).length,
    "watches resumed": streams.reduce((sum, { resumed }) => sum + resumed, 0),
    "watches begun with a list": streams.length,
    "revocations acknowledged": grants.filter((grant) => grant.revocations.some((r) => r.outcome === "ok")).length,
    "decisions while granted": grants.flatMap(whileGranted).length,
    "decisions after revocation": grants.flatMap(afterRevocation).length,
  };
}

export function shortfallsIn(counts: Counts, rounds: number): Violation[] {
  return Object.entries(LEAST_IN_A_ROUND)
    .filter(([name, least]) => counts[name] < least * rounds)
    .map(([name, least]) => ({ check: "saw too little", detail: `${counts[name]} ${name}, not ${least * rounds}` }));
}
