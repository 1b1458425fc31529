import { InvalidArgumentError } from "commander";
import type { FlagGroups } from "./flag.ts";

export const LIMIT_FLAGS: FlagGroups = {
  "Limits (0 is none)": [
    ["--max-requests-inflight <count>", "reads that are carried out at one time; more wait their turn", parseLimit],
    ["--max-mutating-requests-inflight <count>", "the same for writes and reviews", parseLimit],
    ["--max-watches <count>", "open watches in all", parseLimit],
    ["--max-watches-per-user <count>", "open watches of one user", parseLimit],
    ["--max-connections <count>", "connections on which somebody has authenticated", parseLimit],
  ],
};

function parseLimit(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError("Give a whole number, or 0 for no limit.");
  return Number(text);
}
