// Two servers on one etcd, all three on the servers' core.
import { launchEtcd } from "../../test/parity/lib/servers.mjs";
import { Cluster } from "../cluster/cluster.mjs";
import { SERVER_CORE } from "../load/cores.mjs";
import { load } from "../load/generator.mjs";
import { watches } from "./watches.mjs";

const MAX_PODS = 3000;

export function replicas(contender, options) {
  const measure = async (cluster) => {
    const other = await cluster.startReplica();
    try {
      return {
        "replicas: pod creates/s": await cluster.fill(),
        "replicas: reviews/s": await reviewRate(cluster, other.admin),
        "replicas: stale answers": await staleAnswers(cluster, other.admin, options.alternations),
        ...(await watches(cluster, options, "replicas, watches")),
      };
    } finally {
      await other.stop();
    }
  };
  const withEtcd = async (space) => ({ etcd: await launchEtcd(space, SERVER_CORE) });
  return Cluster.using(contender, { ...options, pods: Math.min(options.pods, MAX_PODS) }, measure, withEtcd);
}

async function reviewRate(cluster, other) {
  const { admin, population, seconds } = cluster;
  await cluster.untilRight(population.nodeReview(population.pods - 1, true), other);
  const requests = population.allowedReviews();
  const sources = [admin, other].map((client) => ({ client, requests }));
  return (await load(sources, { seconds })).rate;
}

/** Grants and revokes in turn on one replica, and asks the other as soon as each write is acknowledged. */
async function staleAnswers(cluster, other, alternations) {
  const { t, admin, population } = cluster;
  const binding = population.binding(0);
  let stale = 0;
  for (let i = 0; i < alternations; i++) {
    const granted = i % 2 === 0;
    const review = population.userReview(0, "get", granted);
    await t.must(granted ? admin.post(t.collection(binding), binding) : admin.delete(t.path(binding)));
    if (review.right(await t.must(other.post(review.path, review.body)))) continue;
    stale++;
    // Otherwise the same lag would make the next answer right.
    await cluster.untilRight(review, other);
  }
  return stale;
}
