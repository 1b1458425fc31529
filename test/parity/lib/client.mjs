// A small HTTPS client for one identity.
import { request } from "node:https";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

const PATCH_TYPES = {
  merge: "application/merge-patch+json",
  json: "application/json-patch+json",
  strategic: "application/strategic-merge-patch+json",
  apply: "application/apply-patch+yaml",
};

export class Reply {
  constructor(code, headers, raw) {
    Object.assign(this, { code, headers, raw });
    try {
      this.body = JSON.parse(raw);
    } catch {
      this.body = raw;
    }
  }
}

export class Client {
  constructor(url, tls, headers = {}) {
    Object.assign(this, { url, tls, headers });
  }

  /** The same identity with more headers; a list sends the header several times. */
  with(headers) {
    return new Client(this.url, this.tls, { ...this.headers, ...headers });
  }

  get = (path) => this.send("GET", path);
  post = (path, body) => this.send("POST", path, body);
  put = (path, body) => this.send("PUT", path, body);
  delete = (path, body) => this.send("DELETE", path, body);
  patch = (path, body, type = "merge") => this.with({ "content-type": PATCH_TYPES[type] }).send("PATCH", path, body);

  async send(method, path, body) {
    const response = await this.#open(method, path, body);
    return new Reply(response.statusCode, response.headers, await text(response));
  }

  /** Opens a watch. Returns { code, take(n), close() }; take gives the next n events, or fewer after 3 s. */
  async watch(path) {
    const response = await this.#open("GET", path);
    const events = [];
    createInterface({ input: response })
      .on("line", (line) => line && response.statusCode === 200 && events.push(JSON.parse(line)))
      .on("error", () => {});
    const take = async (count) => {
      const deadline = Date.now() + 3000;
      while (events.length < count && Date.now() < deadline) await new Promise((wake) => setTimeout(wake, 10));
      return events.splice(0, count);
    };
    return { code: response.statusCode, take, close: () => response.destroy() };
  }

  #open(method, path, body) {
    const payload =
      body === undefined || typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body);
    const framing =
      payload === undefined ? {} : { "content-type": "application/json", "content-length": Buffer.byteLength(payload) };
    const headers = { accept: "application/json", ...framing, ...this.headers };
    return new Promise((resolve, reject) => {
      const sent = request(this.url, { method, path, headers, timeout: 40_000, ...this.tls }, resolve);
      sent.on("error", reject).on("timeout", () => sent.destroy(new Error(`no answer to ${method} ${path}`)));
      sent.end(payload);
    });
  }
}
