// Reviews while the server has other work.
import { once } from "node:events";
import { get } from "node:https";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { percentiles, range } from "../lists.mjs";

const WRITES_A_SECOND = 200;
const WRITERS = 50;
const PODS = "/api/v1/pods";

export async function duringWrites(cluster) {
  let writes;
  const during = async () => {
    writes = await writePods(cluster);
  };
  const { rate, p99 } = await cluster.load(cluster.population.allowedReviews(), { during });
  return {
    "during pod writes: reviews/s": rate,
    "during pod writes: review p99, ms": p99,
    "during pod writes: writes/s, of 200": writes.rate,
    "during pod writes: write p99, ms": writes.p99,
  };
}

/** Each writer creates a pod and deletes it again, on a timetable. A slow server gets fewer writes. */
export async function writePods({ t, admin, population, seconds }) {
  const [times, began] = [[], performance.now()];
  const isOver = () => performance.now() - began > seconds * 1000;
  const writeAt = async (turn, write) => {
    await sleep(Math.max(0, began + (turn * 1000) / WRITES_A_SECOND - performance.now()));
    const sent = performance.now();
    await t.must(write());
    times.push(performance.now() - sent);
  };
  const writer = async (first) => {
    for (let turn = first; turn < seconds * WRITES_A_SECOND && !isOver(); turn += 2 * WRITERS) {
      const pod = population.pod(population.pods + turn);
      await writeAt(turn, () => admin.post(t.collection(pod), pod));
      await writeAt(turn + WRITERS, () => admin.delete(`${t.path(pod)}?gracePeriodSeconds=0`));
    }
  };
  await Promise.all(range(WRITERS, writer));
  return { rate: (times.length / (performance.now() - began)) * 1000, ...percentiles(times) };
}

/** A list can take minutes under load, so the last one is cut off and they are measured by what has arrived. */
export async function duringList(cluster, { seconds }) {
  const { t, admin, population } = cluster;
  const { length } = (await t.must(admin.get(PODS))).items;
  if (length !== population.pods) throw new Error(`the list has ${length} of ${population.pods} pods`);
  const began = performance.now();
  const wholeList = await bytesListed(admin);
  const alone = performance.now() - began;
  let bytes = 0;
  const during = async () => {
    const signal = AbortSignal.timeout(seconds * 1000);
    while (!signal.aborted) bytes += await bytesListed(admin, signal);
  };
  const { rate, p99 } = await cluster.load(population.allowedReviews(), { during });
  return {
    "list of all pods, ms": alone,
    "during lists: reviews/s": rate,
    "during lists: review p99, ms": p99,
    "during lists: pods listed/s": ((bytes / wholeList) * population.pods) / seconds,
  };
}

/** The body is dropped as it comes, so that reading it does not hold up the reviews' generator. */
async function bytesListed({ url, tls, headers }, signal) {
  let bytes = 0;
  try {
    const [response] = await once(get(url + PODS, { ...tls, headers, signal, agent: false }), "response");
    if (response.statusCode !== 200) throw new Error(`a list answered ${response.statusCode}`);
    await finished(response.on("data", (chunk) => (bytes += chunk.length)));
  } catch (error) {
    if (!signal?.aborted) throw error;
  }
  return bytes;
}
