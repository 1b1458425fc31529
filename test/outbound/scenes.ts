// Ways to reach a server, each with whether it leads there. kubectl and kubevouch are both held to them.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { createServer as createHttpServer } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { connect, createServer } from "node:net";
import { gzipSync } from "node:zlib";
import * as x509 from "@peculiar/x509";
import { expect } from "vitest";
import { DAY, HOUR } from "../../src/base/clock.ts";
import { createAuthority, issueClientCertificate, issueServingCertificate } from "../../src/pki/issue.ts";
import { folderWith } from "../support/folder.ts";
import { base64, kubeconfigOf, listen, mockServer, refusal, authority as root } from "./support.ts";

const now = Date.now();
const HOSTS = ["127.0.0.1", "api.test"];
const ECDSA = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

/** A new key's certificate, signed by the root. */
async function belowRoot({ isCa = true, notAfter = now + DAY } = {}) {
  const own = await createAuthority(now);
  const der = createPrivateKey(root.key).export({ type: "pkcs8", format: "der" });
  const { subjectName, publicKey } = new x509.X509Certificate(new X509Certificate(own.cert).raw);
  const cert = await x509.X509CertificateGenerator.create({
    subject: subjectName,
    issuer: new x509.X509Certificate(new X509Certificate(root.cert).raw).subjectName,
    publicKey,
    notBefore: new Date(now - DAY),
    notAfter: new Date(notAfter),
    signingKey: await crypto.subtle.importKey("pkcs8", der, ECDSA, false, ["sign"]),
    signingAlgorithm: ECDSA,
    extensions: [new x509.BasicConstraintsExtension(isCa, undefined, true)],
  });
  return { cert: `${cert.toString("pem")}\n`, key: own.key };
}

const leafOf = (ca, hosts = HOSTS, time = now) => issueServingCertificate(ca, hosts, time);
const chained = (leaf, ca) => ({ cert: `${leaf.cert}\n${ca.cert}`, key: leaf.key });

const [middle, sibling, stranger] = [await belowRoot(), await belowRoot(), await createAuthority(now)];
const [expired, noCa] = [await belowRoot({ notAfter: now - HOUR }), await belowRoot({ isCa: false })];
const [leaf, misnamed] = [await leafOf(middle), await leafOf(middle, ["other.test"])];
const oldLeaf = await leafOf(middle, HOSTS, now - 1000 * DAY);
const ann = await issueClientCertificate(root, { username: "ann", groups: [] }, HOUR, now);
const clientOnly = await issueClientCertificate(middle, { username: "127.0.0.1", groups: [] }, HOUR, now);

/** The name of the case, the certificate that is trusted, what the server presents, and whether that is accepted. */
export const ANCHORS = [
  ["the root", root, chained(leaf, middle), true],
  ["the intermediate", middle, chained(leaf, middle), true],
  ["the intermediate, which the server does not send", middle, leaf, true],
  ["the leaf", leaf, chained(leaf, middle), true],
  ["the leaf, which is all that the server sends", leaf, leaf, true],
  ["the root, without the intermediate", root, leaf, false],
  ["another intermediate of the same root", sibling, chained(leaf, middle), false],
  ["the intermediate, for a leaf of the root", middle, chained(await leafOf(root), root), false],
  ["another leaf of the same name and issuer", await leafOf(middle), chained(leaf, middle), false],
  ["the leaf, for another host", misnamed, misnamed, false],
  ["an expired leaf", oldLeaf, oldLeaf, false],
  ["a client's leaf", clientOnly, clientOnly, false],
  ["an expired intermediate", expired, await leafOf(expired), false],
  ["a leaf that has signed another", noCa, chained(await leafOf(noCa), noCa), false],
  ["a stranger", stranger, chained(leaf, middle), false],
];

