import { once } from "node:events";
import { createServer } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import { createAuthority, issueServingCertificate } from "../../src/pki/issue.ts";
import { folderWith } from "../support/folder.ts";

export const authority = await createAuthority(Date.now());
const serving = await issueServingCertificate(authority, ["127.0.0.1"], Date.now());

export const base64 = (value) => Buffer.from(value).toString("base64");

/** Hides the machine's own kubeconfig and pod settings until the test ends, and gives the new home folder. */
export function isolate() {
  const home = folderWith();
  const env = {
    HOME: home,
    USERPROFILE: home,
    KUBECONFIG: "",
    KUBERNETES_SERVICE_HOST: "",
    KUBERNETES_SERVICE_PORT: "",
  };
  setEnv(env);
  return home;
}

/** Sets variables of the environment until the test ends. */
export function setEnv(env) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
}

export async function listen(server) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

/**
 * An HTTPS server on loopback. `answer(call, response)` gives `[code, body, headers]`, or nothing if it has answered by
 * itself. `calls` holds what the server was asked.
 */
export async function mockServer(answer = () => [200, {}], pair = serving) {
  const calls = [];
  const tls = { ...pair, ca: authority.cert, requestCert: true, rejectUnauthorized: false };
  const server = createServer(tls, async (request, response) => {
    const { method, url, headersDistinct: headers, socket } = request;
    const raw = await text(request);
    const [token, user] = [headers.authorization?.[0].replace("Bearer ", ""), socket.getPeerCertificate().subject?.CN];
    const call = { method, url, headers, token, user, body: raw && JSON.parse(raw) };
    calls.push(call);
    const [code, body, more] = (await answer(call, response)) ?? [];
    if (code) response.writeHead(code, { "content-type": "application/json", ...more }).end(JSON.stringify(body));
  });
  const port = await listen(server);
  return { server: `https://127.0.0.1:${port}`, port, ca: authority.cert, calls };
}

export function kubeconfigOf({ server, ca }, user = {}, cluster = {}, context = {}) {
  return {
    clusters: [{ name: "c", cluster: { server, "certificate-authority-data": ca && base64(ca), ...cluster } }],
    users: [{ name: "u", user }],
    contexts: [{ name: "x", context: { cluster: "c", user: "u", ...context } }],
    "current-context": "x",
  };
}

export const saved = (config, others = {}) => join(folderWith({ config: JSON.stringify(config), ...others }), "config");

export const refusal = (code, reason = "", more = {}) => [
  code,
  { kind: "Status", reason, message: "refused", ...more },
];
