// The administrator of one namespace. A request is { method, path, body, type, accept }; see requests.mjs. With `as`, it
// has the token of another client.
import { connect } from "node:http2";
import { request as requestOverHttp1 } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { range } from "../lists.mjs";

const STREAMS_PER_CONNECTION = 100;
/** Node.js takes no HTTP/2 header of over 64 KiB. */
const LONGEST_HTTP2_PATH = 60_000;
const NO_ANSWER = "none";

export class Tenant {
  #client;
  #sessions = [];
  #codes = new Map();
  #refusal;
  #closed = false;
  /** Whether a 429 is tried again, as it has to be while a load is prepared. */
  patient = true;

  constructor(client) {
    this.#client = client;
  }

  /** Sends the requests, `width` at a time, and throws their answers away. */
  async send(requests, width = 1) {
    const waiting = [requests].flat().reverse();
    const lane = async (number) => {
      while (waiting.length > 0 && !this.#closed) await this.#exchange(waiting.pop(), number);
    };
    await Promise.all(range(Math.min(width, waiting.length), lane));
  }

  /** Sends one request and gives its answer. */
  async ask(request) {
    return JSON.parse(await this.#exchange(request, 0, true));
  }

  /** Opens the same GET many times, on connections of their own, and leaves them open. */
  async open(count, request, { read = true } = {}) {
    const first = Math.max(this.#sessions.length, 10) * STREAMS_PER_CONNECTION;
    const one = async (i) => {
      const { code, stream } = await this.#begin(request, first + i);
      if (code !== 200) return this.#note(code, await this.#drain(stream, true));
      this.#note(code);
      if (read) stream.resume();
    };
    await Promise.all(range(count, one));
  }

  /** The status codes since the last call, such as "201×7 429×1", and the message of the first refusal. */
  takeAnswers() {
    const counts = [...this.#codes].sort();
    const answers = {
      codes: counts.map(([code]) => code),
      text: counts.map(([code, count]) => `${code}×${count}`).join(" "),
      refusal: this.#refusal,
    };
    [this.#codes, this.#refusal] = [new Map(), undefined];
    return answers;
  }

  close() {
    this.#closed = true;
    for (const session of this.#sessions) session?.destroy();
  }

  async #exchange(request, lane, keep = false) {
    const { code, stream } = await this.#begin(request, lane);
    const text = await this.#drain(stream, keep || code >= 300);
    if (code === 429 && this.patient) return sleep(1000).then(() => this.#exchange(request, lane, keep));
    this.#note(code, text);
    return text;
  }

  #note(code, text) {
    this.#codes.set(code, (this.#codes.get(code) ?? 0) + 1);
    if (code >= 300) this.#refusal ??= (/"?message"?: ?(.*)/.exec(text)?.[1] ?? text).slice(0, 200);
  }

  #drain(stream, keep) {
    if (!stream || stream.destroyed) return "";
    const chunks = [];
    stream.on("data", (chunk) => keep && chunks.push(chunk));
    return new Promise((resolve) => stream.on("close", () => resolve(Buffer.concat(chunks).toString())));
  }

  /** Resolves once the answer begins, or the request has failed. */
  #begin({ method = "GET", path, body, type, accept = "application/json", as = this.#client }, lane) {
    const { url, tls } = this.#client;
    const framing = body && { "content-type": type, "content-length": body.length };
    const headers = { accept, ...framing, ...as.headers };
    return new Promise((resolve) => {
      const failed = () => resolve({ code: NO_ANSWER });
      if (this.#closed) return failed();
      if (path.length > LONGEST_HTTP2_PATH) {
        const answered = (stream) => resolve({ code: stream.statusCode, stream: stream.on("error", failed) });
        requestOverHttp1(url, { method, path, headers, ...tls }, answered)
          .on("error", failed)
          .end(body);
      } else {
        const stream = this.#session(lane).request(
          { ":method": method, ":path": path, ...headers },
          { endStream: !body },
        );
        stream.on("response", (head) => resolve({ code: head[":status"], stream }));
        stream.on("error", failed).on("close", failed);
        if (body) stream.end(body);
      }
    });
  }

  #session(lane) {
    const number = Math.floor(lane / STREAMS_PER_CONNECTION);
    const known = this.#sessions[number];
    if (known && !known.closed && !known.destroyed) return known;
    const session = connect(this.#client.url, { ...this.#client.tls, maxSessionMemory: 1000 });
    this.#sessions[number] = session.on("error", () => {});
    return session;
  }
}
