// The flags of `kubevouch serve` for storage and secure serving.
// Upstream: k8s.io/apiserver/pkg/server/options/serving.go.
import { isIP } from "node:net";
import { InvalidArgumentError } from "commander";
import type { FlagGroups } from "../../../shared/flag-values.ts";
import { parseBoolean, parseDuration, parsePort, repeated } from "../../../shared/flag-values.ts";

export const SERVER_FLAGS: FlagGroups = {
  State: [
    ["--data-dir <folder>", "where the store and the generated keys are kept"],
    ["--in-memory [bool]", "keep nothing when the server stops", parseBoolean],
    ["-f, --filename <path>", "a file or folder of manifests to apply at start, or - (repeatable)", repeated],
    [
      "--encryption-provider-config <file>",
      "an EncryptionConfiguration: what is encrypted at rest, and with which keys",
    ],
    ["--event-ttl <duration>", "how long an Event is kept after its last write; 0 is for ever", parseDuration],
    ["--watch-cache [bool]", "has no effect, and the log says so: there is no cache that could lag", parseBoolean],
  ],
  Serving: [
    ["--bind-address <ip>", "the address to listen on", parseAddress],
    ["--secure-port <port>", "the port to listen on; 0 takes a free one", parsePort],
    ["--external-hostname <host>", "the host in generated certificates and kubeconfigs"],
    ["--tls-cert-file <file>", "the serving certificate and its chain, in place of a generated one"],
    ["--tls-private-key-file <file>", "the key of that certificate"],
    ["--cert-dir <folder>", "without those two: where apiserver.crt and apiserver.key are, or are to be generated"],
    ["--root-ca-file <file>", "the CA that pods are given to verify the server"],
  ],
};

function parseAddress(text: string): string {
  if (!isIP(text)) throw new InvalidArgumentError("Give an IP address, such as 127.0.0.1.");
  return text;
}
