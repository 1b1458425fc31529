// Creates, compare-and-swap updates and deletes of so few ConfigMaps that the writers collide.
import { configMap } from "../../parity/lib/objects.mjs";
import type { Write } from "../history.ts";
import { outcomeOf, type Replica } from "../replica.ts";
import { CORE, itemOf, LABELS, NAMESPACE, type Session } from "./session.ts";

const KEYS = 12;
const METHODS = { create: "POST", update: "PUT", delete: "DELETE" };
/** The largest takes several pages of the store's file. */
const PADDINGS = [0, 0, 0, 500, 9000].map((length) => "x".repeat(length));

export class Writers {
  readonly #session: Session;
  readonly #keys = new Set<string>();
  acknowledged = 0;

  constructor(session: Session) {
    this.#session = session;
  }

  async step(replica: Replica): Promise<unknown> {
    const { random } = this.#session;
    if (this.#keys.size < KEYS) return this.create(replica);
    const key = random.one([...this.#keys]);
    const read = await this.#session.get(replica, key);
    if (!read) return undefined;
    if (read.items.length === 0) return this.#keys.delete(key);
    return this.#write(replica, random.next() < 0.2 ? "delete" : "update", key, read.items[0].version);
  }

  async create(replica: Replica): Promise<Write> {
    const write = await this.#write(replica, "create", this.#session.unique("key"), 0);
    if (write.outcome !== "refused") this.#keys.add(write.key);
    return write;
  }

  async #write(replica: Replica, verb: Write["verb"], key: string, base: number): Promise<Write> {
    const value = verb === "delete" ? undefined : this.#session.unique("value");
    const path = `${CORE}/configmaps${verb === "create" ? "" : `/${key}`}`;
    const answer = await this.#session.send(replica, METHODS[verb], path, this.#bodyOf(key, value, base));
    const outcome = outcomeOf(answer);
    const version = outcome === "ok" && value ? itemOf(answer.body).version : undefined;
    const write = { began: answer.began, ended: answer.ended, verb, key, value, base, outcome, version };
    this.#session.history.writes.push(write);
    if (outcome === "ok") this.acknowledged++;
    return write;
  }

  #bodyOf(key: string, value: string | undefined, base: number): object {
    const resourceVersion = base ? String(base) : undefined;
    if (!value) return { apiVersion: "v1", kind: "DeleteOptions", preconditions: { resourceVersion } };
    const data = { value, padding: this.#session.random.one(PADDINGS) };
    return configMap(NAMESPACE, key, { metadata: { resourceVersion, labels: LABELS }, data });
  }
}
