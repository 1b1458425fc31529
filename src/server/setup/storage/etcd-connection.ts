// Connects to etcd as the --etcd-* flags say.
// Upstream: k8s.io/apiserver/pkg/storage/storagebackend/factory/etcd3.go.
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../../../base/clock.ts";
import { messageOf, UsageError } from "../../../base/usage-error.ts";
import { readCertificates, readKeyPair } from "../../../pki/files.ts";
import { EtcdClient } from "../../../store/etcd/client.ts";
import { buildKeyLayout } from "../../../store/etcd/layout.ts";
import type { EtcdOptions, EtcdTls } from "../../../store/etcd/options.ts";

/** Connecting is retried for this long, because etcd is often started at the same moment as the server. */
const CONNECT_TIMEOUT_MS = 5 * SECOND;

/** Resolves to a client that etcd has answered. */
export async function connectToEtcd(options: EtcdOptions): Promise<EtcdClient> {
  const servers = options.etcdServers ?? [];
  const client = new EtcdClient(servers, loadTlsConfig(servers, options));
  for (const deadline = performance.now() + CONNECT_TIMEOUT_MS; ; await sleep(200)) {
    try {
      await client.range({ from: buildKeyLayout(options.etcdPrefix).format });
      return client;
    } catch (thrown) {
      if (performance.now() < deadline) continue;
      client.close();
      const cause = messageOf(thrown).replace(/\.? Resolution note: *$/, "");
      throw new UsageError(`cannot read from etcd at ${servers.join(", ")}: ${cause}`);
    }
  }
}

function loadTlsConfig(servers: readonly string[], options: EtcdOptions): EtcdTls | undefined {
  const { etcdCafile: ca, etcdCertfile: cert, etcdKeyfile: key } = options;
  if (Boolean(cert) !== Boolean(key)) throw new UsageError("--etcd-certfile and --etcd-keyfile go together");
  const plain = servers.find((server) => server.startsWith("http:"));
  if (plain && (ca || cert || servers.some((server) => server.startsWith("https:"))))
    throw new UsageError(`${plain} in --etcd-servers has no TLS, which the other etcd flags ask for: use https`);
  if (plain) return undefined;
  return { ca: ca && readCertificates(ca).join(""), ...(cert && key && readKeyPair(cert, key)) };
}
