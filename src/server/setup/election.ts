// Lets the replicas on one etcd compete for the right to run the controllers.
import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { Election } from "../../controllers/election.ts";
import { Lease } from "../../store/etcd/lease.ts";
import type { EtcdMirror } from "../../store/etcd/mirror.ts";
import { DEFAULT_LEASE_DURATION } from "../../store/etcd/options.ts";
import type { ServerDeps } from "./server-deps.ts";

const STATUS = {
  name: "leader_election_master_status",
  help: "1 on the replica that runs the controllers, and 0 on a standby.",
  labels: ["name"],
};

/** Call it before the controllers add their own stop, so that the lease is given up after their last write. */
export function electionOn(etcd: EtcdMirror, { options, store, clock, log, metrics, onStop }: ServerDeps): Election {
  const { leaderElectLeaseDuration: duration = DEFAULT_LEASE_DURATION } = options;
  const lease = new Lease(etcd, `${encodeURIComponent(hostname())}_${randomUUID()}`, duration);
  const election = new Election({ lease, clock, log, catchUp: async () => store.catchUp() });
  metrics.computed(STATUS, "gauge", () => [[["kube-controller-manager"], Number(election.isHeld)]]);
  onStop(() => election.stop());
  return election;
}
