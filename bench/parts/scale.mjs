// A cluster of Kubernetes' largest supported size beside one of a tenth of that.
import { getHeapStatistics } from "node:v8";
import { Cluster } from "../cluster/cluster.mjs";
import { tokenReviewOf } from "../cluster/population.mjs";
import { SERVER_CORE } from "../load/cores.mjs";
import { timeRestart } from "./restart.mjs";

const WITH_DEFAULT_HEAP = { prefix: ["env", "-u", "NODE_OPTIONS", ...SERVER_CORE] };

export async function scale(contender, options) {
  const sizes = [Math.ceil(options.scale / 10), options.scale];
  const at = (pods) => Cluster.using(contender, { ...options, pods }, measure, () => WITH_DEFAULT_HEAP);
  const [small, large] = [await at(sizes[0]), await at(sizes[1])];
  const rows = Object.keys(small).flatMap((figure) => [
    [`${sizes[0]} pods: ${figure}`, small[figure]],
    [`${sizes[1]} pods: ${figure}`, large[figure]],
    [`large to small: ${figure.split(",")[0]}`, large[figure] / small[figure]],
  ]);
  return { ...Object.fromEntries(rows), "Node.js's heap limit, MB": getHeapStatistics().heap_size_limit / 2 ** 20 };
}

async function measure(cluster) {
  return {
    "pod creates/s": await cluster.fill(),
    "node reviews/s": (await cluster.load(cluster.population.nodeReviews())).rate,
    "token reviews/s": (await cluster.load((await cluster.tokens()).map(tokenReviewOf))).rate,
    "memory, MB": cluster.memory(),
    "peak memory, MB": cluster.memory("VmHWM"),
    "restart, ms": await timeRestart(cluster),
    "memory after the restart, MB": cluster.memory(),
  };
}
