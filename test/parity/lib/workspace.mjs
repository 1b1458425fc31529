// A scratch folder with a CA, keys, a token file and mock webhooks, all on loopback.
import { execFileSync } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { tool } from "./tools.mjs";

export const ISSUER = "https://issuer.test";

/** Short name to [user name, groups]. The bearer token is `<short name>-token`. */
export const USERS = {
  admin: ["admin", ["system:masters"]],
  alice: ["alice", ["dev"]],
  bob: ["bob", ["ops", "oncall"]],
  carol: ["carol", []],
  "node-a": ["system:node:node-a", ["system:nodes"]],
  "node-b": ["system:node:node-b", ["system:nodes"]],
  "node-c": ["system:node:node-c", ["system:nodes"]],
};

export class Workspace {
  dir = mkdtempSync(join(tmpdir(), "parity-"));
  #mocks = [];

  constructor(extraUsers = {}) {
    this.#openssl("-x509", "-subj", "/CN=parity-ca", "-keyout", "ca.key", "-out", "ca.crt");
    this.ca = readFileSync(this.path("ca.crt"), "utf8");
    this.caBundle = Buffer.from(this.ca).toString("base64");
    this.serving = this.certificate(
      "localhost",
      [],
      ["subjectAltName=IP:127.0.0.1,DNS:localhost", "extendedKeyUsage=serverAuth"],
    );
    this.signingKey = this.key("sa.key");
    const rows = Object.entries({ ...USERS, ...extraUsers }).map(
      ([short, [name, groups]]) => `${short}-token,${name},${short}-uid${groups.length ? `,"${groups}"` : ""}\n`,
    );
    this.file("tokens.csv", rows.join(""));
  }

  path(name) {
    return join(this.dir, name);
  }

  /** Writes text, or an object as JSON, and returns the path. */
  file(name, content) {
    writeFileSync(
      this.path(name),
      typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
    return this.path(name);
  }

  /** Writes a new private key, RSA or on the named curve, and returns { path, privateKey, publicKey }. */
  key(name, namedCurve) {
    const pair = namedCurve
      ? generateKeyPairSync("ec", { namedCurve })
      : generateKeyPairSync("rsa", { modulusLength: 2048 });
    return {
      ...pair,
      path: this.file(name, pair.privateKey.export({ type: namedCurve ? "sec1" : "pkcs1", format: "pem" })),
    };
  }

  /** A certificate signed by the workspace's CA, for client authentication unless told otherwise. */
  certificate(commonName, organizations = [], extensions = ["extendedKeyUsage=clientAuth"]) {
    const [certFile, keyFile] = ["crt", "key"].map((ending) => this.path(`${randomUUID()}.${ending}`));
    const subject = organizations.map((o) => `/O=${o}`).join("") + (commonName ? `/CN=${commonName}` : "");
    const added = ["basicConstraints=CA:FALSE", ...extensions].flatMap((extension) => ["-addext", extension]);
    this.#openssl(
      "-x509",
      "-CA",
      "ca.crt",
      "-CAkey",
      "ca.key",
      "-subj",
      subject,
      ...added,
      "-keyout",
      keyFile,
      "-out",
      certFile,
    );
    return { certFile, keyFile, cert: readFileSync(certFile), key: readFileSync(keyFile) };
  }

  /** Writes a kubeconfig for a server and returns the path. */
  kubeconfig(server, user = {}) {
    return this.file(`${randomUUID()}.kubeconfig`, {
      apiVersion: "v1",
      kind: "Config",
      clusters: [{ name: "it", cluster: { server, "certificate-authority-data": this.caBundle } }],
      users: [{ name: "it", user }],
      contexts: [{ name: "it", context: { cluster: "it", user: "it" } }],
      "current-context": "it",
    });
  }

  /**
   * Starts an HTTPS mock. `answer(body, request, response)` returns the JSON reply, or ends the
   * response itself. Returns { url, calls }, where calls holds every body received.
   */
  async mock(answer) {
    const calls = [];
    const server = createServer(this.serving, async (request, response) => {
      const raw = await text(request).catch(() => "");
      const body = raw ? JSON.parse(raw) : undefined;
      calls.push(body);
      const reply = await answer(body, request, response);
      if (!response.writableEnded) response.setHeader("content-type", "application/json").end(JSON.stringify(reply));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    this.#mocks.push(server);
    return { url: `https://127.0.0.1:${server.address().port}`, calls };
  }

  remove() {
    for (const server of this.#mocks) server.close().closeAllConnections();
    rmSync(this.dir, { recursive: true, force: true });
  }

  #openssl(...args) {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "30"];
    execFileSync(tool("openssl"), ["req", ...key, ...args], { cwd: this.dir, stdio: "pipe" });
  }
}
