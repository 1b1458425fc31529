// Faults of two replicas and their etcd.
import { equal, match } from "node:assert/strict";
import { accessReview, configMap, SAR } from "../../parity/lib/objects.mjs";
import { startEtcd, startProxy } from "../../support/etcd.ts";
import { compact, exceedQuota, exhaustQuota, freeQuota } from "../../support/etcd-admin.ts";
import type { Load } from "../clients/load.ts";
import { CORE, NAMESPACE, RECORDED } from "../clients/session.ts";
import type { Replica } from "../replica.ts";
import type { Fault, Strike } from "../run.ts";
import type { Site } from "../site.ts";
import { refusalOfWrite } from "./full.ts";

const QUOTA_BYTES = 32 * 2 ** 20;

export async function killReplica(site: Site): Promise<Strike> {
  const { urls } = await etcdOf(site);
  const replicas = await site.addReplicas(urls, urls);
  return async (load, round) => {
    const victim = replicas[round % 2];
    await victim.kill();
    await load.advance();
    await victim.start();
  };
}

export async function loseLeader(site: Site): Promise<Strike> {
  const etcd = await etcdOf(site, { members: 3 });
  const first = await etcd.leader();
  const urls = [first.url, ...etcd.urls.filter((url) => url !== first.url)];
  // One replica starts on the leader and loses its connection; the other only loses its member's leader.
  await site.addReplicas(urls, urls.toReversed());
  return async (load) => {
    const leader = await etcd.leader();
    await leader.kill();
    await etcd.leader();
    await load.recovered();
    await load.advance();
    await leader.restart();
  };
}

export function cutOff(how: "reset" | "black-hole"): Fault {
  return async (site) => {
    const { urls } = await etcdOf(site);
    const proxy = await startProxy(urls[0]);
    site.onClose(() => proxy.stop());
    const [, victim] = await site.addReplicas(urls, [proxy.url]);
    return async (load, round) => {
      proxy.cut(how);
      try {
        await Promise.all([load.advance(), expectUnavailable(victim, load)]);
        if (round % 2 === 0) await compact(urls[0]);
      } finally {
        proxy.heal();
      }
    };
  };
}

export async function fillEtcd(site: Site): Promise<Strike> {
  const { urls } = await etcdOf(site, { flags: [`--quota-backend-bytes=${QUOTA_BYTES}`] });
  const replicas = await site.addReplicas(urls, urls);
  return async (load, round) => {
    await (round % 2 === 0 ? exceedQuota : exhaustQuota)(urls[0]);
    for (const replica of replicas) {
      const { code, body } = await refusalOfWrite(replica);
      match(`${code} ${body.message}`, /^5\d\d .*(space|quota|full)/);
      await load.inspect(replica);
    }
    await load.revokeStanding();
    const restarted = replicas[round % 2];
    await restarted.kill();
    await restarted.start();
    for (const replica of replicas) await load.inspect(replica);
    await freeQuota(urls[0]);
  };
}

/** No fault takes the kernel's cache away, so flushing would only make a run as slow as the disk. */
export async function etcdOf(site: Site, { members = 1, flags = [] } = {}): ReturnType<typeof startEtcd> {
  const etcd = await startEtcd({ members, flags: [...flags, "--unsafe-no-fsync"] });
  site.onClose(() => etcd.stop());
  return etcd;
}

async function expectUnavailable(replica: Replica, { session }: Load): Promise<void> {
  const review = accessReview({ user: "alice", nonResourceAttributes: { verb: "get", path: "/api" } });
  const [list, decision, write, ready] = await Promise.all([
    replica.send("GET", RECORDED),
    replica.send("POST", SAR, review),
    replica.send("POST", `${CORE}/configmaps`, configMap(NAMESPACE, session.unique("probe"))),
    replica.send("GET", "/readyz"),
  ]);
  for (const [what, { code }] of Object.entries({ list, decision, write, "/readyz": ready })) {
    equal(code, 503, `a replica that is cut off answered the ${what} with ${code}`);
  }
}
