// The flags of `kubevouch serve` for replicas that share an etcd.
// Upstream: k8s.io/apiserver/pkg/server/options/etcd.go.
import { InvalidArgumentError } from "commander";
import { HOUR, MINUTE, SECOND } from "../../../../base/clock.ts";
import { DEFAULT_COMPACTION_INTERVAL, DEFAULT_LEASE_DURATION } from "../../../../store/etcd/options.ts";
import { ETCD_CONNECTION_FLAGS } from "../../../shared/etcd-flags.ts";
import type { FlagGroups } from "../../../shared/flag-values.ts";
import { parseBoolean, parseDuration } from "../../../shared/flag-values.ts";

export const ETCD_FLAGS: FlagGroups = {
  Replicas: [
    ...ETCD_CONNECTION_FLAGS,
    [
      "--etcd-compaction-interval <duration>",
      `how much history etcd keeps; 0 leaves compaction to others (default: ${DEFAULT_COMPACTION_INTERVAL / MINUTE}m)`,
      parseDuration,
    ],
    [
      "--leader-elect-lease-duration <duration>",
      `how long the controllers pause when the replica that runs them dies (default: ${DEFAULT_LEASE_DURATION / SECOND}s)`,
      parseLeaseDuration,
    ],
    [
      "--unsafe-store-keys-unencrypted [bool]",
      "let generated private keys go into etcd in the clear where Secrets are not encrypted",
      parseBoolean,
    ],
  ],
};

/** etcd grants no shorter lease with its default timing. */
function parseLeaseDuration(text: string): number {
  const duration = parseDuration(text);
  if (duration < 2 * SECOND || duration > HOUR) throw new InvalidArgumentError("Give a duration from 2s to 1h.");
  return duration;
}
