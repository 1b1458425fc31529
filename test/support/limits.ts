import { once } from "node:events";
import { connect as connectHttp2 } from "node:http2";
import { connect as connectTcp } from "node:net";
import { text } from "node:stream/consumers";
import { connect as connectTls } from "node:tls";
import { onTestFinished, vi } from "vitest";
import { SECOND } from "../../src/base/clock.ts";
import { silentLog } from "../../src/base/log.ts";
import { issueServingCertificate } from "../../src/pki/issue.ts";
import { DEFAULT_LISTENER_LIMITS } from "../../src/server/transport/limits.ts";
import { Listener } from "../../src/server/transport/listener.ts";
import { authority } from "../outbound/support.ts";
import { adminBinding } from "./admin-binding.ts";
import { testEngine } from "./engine.ts";
import { ManualClock } from "./manual-clock.ts";

export const MAPS = "/api/v1/namespaces/default/configmaps";
export const KIB = 1024;
export const MIB = 1024 * KIB;

const serving = await issueServingCertificate(authority, ["127.0.0.1"], Date.now());

export const until = (check) => vi.waitFor(check, { interval: 5, timeout: 10_000 });
export const bearer = (token) => (token ? { authorization: `Bearer ${token}` } : {});

/** Alice and Bob may do anything, and are not in system:masters. */
export async function engineFor(options = {}) {
  const engine = await testEngine({ options });
  await engine.create(adminBinding("alice"), adminBinding("bob"));
  return engine;
}

/** Such an engine behind a listener on loopback. `pass` moves only the listener's clock. */
export async function listening({ options = {}, totals = {} } = {}) {
  const engine = await engineFor(options);
  const clock = new ManualClock();
  const seen = { arrived: 0, answered: 0 };
  const app = (request) => {
    seen.arrived++;
    return engine.app(request).finally(() => seen.answered++);
  };
  const listener = new Listener(app, {
    host: "127.0.0.1",
    port: 0,
    certificates: { serving, clientAuthorities: [], proxyAuthorities: [] },
    totals: { ...DEFAULT_LISTENER_LIMITS, connections: 100, ...totals },
    clock,
    log: silentLog,
  });
  const address = { host: "127.0.0.1", port: await listener.listen(), ca: authority.cert };
  onTestFinished(() => listener.drain());
  const opened = async (client, event) => {
    onTestFinished(() => void client.destroy());
    await once(
      client.on("error", () => {}),
      event,
    );
    return client;
  };
  const http2 = async () => {
    const session = connectHttp2(`https://127.0.0.1:${address.port}`, { ca: authority.cert });
    return opened(session, "remoteSettings");
  };
  const http1 = async () => {
    const socket = await opened(connectTls(address), "secureConnect");
    socket.received = "";
    return socket.on("data", (chunk) => (socket.received += chunk));
  };
  /** Round trips on a new connection, after which what was sent before has had its effect on both sides. */
  const settle = async () => {
    const session = await http2();
    await ask(session, "/livez");
    await new Promise((resolve) => session.close(resolve));
  };
  return {
    engine,
    seen,
    clock,
    http1,
    http2,
    settle,
    tcp: async () => (await opened(connectTcp(address), "connect")).resume(),
    async pass(seconds) {
      await settle();
      for (let each = 0; each < seconds; each++) clock.advance(SECOND);
      await settle();
    },
  };
}

export const start = (session, path, token, method = "GET") =>
  session.request({ ":path": path, ":method": method, ...bearer(token) }).on("error", () => {});

export async function answerTo(stream) {
  const [headers] = await once(stream, "response");
  return { code: headers[":status"], headers, body: await text(stream) };
}

export const ask = (session, path, token = undefined) => answerTo(start(session, path, token));
export const post = (session, path, token, body) => answerTo(start(session, path, token, "POST").end(body));

export const head = (method, path, headers = {}) =>
  `${method} ${path} HTTP/1.1\r\nhost: a\r\n${Object.entries(headers)
    .map(([name, value]) => `${name}: ${value}\r\n`)
    .join("")}\r\n`;

export const mapOfSize = (bytes) => JSON.stringify({ metadata: { generateName: "m" } }).padEnd(bytes);
