// Upstream and kubevouch, given the same writes and questions.
import { setTimeout as sleep } from "node:timers/promises";
import { startProduct, startReference } from "../lib/servers.mjs";
import { catchUp } from "./catch-up.mjs";
import { deletion } from "./cluster.mjs";
import { differs } from "./differences.mjs";
import { Side } from "./side.mjs";
import { UPSTREAM, writeUpstream } from "./upstream.mjs";

const SECOND_THOUGHTS_MS = [100, 1000];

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
    await writeUpstream(this.#theirs, [...new Set(this.#theirs.takeMade())].map(deletion));
    const flags = { "data-dir": this.#space.path(`data-${this.#starts++}`) };
    this.#ours = await Side.on(await startProduct(this.#space, { flags }));
  }

  /** Upstream goes first and is waited for. kubevouch goes last, so that questions follow its writes at once. */
  async write(requests) {
    const results = requests.map((request) => ({ request }));
    for (const result of results) [result.theirs] = await writeUpstream(this.#theirs, [result.request]);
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
