import { InvalidArgumentError } from "commander";
import { HOUR, MINUTE, SECOND } from "../../../../base/clock.ts";
import { UsageError } from "../../../../base/usage-error.ts";
import { flagOf } from "../../../../server/config/flag-name.ts";
import {
  DEFAULT_COMPACTION_INTERVAL,
  DEFAULT_ETCD_PREFIX,
  DEFAULT_LEASE_DURATION,
} from "../../../../store/etcd/options.ts";
import { commaList, parseBoolean, parseDuration } from "../../../shared/flag-values.ts";
import type { Flag, FlagGroups } from "./flag.ts";

/** What every command that reaches etcd takes. */
export const ETCD_CONNECTION_FLAGS: readonly Flag[] = [
  [
    "--etcd-servers <urls>",
    "the members of the etcd that holds the objects, in place of the data directory",
    parseServers,
  ],
  ["--etcd-prefix <prefix>", `the folder of keys in etcd (default: ${DEFAULT_ETCD_PREFIX})`, parsePrefix],
  ["--etcd-cafile <file>", "the CA that etcd's certificates are from"],
  ["--etcd-certfile <file>", "the client certificate for etcd"],
  ["--etcd-keyfile <file>", "the key of that certificate"],
];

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

/** Without `--etcd-servers`, the others would do nothing. */
export function checkEtcdFlags(flags: object): void {
  const given = Object.keys(flags).filter(
    (name) => /^(etcd|leaderElect)/.test(name) || name === "unsafeStoreKeysUnencrypted",
  );
  if (given[0] && !given.includes("etcdServers")) throw new UsageError(`${flagOf(given[0])} needs --etcd-servers`);
}

function parseServers(text: string, earlier: readonly string[] = []): string[] {
  const servers = commaList(text).map((server) => /^(https?:\/\/[^\s/?#@]+:\d+)\/?$/.exec(server)?.[1]);
  if (servers.length === 0 || servers.some((server) => !server || !URL.canParse(server)))
    throw new InvalidArgumentError("Give URLs with a scheme and a port, such as https://etcd-1:2379.");
  return [...earlier, ...(servers as string[])];
}

function parsePrefix(text: string): string {
  if (!/[^/]/.test(text)) throw new InvalidArgumentError(`Give a folder, such as ${DEFAULT_ETCD_PREFIX}.`);
  return text;
}

/** etcd grants no shorter lease with its default timing. */
function parseLeaseDuration(text: string): number {
  const duration = parseDuration(text);
  if (duration < 2 * SECOND || duration > HOUR) throw new InvalidArgumentError("Give a duration from 2s to 1h.");
  return duration;
}
