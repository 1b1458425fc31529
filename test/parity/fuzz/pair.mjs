// Upstream and kubevouch, given the same writes and questions.
import { setTimeout as sleep } from "node:timers/promises";
import { startProduct, startReference } from "../lib/servers.mjs";
import { catchUp } from "./catch-up.mjs";
import { Side } from "./side.mjs";

const SECOND_THOUGHTS_MS = [100, 1000];
const UPSTREAM = {
  // The first would hold deleted volumes for a controller that does not run here, and the second taints new Nodes.
  flags: { "disable-admission-plugins": "StorageObjectInUseProtection,TaintNodesByCondition" },
  controllerFlags: { controllers: "serviceaccount,clusterrole-aggregation" },
};
const NEEDS_A_TIE = ["serviceaccounts/token", "persistentvolumeclaims/status"];

/** Upstream's node authorizer, which gives no reason, skips the tie if `resource` includes the subresource. */
export function isDocumented(request, { ours, theirs }) {
  const skipsTie = NEEDS_A_TIE.includes(request.body?.spec?.resourceAttributes?.resource);
  return skipsTie && theirs.allowed && !theirs.detail && ours.outcome === "no opinion";
}

export const differs = (request, answers) =>
  answers.ours.outcome !== answers.theirs.outcome && !isDocumented(request, answers);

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
    await Promise.all([this.#theirs.empty(), this.#ours?.server.stop()]);
    const flags = { "data-dir": this.#space.path(`data-${this.#starts++}`) };
    this.#ours = await Side.on(await startProduct(this.#space, { flags }));
  }

  /** Upstream goes first and is waited for. kubevouch goes last, so that questions follow its writes at once. */
  async write(requests) {
    const results = requests.map((request) => ({ request }));
    for (const result of results) result.theirs = await this.#theirs.write(result.request);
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

  async #lasts(request, answers) {
    for (const pause of SECOND_THOUGHTS_MS) {
      if (!differs(request, answers)) return false;
      await sleep(pause);
      answers.theirs = await this.#theirs.ask(request);
    }
    return differs(request, answers);
  }
}
