// The flags with which `serve`, `backup` and `restore` connect to etcd.
// Upstream: k8s.io/apiserver/pkg/server/options/etcd.go.
import { InvalidArgumentError } from "commander";
import { UsageError } from "../../base/usage-error.ts";
import { toFlagName } from "../../server/config/options.ts";
import { DEFAULT_ETCD_PREFIX } from "../../store/etcd/options.ts";
import type { Flag } from "./flag-values.ts";
import { commaList } from "./flag-values.ts";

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

/** Rejects the other etcd flags without `--etcd-servers`, since they would do nothing. */
export function validateEtcdFlags(flags: object): void {
  const given = Object.keys(flags).filter(
    (name) => /^(etcd|leaderElect)/.test(name) || name === "unsafeStoreKeysUnencrypted",
  );
  if (given[0] && !given.includes("etcdServers")) throw new UsageError(`${toFlagName(given[0])} needs --etcd-servers`);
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
