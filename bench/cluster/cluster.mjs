import { readFileSync } from "node:fs";
import { Context } from "../../test/parity/lib/context.mjs";
import { Workspace } from "../../test/parity/lib/workspace.mjs";
import { inParallel, range } from "../lists.mjs";
import { SERVER_CORE } from "../load/cores.mjs";
import { load, sendOnce } from "../load/generator.mjs";
import { ask } from "../load/sample.mjs";
import { Population } from "./population.mjs";

/** One server with its objects. `t` has its clients and the paths of objects. */
export class Cluster {
  #contender;
  #launch;
  #filled;
  #certificates = new Map();

  /** Gives `work` an empty server, and removes it afterwards. `prepare(space)` gives its { flags, prefix, etcd }. */
  static async using(contender, options, work, prepare = () => ({})) {
    const space = new Workspace();
    let cluster;
    try {
      cluster = new Cluster(contender, options, space, await prepare(space));
      await cluster.start();
      return await work(cluster);
    } finally {
      await cluster?.server?.stop();
      space.remove();
    }
  }

  constructor(contender, options, space, launch) {
    Object.assign(this, { space, seconds: options.seconds, population: new Population(options) });
    this.#contender = contender;
    this.#launch = { prefix: SERVER_CORE, ...launch };
  }

  async start() {
    const began = performance.now();
    this.server = await this.#contender.start(this.space, this.#launch);
    this.startMilliseconds = performance.now() - began;
    this.admin = this.server.admin;
    this.t = new Context(this.space, this.server, false);
  }

  /** Another server on the same etcd. The caller stops it. */
  startReplica() {
    return this.#contender.start(this.space, this.#launch);
  }

  /** Creates everything but the bindings, unless that has been done. Resolves to the pods created a second. */
  fill() {
    this.#filled ??= this.#fill();
    return this.#filled;
  }

  async #fill() {
    const { population } = this;
    for (const batch of population.groundwork()) await this.create(batch);
    const { rate } = await this.create(range(population.pods, (i) => population.pod(i)));
    await this.untilRight(population.nodeReview(population.pods - 1, true));
    return rate;
  }

  create(objects) {
    const creation = (body) => ({ path: this.t.collection(body), body });
    return sendOnce(this.admin, objects.map(creation));
  }

  /** Waits for caches that lag behind the store. */
  untilRight({ path, body, right }, client = this.admin) {
    return this.t.until(async () => right(await this.t.must(client.post(path, body))), 120_000);
  }

  /** The administrator's load; see `load`. */
  load(requests, options) {
    return load([{ client: this.admin, requests }], { seconds: this.seconds, ...options });
  }

  tokens(count) {
    const issue = async (request) => (await ask(this.admin, request)).status.token;
    return inParallel(this.population.tokenRequests(count), issue);
  }

  /** A client with the certificate of the node with this number. */
  asNode(node) {
    const name = `system:node:${this.population.nodeOf(node)}`;
    if (!this.#certificates.has(name)) this.#certificates.set(name, this.space.certificate(name, ["system:nodes"]));
    return this.t.presenting(this.#certificates.get(name));
  }

  /** Megabytes that are resident, or with "VmHWM" the most that have been. */
  memory(field = "VmRSS") {
    const kilobytes = (pid) => new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1];
    return this.server.pids.reduce((sum, pid) => sum + kilobytes(pid) / 1024, 0);
  }
}