/** A proxy that takes every tunnel to the mock, whatever name is asked for. `asked` holds those names. */
async function proxyTo(mock, scheme = "http") {
  const asked = [];
  const pipe = (socket) => {
    const onward = connect(mock.port, "127.0.0.1").on("error", () => socket.destroy());
    socket.on("error", () => onward.destroy());
    socket.pipe(onward).pipe(socket);
  };
  const socks = (socket) =>
    socket.once("data", () => {
      socket.write(Buffer.of(5, 0));
      socket.once("data", (request) => {
        asked.push(`${request.subarray(5, -2)}:${request.readUInt16BE(request.length - 2)}`);
        socket.write(Buffer.of(5, 0, 0, 1, 127, 0, 0, 1, 0, 0));
        pipe(socket);
      });
    });
  const plain = ({ url }, response) => response.end("{}", () => asked.push(url.split("?")[0]));
  const pair = await leafOf(root, ["127.0.0.1"]);
  const server = { socks5: createServer(socks), http: createHttpServer(plain), https: createHttpsServer(pair) }[scheme];
  server.on("connect", ({ url, headers }, socket) => {
    asked.push([url, headers["proxy-authorization"]].join(" ").trim());
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    pipe(socket);
  });
  return { url: `${scheme}://127.0.0.1:${await listen(server)}`, asked };
}

const TOKEN = { token: "t" };
const NOWHERE = "http://127.0.0.1:1";

const anchorScenes = ANCHORS.map(([name, anchor, pair, connects]) => [
  `trusting ${name}`,
  connects,
  async () => ({ config: kubeconfigOf({ ...(await mockServer(undefined, pair)), ca: anchor.cert }, TOKEN) }),
]);

function systemScene(envIn, ca) {
  return async () => {
    const folder = folderWith({
      "good/a.pem": `# A comment\n${stranger.cert}${root.cert}`,
      "bad/a.pem": stranger.cert,
    });
    const env = Object.fromEntries(
      Object.entries(envIn).map(([name, paths]) => [name, paths.replace(/^|(?<=:)/g, `${folder}/`)]),
    );
    return { config: kubeconfigOf({ server: (await mockServer()).server, ca }, TOKEN), env };
  };
}

function proxyScene({ scheme, server = "https://api.test:6443", hosts = HOSTS, cluster = {}, set, asked }) {
  return async () => {
    const mock = await mockServer(undefined, await leafOf(root, hosts));
    const proxy = await proxyTo(mock, scheme);
    const user = { "client-certificate-data": base64(ann.cert), "client-key-data": base64(ann.key) };
    const { env, proxyUrl } = set?.(proxy.url) ?? { env: { HTTPS_PROXY: proxy.url } };
    const config = kubeconfigOf({ server, ca: root.cert }, user, { "proxy-url": proxyUrl, ...cluster });
    const check = () => {
      expect(proxy.asked).toEqual([asked ?? new URL(server).host]);
      if (server.startsWith("https:")) expect(mock.calls[0].user).toBe("ann");
    };
    return { config, env, check };
  };
}

function mockScene(answer, { env, cluster } = {}) {
  return async () => {
    const mock = await mockServer((call, response) => answer(call, response, mock.calls.length));
    return { config: kubeconfigOf(mock, TOKEN, cluster), env };
  };
}

/** The mock answers only if the plug-in was told what `spec` gives. */
function pluginScene(exec, spec) {
  return async () => {
    const apiVersion = "client.authentication.k8s.io/v1";
    const program = `const { apiVersion, kind } = JSON.parse(process.env.KUBERNETES_EXEC_INFO);
      console.log(JSON.stringify({ apiVersion, kind, status: { token: btoa(process.env.KUBERNETES_EXEC_INFO) } }))`;
    const mock = await mockServer();
    const extensions = [
      { name: "other", extension: { audience: "wrong" } },
      { name: "client.authentication.k8s.io/exec", extension: { audience: "prod" } },
    ];
    const user = { exec: { apiVersion, command: process.execPath, args: ["-e", program], ...exec } };
    const check = () =>
      expect(JSON.parse(atob(mock.calls[0].token))).toEqual({ kind: "ExecCredential", apiVersion, spec: spec(mock) });
    return { config: kubeconfigOf(mock, user, { extensions }), check };
  };
}

