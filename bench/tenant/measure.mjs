// Runs one load on a server of its own. A load is { prepare, work }, of which only `work` is measured.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { binding, namespace, role } from "../../test/parity/lib/objects.mjs";
import { Cluster } from "../cluster/cluster.mjs";
import { widgetDefinition, widgetRole } from "../cluster/widgets.mjs";
import { anonymousMegabytes, runnableMilliseconds } from "../load/process.mjs";
import { profiledPrefix, startProfile } from "./profile.mjs";
import { list, NAMESPACE } from "./requests.mjs";
import { GROUP, user, widget } from "./shapes.mjs";
import { Tenant } from "./tenant.mjs";

const LONGEST_STALL_MILLISECONDS = 300;
const MAX_GROWTH_MEGABYTES = 500;
const QUIET_SHARE_OF_A_CORE = 0.5;

export async function admitTenant(t) {
  const widgets = widgetRole(NAMESPACE, GROUP);
  const grants = [role(null, "admin"), widgets].map((to) => binding(NAMESPACE, to.metadata.name, to, [user("alice")]));
  await t.create(namespace(NAMESPACE), widgetDefinition(GROUP), widgets, grants);
  for (const path of [list(widget("any")).path, t.collection(widgets)]) await t.until(() => t.as("alice").get(path));
  return new Tenant(t.as("alice"));
}

/** Watches and controllers go on after the last answer. */
async function untilQuiet(pid, deadline) {
  for (let quiet = 0; quiet < 2 && performance.now() < deadline; ) {
    const [began, before] = [performance.now(), runnableMilliseconds(pid)];
    await sleep(400);
    const share = (runnableMilliseconds(pid) - before) / (performance.now() - began);
    quiet = share > QUIET_SHARE_OF_A_CORE ? 0 : quiet + 1;
  }
}

async function run(cluster, { prepare, work }, { patience, profile }) {
  const { server, space, t } = cluster;
  const pid = server.pids[server.upstream ? 1 : 0];
  const tenant = await admitTenant(t);
  let bystander;
  try {
    const prepared = await prepare?.(tenant);
    const setUp = tenant.takeAnswers();
    tenant.patient = false;
    const endProfile = profile && (await startProfile(cluster));
    bystander = new Worker(new URL("./bystander.mjs", import.meta.url), {
      workerData: { url: t.url, ca: space.ca, pid },
    });
    await once(bystander, "message");
    const deadline = performance.now() + patience * 1000;
    const outOfPatience = sleep(patience * 1000, false, { ref: false });
    const finished = await Promise.race([work(tenant, prepared, t).then(() => true), outOfPatience]);
    await untilQuiet(pid, deadline);
    bystander.postMessage("stop");
    const [seen] = await once(bystander, "message");
    const [answers, alive] = [tenant.takeAnswers(), anonymousMegabytes(pid) > 0];
    const frames = alive && endProfile ? await endProfile(seen.during) : undefined;
    return { ...seen, setUp, answers, finished, alive, frames };
  } finally {
    tenant.close();
    await bystander?.terminate();
  }
}

/**
 * `stall` is the most that the server's main thread worked during one wait of the bystander, and `wait` the longest
 * wait, in milliseconds. `growth` is in megabytes. A load that outlasts `patience` seconds is measured up to then.
 */
export function measure(contender, load, { prefix = [], patience = 60, profile = false } = {}) {
  const launch = (space) => ({ controllers: true, prefix: [...prefix, ...(profile ? profiledPrefix(space) : [])] });
  return Cluster.using(contender, {}, (cluster) => run(cluster, load, { patience, profile }), launch);
}

export function faultsOf({ stall, growth, unanswered, alive }) {
  return [
    !alive && "the server ended",
    unanswered > 0 && `${unanswered} of the bystander's reviews failed`,
    stall > LONGEST_STALL_MILLISECONDS && `a stall of ${Math.round(stall)} ms`,
    growth > MAX_GROWTH_MEGABYTES && `growth of ${Math.round(growth)} MB`,
  ].filter(Boolean);
}

/** A load that is merely refused proves little, so its status codes go with its figures. */
export function codesOf({ setUp, answers, finished }) {
  const refusedBefore = setUp.codes.some((code) => !(code < 300)) && `(set-up: ${setUp.text})`;
  return [answers.text, !finished && "unfinished", refusedBefore].filter(Boolean).join(" ");
}
