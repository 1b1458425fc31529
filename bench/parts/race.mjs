// The headline figures, as an empty server is filled.
import { setTimeout as sleep } from "node:timers/promises";
import { tokenReviewOf } from "../cluster/population.mjs";
import { range } from "../lists.mjs";
import { ask } from "../load/sample.mjs";
import { wrkRate } from "../load/wrk.mjs";

export async function race(cluster, { seconds }) {
  const { population } = cluster;
  const rate = (requests) => wrkRate(cluster, requests, seconds);
  return {
    "start, ms": cluster.startMilliseconds,
    "memory when empty, MB": cluster.memory(),
    "access reviews/s, default roles": await rate(population.userReviews({ bound: false })),
    "durable pod creates/s": await cluster.fill(),
    "node reviews/s": await rate(population.nodeReviews()),
    "RS256 token requests/s": await rate(population.tokenRequests()),
    "token reviews/s": await rate((await cluster.tokens()).map(tokenReviewOf)),
    "access reviews/s, many bindings": await rate(await bindUsers(cluster)),
    "memory when full, MB": cluster.memory(),
    "token outlives its pod, ms": await afterlife(cluster),
  };
}

async function bindUsers(cluster) {
  const { population } = cluster;
  await cluster.create(range(population.bindings, population.binding));
  await cluster.untilRight(population.userReview(population.bindings - 1, "get", true));
  return population.userReviews({ bound: true });
}

async function afterlife({ t, admin, population }) {
  const pod = population.pod(population.pods);
  await t.create(pod);
  const { token } = (await ask(admin, population.tokenRequest(population.pods))).status;
  const accepted = async () => (await t.bearer(token).get("/api")).code === 200;
  await t.until(accepted);
  await t.must(admin.delete(`${t.path(pod)}?gracePeriodSeconds=0`));
  const deleted = performance.now();
  let lastAccepted = deleted;
  for (; await accepted(); await sleep(5)) lastAccepted = performance.now();
  return lastAccepted - deleted;
}
