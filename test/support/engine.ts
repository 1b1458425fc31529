// A whole server in this process, without a socket and on a clock that the test advances.

import { onTestFinished } from "vitest";
import { Metrics } from "../../src/base/metrics.ts";
import { GeneratedKeys } from "../../src/pki/generated.ts";
import { DEFAULT_OPTIONS } from "../../src/server/config/options.ts";
import { startEngine } from "../../src/server/setup/engine.ts";
import { loadKeys } from "../../src/server/setup/keys/server-keys.ts";
import { EmbeddedBackend } from "../../src/store/embedded-backend.ts";
import { MemoryJournal } from "../../src/store/journal.ts";
import { Store } from "../../src/store/store.ts";
import { Context } from "../parity/lib/context.mjs";
import { folderWith } from "./folder.ts";
import { ManualClock } from "./manual-clock.ts";

const TOKENS = `admin,admin,1,system:masters
alice,alice,2,dev
bob,bob,3,ops
node-a,system:node:node-a,4,system:nodes
node-b,system:node:node-b,5,system:nodes
`;
const PATCH_TYPES = {
  merge: "application/merge-patch+json",
  json: "application/json-patch+json",
  strategic: "application/strategic-merge-patch+json",
  apply: "application/apply-patch+yaml",
};

export const { collection: collectionOf } = Context.prototype;
export const pathOf = (object) => `${collectionOf(object)}/${object.metadata.name}`;

/**
 * `options` are the server's. Passing the `journal`, `generated` and `clock` of a stopped one restarts it.
 * `as(token)` is a client; admin, alice, bob, node-a and node-b each have their name as their token.
 */
export async function testEngine({
  options = {},
  clock = new ManualClock(),
  journal = new MemoryJournal(),
  generated = new GeneratedKeys(undefined, clock),
  history = undefined,
  onFinished = onTestFinished,
  cipher = undefined,
  testHooks = undefined,
} = {}) {
  const logged = [];
  const log = Object.fromEntries(
    ["info", "warn", "error"].map((level) => [level, (message, fields) => logged.push({ level, message, ...fields })]),
  );
  const tokenAuthFile = `${folderWith({ "tokens.csv": TOKENS }, onFinished)}/tokens.csv`;
  const all = { ...DEFAULT_OPTIONS, dataDir: undefined, tokenAuthFile, ...options };
  const store = new Store({ backend: new EmbeddedBackend(journal), clock, log, history, cipher });
  const undo = [() => store.close()];
  const stop = async () => {
    for (const step of undo.splice(0).reverse()) await step();
  };
  onFinished(stop);
  const keys = await loadKeys(all, generated);
  const metrics = new Metrics();
  const engine = await startEngine({
    options: all,
    keys,
    store,
    clock,
    log,
    metrics,
    testHooks,
    onStop: (step) => undo.push(step),
  });
  const as = (token, headers = {}) => clientOf(engine.app, { authorization: `Bearer ${token}`, ...headers });
  const admin = as("admin");
  const create = async (...objects) => {
    const stored = [];
    for (const object of objects.flat()) {
      const { code, body } = await admin.post(collectionOf(object), object);
      if (code !== 201) throw new Error(`set-up request answered ${code}: ${body.message}`);
      stored.push(body);
    }
    return stored.at(-1);
  };
  return {
    ...engine,
    store,
    clock,
    journal,
    generated,
    keys,
    logged,
    metrics,
    as,
    admin,
    create,
    stop,
    idle: () => engine.controllers.idle(),
  };
}

/** A body may be a promise, which makes it a slow one. */
export function clientOf(app, common = {}, certificates = []) {
  const open = (method, url, body = undefined, more = {}) => {
    const headers = new Map(Object.entries({ ...common, ...more }).map(([name, value]) => [name, [value].flat()]));
    const read = async () => {
      const value = await body;
      return value instanceof Uint8Array
        ? value
        : Buffer.from(typeof value === "object" ? JSON.stringify(value) : (value ?? ""));
    };
    return app({ method, url, headers, certificates, body: read });
  };
  const send = async (...request) => {
    const { code, headers, body } = await open(...request);
    let text = "";
    if (typeof body === "string" || body instanceof Uint8Array) text = Buffer.from(body).toString();
    else for await (const chunk of body) text += chunk;
    return { code, headers, body: /json/.test(headers["content-type"]) && text ? JSON.parse(text) : text };
  };
  return {
    open,
    send,
    get: (url) => send("GET", url),
    post: (url, body) => send("POST", url, body),
    put: (url, body) => send("PUT", url, body),
    delete: (url, body = undefined) => send("DELETE", url, body),
    patch: (url, body, type = "merge") => send("PATCH", url, body, { "content-type": PATCH_TYPES[type] }),
  };
}
