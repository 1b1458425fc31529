import { EventEmitter, once } from "node:events";
import { connect } from "node:http2";
import { createInterface } from "node:readline";
import { ownSecret } from "../cluster/population.mjs";
import { inParallel } from "../lists.mjs";

/** Watches as kubelets hold them: a node has one HTTP/2 connection, and on it a watch of each of its pods' Secrets. */
export class NodeWatches {
  /** The numbers of the pods whose Secrets are watched. */
  pods = [];
  #cluster;
  #sessions = [];
  #events = new EventEmitter();
  #failure;

  constructor(cluster) {
    this.#cluster = cluster;
  }

  /** With more watches than pods, nodes connect several times. */
  async open(count) {
    const { t, admin, population } = this.#cluster;
    const nodes = [];
    for (let node = 0; this.pods.length < count; node = (node + 1) % population.nodes) {
      const pods = population.podsOn(node).slice(0, count - this.pods.length);
      nodes.push({ client: this.#cluster.asNode(node), pods });
      this.pods.push(...pods);
    }
    const { resourceVersion } = (await t.must(admin.get("/api/v1/secrets?limit=1"))).metadata;
    await inParallel(nodes, ({ client, pods }) => {
      const session = connect(client.url, client.tls).on("error", (error) => (this.#failure ??= error));
      this.#sessions.push(session);
      return Promise.all(pods.map((pod) => this.#watch(session, ownSecret(pod), resourceVersion)));
    });
  }

  /** Resolves at the next event of this type for the Secret. */
  next(type, secret) {
    return once(this.#events, `${type} ${secret.metadata.name}`, { signal: AbortSignal.timeout(30_000) });
  }

  requireAllOpen() {
    if (this.#failure) throw this.#failure;
  }

  close() {
    for (const session of this.#sessions) session.destroy();
  }

  async #watch(session, secret, resourceVersion) {
    const query = new URLSearchParams({
      watch: 1,
      fieldSelector: `metadata.name=${secret.metadata.name}`,
      resourceVersion,
    });
    const stream = session.request({ ":path": `${this.#cluster.t.collection(secret)}?${query}` });
    const [{ ":status": code }] = await once(stream, "response");
    if (code !== 200) throw new Error(`a watch answered ${code}`);
    const ended = (cause) => (this.#failure ??= new Error("a watch ended", { cause }));
    const lines = createInterface({ input: stream }).on("error", ended).on("close", ended);
    lines.on("line", (line) => {
      const { type, object } = JSON.parse(line);
      if (type === "ERROR") ended(object.message);
      else this.#events.emit(`${type} ${object.metadata.name}`);
    });
  }
}
