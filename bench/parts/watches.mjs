// What open watches cost, and how soon they hear of a write.
import { setTimeout as sleep } from "node:timers/promises";
import { ownSecret } from "../cluster/population.mjs";
import { percentiles } from "../lists.mjs";
import { cpuMeter } from "../load/cores.mjs";
import { NodeWatches } from "../load/node-watches.mjs";
import { writePods } from "./busy.mjs";

const TIMED_WRITES = 200;

export async function watches(cluster, options, title = "watches") {
  const before = cluster.memory();
  const open = new NodeWatches(cluster);
  try {
    await open.open(options.watches);
    const reviews = cluster.population.allowedReviews();
    const figures = {
      [`${title}: added memory, MB`]: cluster.memory() - before,
      [`${title}: idle CPU, %`]: await idlePercent(cluster),
      [`${title}: reviews/s`]: (await cluster.load(reviews)).rate,
    };
    const busy = await cluster.load(reviews, { during: () => writePods(cluster) });
    const delay = await eventDelays(cluster, open);
    open.requireAllOpen();
    return {
      ...figures,
      [`${title} and pod writes: reviews/s`]: busy.rate,
      [`${title} and pod writes: review p99, ms`]: busy.p99,
      [`${title}: write to event p50, ms`]: delay.p50,
      [`${title}: write to event p99, ms`]: delay.p99,
    };
  } finally {
    open.close();
  }
}

/** The median of five readings, which leaves out the collection of the garbage from opening the watches. */
async function idlePercent({ server, seconds }) {
  const shares = [];
  while (shares.length < 5) {
    const share = cpuMeter(server.pids);
    await sleep((seconds * 1000) / 5);
    shares.push(share());
  }
  return percentiles(shares).p50 * 100;
}

/** From sending a write until its event is read, one at a time. */
async function eventDelays({ t, admin }, open) {
  const times = [];
  for (const secret of open.pods.slice(-TIMED_WRITES).map(ownSecret)) {
    // Another part may have made it.
    const exists = (await admin.get(t.path(secret))).code === 200;
    const changed = { ...secret, metadata: { ...secret.metadata, labels: { write: `n${times.length}` } } };
    const sent = performance.now();
    const heard = open.next(exists ? "MODIFIED" : "ADDED", secret).then(() => times.push(performance.now() - sent));
    await Promise.all([
      heard,
      t.must(exists ? admin.put(t.path(secret), changed) : admin.post(t.collection(secret), changed)),
    ]);
  }
  return percentiles(times);
}