const own = (proxyUrl) => ({ proxyUrl, env: { HTTPS_PROXY: NOWHERE, NO_PROXY: "*" } });
const [ok, ip] = [[200, {}], "https://127.0.0.2:6443"];

/** Each scene is set up inside a test, and gives a kubeconfig, its environment, and what to check after a success. */
export const SCENES = [
  ...anchorScenes,
  ["SSL_CERT_FILE", true, systemScene({ SSL_CERT_FILE: "good/a.pem" })],
  ["SSL_CERT_FILE without the root", false, systemScene({ SSL_CERT_FILE: "bad/a.pem" })],
  ["SSL_CERT_FILE beside the kubeconfig's own CA", false, systemScene({ SSL_CERT_FILE: "good/a.pem" }, stranger.cert)],
  ["SSL_CERT_DIR", true, systemScene({ SSL_CERT_FILE: "absent", SSL_CERT_DIR: "absent:bad:good" })],
  ["SSL_CERT_DIR without the root", false, systemScene({ SSL_CERT_DIR: "bad" })],
  ["HTTPS_PROXY", true, proxyScene({})],
  ["https_proxy without a scheme", true, proxyScene({ set: (url) => ({ env: { https_proxy: url.slice(7) } }) })],
  [
    "a proxy with a password",
    true,
    proxyScene({
      set: (url) => ({ env: { HTTPS_PROXY: url.replace("//", "//ann:p%40ss@") } }),
      asked: `api.test:6443 Basic ${base64("ann:p@ss")}`,
    }),
  ],
  ["an https proxy", true, proxyScene({ scheme: "https" })],
  ["a SOCKS proxy, which looks the name up", true, proxyScene({ scheme: "socks5" })],
  [
    "HTTP_PROXY",
    true,
    proxyScene({ server: "http://api.test", set: (url) => ({ env: { HTTP_PROXY: url } }), asked: "http://api.test/x" }),
  ],
  ["a proxy to a server of another name", false, proxyScene({ hosts: ["other.test"] })],
  ["a proxy and tls-server-name", true, proxyScene({ hosts: ["b.test"], cluster: { "tls-server-name": "b.test" } })],
  ["proxy-url to an address", true, proxyScene({ server: ip, hosts: ["127.0.0.2"], set: own })],
  [
    "proxy-url to a server with the proxy's names",
    false,
    proxyScene({ server: ip, hosts: ["localhost", "127.0.0.1"], set: own }),
  ],
  ["HTTPS_PROXY, which loopback ignores", true, mockScene(() => ok, { env: { HTTPS_PROXY: NOWHERE } })],
  ["tls-server-name with the address", true, mockScene(() => ok, { cluster: { "tls-server-name": "127.0.0.1" } })],
  ["tls-server-name with another address", false, mockScene(() => ok, { cluster: { "tls-server-name": "127.0.0.2" } })],
  ["a 429", true, mockScene((_, __, count) => (count === 1 ? [...refusal(429), { "retry-after": "1" }] : ok))],
  [
    "gzip",
    true,
    mockScene(({ headers }, response) => {
      if (headers["accept-encoding"]?.[0] !== "gzip") return refusal(406);
      response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync("{}"));
    }),
  ],
  [
    "disable-compression",
    true,
    mockScene(({ headers }) => (headers["accept-encoding"] ? refusal(406) : ok), {
      cluster: { "disable-compression": true },
    }),
  ],
  ["a plug-in", true, pluginScene({ interactiveMode: "IfAvailable" }, () => ({ interactive: false }))],
  ["a plug-in that needs a terminal", false, pluginScene({ interactiveMode: "Always" })],
  [
    "a plug-in that asks about the cluster",
    true,
    pluginScene({ interactiveMode: "Never", provideClusterInfo: true }, ({ server, ca }) => ({
      interactive: false,
      cluster: { server, "certificate-authority-data": base64(ca), config: { audience: "prod" } },
    })),
  ],
];
