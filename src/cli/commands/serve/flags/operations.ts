// The flags of `kubevouch serve` for audit, shutdown and request limits.
// Upstream: k8s.io/apiserver/pkg/server/options/audit.go.
import { InvalidArgumentError } from "commander";
import { AUDIT_MODES } from "../../../../server/config/options.ts";
import { type FlagGroups, oneOf, parseBoolean, parseDuration } from "../../../shared/flag-values.ts";

export const OPERATIONS_FLAGS: FlagGroups = {
  "Audit and operations": [
    ["--audit-policy-file <file>", "an audit.k8s.io/v1 Policy: which requests to record, and how much of them"],
    ["--audit-log-path <file>", "where audit events go; - is standard output"],
    ["--audit-log-maxsize <MiB>", "the size at which the log is set aside (default: 100)", parseCount],
    ["--audit-log-maxbackup <count>", "how many old logs to keep (default: all)", parseCount],
    ["--audit-log-maxage <days>", "how long to keep old logs (default: for ever)", parseCount],
    ["--audit-log-compress [boolean]", "gzip old logs", parseBoolean],
    ["--audit-log-format <format>", "json, the only one", oneOf(["json"])],
    ["--audit-log-mode <mode>", `${AUDIT_MODES.join(", ")} (default: blocking)`, oneOf(AUDIT_MODES)],
    [
      "--shutdown-delay-duration <duration>",
      "how long to go on serving after a signal, while /readyz fails",
      parseDuration,
    ],
    ["-v, --v <level>", "how much to log: from 3 on, a line for each request", parseCount],
  ],
};

function parseCount(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("Give a whole number, 0 or more.");
  return Number(text);
}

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
