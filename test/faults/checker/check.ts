// Judges a history. Nothing in this folder knows of servers, faults or clocks.
import type { History } from "../history.ts";
import { staleAllows, staleRefusals } from "./access.ts";
import { sightingsOf } from "./sightings.ts";
import { fallenVersions, reusedVersions } from "./versions.ts";
import { disorderedEvents, lostEvents } from "./watches.ts";
import { appliedRefusals, lostWrites, overwrittenWrites, untrueLists } from "./writes.ts";

const CHECKS = {
  "write lost": lostWrites,
  "write overwritten": overwrittenWrites,
  "refused write applied": appliedRefusals,
  "list untrue to its version": untrueLists,
  "version reused": reusedVersions,
  "version fell": fallenVersions,
  "event lost": lostEvents,
  "event repeated or out of order": disorderedEvents,
  "allowed after revocation": staleAllows,
  "refused while granted": staleRefusals,
};

export interface Violation {
  readonly check: string;
  readonly detail: string;
}

export function violationsIn(history: History): Violation[] {
  const sightings = sightingsOf(history);
  return Object.entries(CHECKS).flatMap(([check, find]) =>
    [...new Set(find(history, sightings))].map((detail) => ({ check, detail })),
  );
}
