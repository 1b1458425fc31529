// The etcd flags and their defaults. They are apart from the client, so that reading them does not load gRPC.
import { MINUTE, SECOND } from "../../base/clock.ts";

/** Each is the flag of the same name. */
export interface EtcdOptions {
  readonly etcdServers?: readonly string[];
  readonly etcdPrefix?: string;
  readonly etcdCafile?: string;
  readonly etcdCertfile?: string;
  readonly etcdKeyfile?: string;
  /** 0 leaves compaction to somebody else. */
  readonly etcdCompactionInterval?: number;
  readonly leaderElectLeaseDuration?: number;
}

export const DEFAULT_ETCD_PREFIX = "/kubevouch";
export const DEFAULT_COMPACTION_INTERVAL = 5 * MINUTE;
export const DEFAULT_LEASE_DURATION = 15 * SECOND;

/** In PEM form. Without `ca`, the system's authorities are trusted. */
export interface EtcdTls {
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
}
