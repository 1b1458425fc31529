// Upstream and kubevouch, given the same writes and questions.
import { setTimeout as sleep } from "node:timers/promises";
import { startProduct, startReference } from "../lib/servers.mjs";
import { catchUp } from "./catch-up.mjs";
import { deletion } from "./cluster.mjs";
import { differs } from "./differences.mjs";
import { isAggregating } from "./rbac.mjs";
import { Side } from "./side.mjs";

const SECOND_THOUGHTS_MS = [100, 1000];
const UPSTREAM = {
  // The first would hold deleted volumes for a controller that does not run here, and the second taints new Nodes.
  flags: { "disable-admission-plugins": "StorageObjectInUseProtection,TaintNodesByCondition" },
  controllerFlags: { controllers: "serviceaccount,clusterrole-aggregation" },
};

export class Pair {
  #space;
  #ours;
  #theirs;
  #starts = 0;

  constructor(space) {
    this.#space = space;
  }

  /** Leaves only the fixtures. kubevouch starts anew, so that a stale index cannot leak into the next case. */
  async reset() {
    this.#theirs ??= await Side.on(await startReference(this.#space, UPSTREAM));
    await this.#ours?.server.stop();
    await this.#writeUpstream([...new Set(this.#theirs.takeMade())].map(deletion));
    const flags = { "data-dir": this.#space.path(`data-${this.#starts++}`) };
    this.#ours = await Side.on(await startProduct(this.#space, { flags }));
  }

  /** Upstream goes first and is waited for. kubevouch goes last, so that questions follow its writes at once. */
  async write(requests) {
    const results = requests.map((request) => ({ request }));
    for (const result of results) [result.theirs] = await this.#writeUpstream([result.request]);
    await catchUp(this.#theirs);
    for (const result of results) result.ours = await this.#ours.write(result.request);
    return results;
  }

  /** Gives { ours, theirs } for each request. Only upstream is asked again, up to the first lasting difference. */
  async ask(requests) {
    const [ours, theirs] = await Promise.all([this.#ours.askAll(requests), this.#theirs.askAll(requests)]);
    const answers = requests.map((_, index) => ({ ours: ours[index], theirs: theirs[index] }));
    for (const [index, request] of requests.entries()) if (await this.#lasts(request, answers[index])) break;
    return answers;
  }

  /** Upstream's controller can bring back an aggregating role that was just deleted, so that is deleted twice. */
  async #writeUpstream(requests) {
    const writeAll = (all) => Promise.all(all.map((request) => this.#theirs.write(request)));
    const results = await writeAll(requests);
    const again = requests.filter(({ method, path }) => method === "DELETE" && isAggregating(path));
    if (again.length > 0) await catchUp(this.#theirs).then(() => writeAll(again));
    return results;
  }

  async #lasts(request, answers) {
    for (const pause of SECOND_THOUGHTS_MS) {
      if (!differs(request, answers)) return false;
      await sleep(pause);
      answers.theirs = await this.#theirs.ask(request);
    }
    return differs(request, answers);
  }
}
