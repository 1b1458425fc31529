// Token requests with another key, or with more cores. Each needs a server of its own, which can be small.
import { Cluster } from "../cluster/cluster.mjs";
import { ALL_CORES } from "../load/cores.mjs";

const MAX_PODS = 300;

export async function es256(contender, options) {
  const withKey = (space) => {
    const { path } = space.key("es256.key", "P-256");
    return { flags: { "service-account-key-file": path, "service-account-signing-key-file": path } };
  };
  return { "ES256 token requests/s": await signingRate(contender, options, "ES256", withKey) };
}

export async function allCores(contender, options) {
  const rate = await signingRate(contender, options, "RS256", () => ({ prefix: ALL_CORES }));
  return { "RS256 token requests/s, all cores": rate };
}

function signingRate(contender, options, algorithm, prepare) {
  const measure = async (cluster) => {
    await cluster.fill();
    const [token] = await cluster.tokens(1);
    const { alg } = JSON.parse(Buffer.from(token.split(".")[0], "base64url"));
    if (alg !== algorithm) throw new Error(`tokens are signed with ${alg}, not ${algorithm}`);
    return (await cluster.load(cluster.population.tokenRequests())).rate;
  };
  return Cluster.using(contender, { ...options, pods: Math.min(options.pods, MAX_PODS) }, measure, prepare);
}
