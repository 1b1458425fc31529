// What the clients of one run share.
import { setTimeout as sleep } from "node:timers/promises";
import { random } from "../../parity/lib/objects.mjs";
import { emptyHistory, type Item, type Read, type Span } from "../history.ts";
import type { Answer, Replica } from "../replica.ts";

export const NAMESPACE = "faults";
export const CORE = `/api/v1/namespaces/${NAMESPACE}`;
/** Only the objects with this label are in the history: controllers write ConfigMaps too. */
export const LABELS = { recorded: "yes" };
export const RECORDED = `${CORE}/configmaps?labelSelector=recorded`;

const BACK_OFF_MS = 20;

export class Session {
  readonly history = emptyHistory();
  readonly replicas: readonly Replica[];
  readonly random: ReturnType<typeof random>;
  readonly stopping = new AbortController();
  /** Requests that got a 5xx or no answer. */
  failures = 0;
  #ticks = 0;

  constructor(replicas: readonly Replica[], seed: number) {
    this.replicas = replicas;
    this.random = random(seed);
  }

  tick(): number {
    return ++this.#ticks;
  }

  unique(prefix: string): string {
    return `${prefix}-${this.tick()}`;
  }

  async send(replica: Replica, method: string, path: string, body?: object): Promise<Answer & Span> {
    const began = this.tick();
    const answer = await replica.send(method, path, body);
    const ended = this.tick();
    if (answer.code < 200 || answer.code >= 500) {
      this.failures++;
      await sleep(BACK_OFF_MS);
    }
    return { code: answer.code, body: answer.body, began, ended };
  }

  async list(replica: Replica): Promise<(Read & { version: number }) | undefined> {
    const { code, body, began, ended } = await this.send(replica, "GET", RECORDED);
    if (code !== 200) return undefined;
    const list = { began, ended, version: Number(body.metadata.resourceVersion), items: body.items.map(itemOf) };
    this.history.reads.push(list);
    return list;
  }

  async get(replica: Replica, key: string): Promise<Read | undefined> {
    const { code, body, began, ended } = await this.send(replica, "GET", `${CORE}/configmaps/${key}`);
    if (code !== 200 && code !== 404) return undefined;
    const read = { began, ended, key, items: code === 200 ? [itemOf(body)] : [] };
    this.history.reads.push(read);
    return read;
  }
}

export function itemOf({ metadata, data }: Answer["body"]): Item {
  return { key: metadata.name, value: data?.value, version: Number(metadata.resourceVersion) };
}
