// Nodes read their own pods' Secrets, each with its client certificate.
import { ownSecret } from "../cluster/population.mjs";
import { range } from "../lists.mjs";
import { load } from "../load/generator.mjs";

export async function nodeSecret(cluster, { seconds }) {
  const { t, population } = cluster;
  const nodes = range(Math.min(32, population.nodes));
  const secretsOn = (node) => population.podsOn(node).map(ownSecret);
  await cluster.create(nodes.flatMap(secretsOn));
  const foreign = await cluster.asNode(0).get(t.path(ownSecret(1)));
  if (foreign.code !== 403) throw new Error(`a node's GET of another's Secret answered ${foreign.code}`);

  const read = (secret) => ({ method: "GET", path: t.path(secret), right: ({ data }) => data.key === secret.data.key });
  const sources = nodes.map((node) => ({ client: cluster.asNode(node), requests: secretsOn(node).map(read) }));
  const { rate, p99 } = await load(sources, { seconds });
  return { "a node's Secret: GETs/s": rate, "a node's Secret: p99, ms": p99 };
}
