// Lists, then watches from the last version that it saw, on any of its replicas. Only a 410 makes it list again.
import { once } from "node:events";
import { get } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import type { Stream } from "../history.ts";
import type { Answer, Replica } from "../replica.ts";
import { itemOf, RECORDED, type Session } from "./session.ts";

export class Informer {
  readonly #session: Session;
  readonly #replicas: readonly Replica[];
  readonly #mostEvents: number;
  #stream: Stream | undefined;

  /** After `mostEvents` it hangs up, so that watches are also resumed where no fault ends them. */
  constructor(session: Session, replicas: readonly Replica[], mostEvents = Infinity) {
    this.#replicas = replicas;
    this.#session = session;
    this.#mostEvents = mostEvents;
  }

  get through(): number {
    return this.#stream?.through ?? 0;
  }

  async step(): Promise<void> {
    const replica = this.#session.random.one(this.#replicas);
    const resuming = this.#stream;
    const stream = resuming ?? (await this.#list(replica));
    if (!stream) return;
    const before = stream.events.length;
    await this.#watch(replica, stream, before + this.#mostEvents);
    if (stream.events.length === before) await sleep(20);
    else if (resuming) stream.resumed++;
  }

  async #list(replica: Replica): Promise<Stream | undefined> {
    const list = await this.#session.list(replica);
    if (!list) return undefined;
    this.#stream = { list, events: [], through: list.version, resumed: 0 };
    this.#session.history.streams.push(this.#stream);
    return this.#stream;
  }

  async #watch(replica: Replica, stream: Stream, mostEvents: number): Promise<void> {
    const path = `${RECORDED}&watch=true&allowWatchBookmarks=true&resourceVersion=${stream.through}`;
    for await (const line of linesOf(replica, path, this.#session.stopping.signal)) {
      const message = JSON.parse(line);
      // A refusal is a bare Status, and one in mid-stream is an event.
      const { type = "ERROR", object = message } = message;
      if (type === "ERROR" && object.code === 410) this.#stream = undefined;
      if (type === "ERROR") return;
      this.#record(stream, type, object);
      if (stream.events.length >= mostEvents) return;
    }
  }

  #record(stream: Stream, type: string, object: Answer["body"]): void {
    const item = itemOf(object);
    if (type !== "BOOKMARK") stream.events.push({ type, at: this.#session.tick(), ...item });
    stream.through = item.version;
  }
}

/** Ends quietly when the connection does, without the line that was cut short. */
async function* linesOf({ admin }: Replica, path: string, signal: AbortSignal): AsyncIterable<string> {
  const request = get(admin.url + path, { ...admin.tls, headers: admin.headers, signal, agent: false });
  request.on("error", () => {});
  try {
    const [response] = await once(request, "response");
    let rest = "";
    for await (const chunk of response.setEncoding("utf8")) {
      const lines = (rest + chunk).split("\n");
      rest = lines.pop();
      yield* lines;
    }
    if (response.statusCode !== 200 && rest) yield rest;
  } catch {
    // The caller resumes from what it has.
  } finally {
    request.destroy();
  }
}
