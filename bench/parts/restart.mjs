export async function restart(cluster) {
  return { "restart when full, ms": await timeRestart(cluster), "memory after the restart, MB": cluster.memory() };
}

/** From the start after a `kill -9` until the server is ready and answers rightly about pods from all over. */
export async function timeRestart(cluster) {
  const sample = cluster.population.allowedReviews().slice(0, 20);
  await cluster.server.stop();
  const began = performance.now();
  await cluster.start();
  for (const review of sample) await cluster.untilRight(review);
  return performance.now() - began;
}
