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
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
  return home;
}

/** An HTTPS server on loopback. `answer(call)` gives `[code, body]`, and `calls` holds what it was asked. */
export async function mockServer(answer = () => [200, {}]) {
  const calls = [];
  const tls = { ...serving, ca: authority.cert, requestCert: true, rejectUnauthorized: false };
  const server = createServer(tls, async (request, response) => {
    const { method, url, headersDistinct: headers, socket } = request;
    const raw = await text(request);
    const [token, user] = [headers.authorization?.[0].replace("Bearer ", ""), socket.getPeerCertificate().subject?.CN];
    const call = { method, url, headers, token, user, body: raw && JSON.parse(raw) };
    calls.push(call);
    const [code, body] = await answer(call);
    response.writeHead(code, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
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
