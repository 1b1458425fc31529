#!/usr/bin/env node
// Measures kubevouch and upstream on the same work. See docs/reference/performance.md.
import { Cluster } from "./cluster/cluster.mjs";
import { CONTENDERS } from "./cluster/contenders.mjs";
import { pinGenerator } from "./load/cores.mjs";
import { readOptions } from "./options.mjs";
import { duringList, duringWrites } from "./parts/busy.mjs";
import { decisions } from "./parts/decisions.mjs";
import { floor } from "./parts/floor.mjs";
import { latency } from "./parts/latency.mjs";
import { nodeSecret } from "./parts/node-secret.mjs";
import { protobuf } from "./parts/protobuf.mjs";
import { race } from "./parts/race.mjs";
import { replicas } from "./parts/replicas.mjs";
import { restart } from "./parts/restart.mjs";
import { scale } from "./parts/scale.mjs";
import { allCores, es256 } from "./parts/signing.mjs";
import { tenant } from "./parts/tenant.mjs";
import { unseenTokens } from "./parts/unseen-tokens.mjs";
import { watches } from "./parts/watches.mjs";
import { Report } from "./report.mjs";
import { LOADS } from "./tenant/loads.mjs";

/** These share one server, in this order. The race is first because it begins with that server empty. */
const ON_SHARED_SERVER = {
  race,
  protobuf,
  latency,
  "node-secret": nodeSecret,
  "unseen-tokens": unseenTokens,
  watches,
  writes: duringWrites,
  list: duringList,
  restart,
};
const ON_OWN_SERVERS = { es256, "all-cores": allCores, replicas };
const KUBEVOUCH_ALONE = { decisions, scale };

const options = readOptions({
  only: [...Object.keys(CONTENDERS), "floor"],
  parts: Object.keys({ ...ON_SHARED_SERVER, ...ON_OWN_SERVERS, tenant, ...KUBEVOUCH_ALONE }),
  loads: Object.keys(LOADS),
});
const report = new Report();
const chosen = (parts) => Object.entries(parts).filter(([name]) => options.parts.includes(name));

async function runShared(who) {
  const parts = chosen(ON_SHARED_SERVER);
  if (parts.length === 0) return;
  await Cluster.using(CONTENDERS[who], options, async (cluster) => {
    for (const [name, part] of parts) {
      await report.measure(name, who, async () => {
        if (part !== race) await cluster.fill();
        return part(cluster, options);
      });
    }
  });
}

async function runSeparate(who, parts) {
  for (const [name, part] of chosen(parts)) await report.measure(name, who, () => part(CONTENDERS[who], options));
}

pinGenerator();
for (const who of options.only) {
  if (who === "floor") {
    await runSeparate(who, { race: () => floor(options) });
    continue;
  }
  CONTENDERS[who].install?.();
  await runShared(who);
  await runSeparate(who, ON_OWN_SERVERS);
  if (options.parts.includes("tenant")) await tenant(who, options, report);
  if (who === "kubevouch") await runSeparate(who, KUBEVOUCH_ALONE);
}
report.print(options.json);
process.exit(report.failed ? 1 : 0);
