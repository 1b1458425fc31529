// Sets up leader election among the replicas on one etcd. The leader runs the controllers.
// Upstream: k8s.io/client-go/tools/leaderelection.
import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { LeaderElection } from "../../controllers/election.ts";
import { Lease } from "../../store/etcd/lease.ts";
import type { EtcdMirror } from "../../store/etcd/mirror.ts";
import { DEFAULT_LEASE_DURATION } from "../../store/etcd/options.ts";
import type { ServerDeps } from "./server-deps.ts";

const LEADER_STATUS_METRIC = {
  name: "leader_election_master_status",
  help: "1 on the replica that runs the controllers, and 0 on a standby.",
  labels: ["name"],
};

/** Call this before the controllers register their stop, so that the lease is released after their last write. */
export function createElection(
  etcd: EtcdMirror,
  { options, store, clock, log, metrics, onStop }: ServerDeps,
): LeaderElection {
  const { leaderElectLeaseDuration: duration = DEFAULT_LEASE_DURATION } = options;
  const lease = new Lease(etcd, `${encodeURIComponent(hostname())}_${randomUUID()}`, duration);
  const election = new LeaderElection({ lease, clock, log, catchUp: async () => store.catchUp() });
  metrics.computed(LEADER_STATUS_METRIC, "gauge", () => [[["kube-controller-manager"], Number(election.isHeld)]]);
  onStop(() => election.stop());
  return election;
}
