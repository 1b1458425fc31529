// How upstream is started and written to.
import { catchUp } from "./catch-up.mjs";
import { isAggregating } from "./rbac.mjs";

export const UPSTREAM = {
  // The first would hold deleted volumes for a controller that does not run here, and the second taints new Nodes.
  flags: { "disable-admission-plugins": "StorageObjectInUseProtection,TaintNodesByCondition" },
  controllerFlags: { controllers: "serviceaccount,clusterrole-aggregation" },
};

/** Upstream's controller can bring back an aggregating role that was just deleted, so that is deleted twice. */
export async function writeUpstream(upstream, requests, served) {
  const writeAll = (all) => Promise.all(all.map((request) => upstream.write(request)));
  const results = await writeAll(requests);
  const again = requests.filter(({ method, path }) => method === "DELETE" && isAggregating(path));
  if (again.length > 0) await catchUp(upstream, served).then(() => writeAll(again));
  return results;
}
