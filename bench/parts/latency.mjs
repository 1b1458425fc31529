export async function latency(cluster) {
  const reviews = cluster.population.allowedReviews();
  const alone = await cluster.load(reviews, { connections: 1 });
  const crowded = await cluster.load(reviews);
  return {
    "1 client: review p50, ms": alone.p50,
    "1 client: review p99, ms": alone.p99,
    "32 clients: reviews/s": crowded.rate,
    "32 clients: review p50, ms": crowded.p50,
    "32 clients: review p99, ms": crowded.p99,
  };
}
