// Starts the programs of a KUBEBUILDER_ASSETS folder in the steps, and with the flags, of controller-runtime's envtest.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { adopt, isRunning } from "./children.mjs";
import { Client } from "./client.mjs";
import { argv, freePort } from "./servers.mjs";

/** envtest polls at this pace. */
const POLL_MS = 100;
const TIMEOUT_MS = 60_000;

export class ControlPlane {
  #children = new Map();

  /** `space` is a Workspace. Like envtest, it puts the certificates into the cert dir before any program starts. */
  constructor(assets, space, env = {}) {
    Object.assign(this, { assets, space, env });
    [this.certDir, this.dataDir] = ["certs-", "etcd-"].map((name) => mkdtempSync(space.path(name)));
    const signer = space.certificate("envtest-environment");
    const files = {
      "apiserver.crt": space.serving.certFile,
      "apiserver.key": space.serving.keyFile,
      "sa-signer.crt": signer.certFile,
      "sa-signer.key": signer.keyFile,
      "client-cert-auth-ca.crt": space.path("ca.crt"),
    };
    for (const [name, source] of Object.entries(files)) copyFileSync(source, join(this.certDir, name));
  }

  async start(flags) {
    await this.startEtcd();
    await this.startApiServer(flags);
  }

  async startEtcd() {
    this.etcd = `http://127.0.0.1:${await freePort()}`;
    const flags = {
      "advertise-client-urls": this.etcd,
      "data-dir": this.dataDir,
      "listen-client-urls": this.etcd,
      "listen-peer-urls": `http://127.0.0.1:${await freePort()}`,
      "unsafe-no-fsync": (await this.#hasFlag("etcd", "unsafe-no-fsync")) || null,
    };
    await this.#start("etcd", flags, async () => (await fetch(`${this.etcd}/health`)).status);
  }

  /** Rejects with what the program printed if it ends first. */
  async startApiServer(added = {}) {
    this.port ??= await freePort();
    this.url = `https://127.0.0.1:${this.port}`;
    const flags = {
      "allow-privileged": true,
      "authorization-mode": "RBAC",
      "bind-address": "127.0.0.1",
      "cert-dir": this.certDir,
      "client-ca-file": join(this.certDir, "client-cert-auth-ca.crt"),
      "disable-admission-plugins": "ServiceAccount",
      "etcd-servers": this.etcd,
      "insecure-port": (await this.#hasFlag("kube-apiserver", "insecure-port")) ? 0 : null,
      "secure-port": this.port,
      "service-account-issuer": `${this.url}/`,
      "service-account-key-file": join(this.certDir, "sa-signer.crt"),
      "service-account-signing-key-file": join(this.certDir, "sa-signer.key"),
      "service-cluster-ip-range": "10.0.0.0/24",
      ...added,
    };
    const anonymous = new Client(this.url, { ca: this.space.ca });
    await this.#start("kube-apiserver", flags, async () => (await anonymous.get("/healthz")).code);
  }

  addUser(name, groups = []) {
    const { cert, key } = this.space.certificate(name, groups);
    return new Client(this.url, { ca: this.space.ca, cert, key });
  }

  /** Resolves to the program's exit code and all that it printed. */
  async stopProgram(name, signal = "SIGTERM") {
    const { child, ended } = this.#children.get(name) ?? {};
    child?.kill(signal);
    return ended;
  }

  async stop() {
    for (const name of ["kube-apiserver", "etcd"]) await this.stopProgram(name);
  }

  async #hasFlag(name, flag) {
    const { stdout, stderr } = await promisify(execFile)(join(this.assets, name), ["--help"]);
    return new RegExp(`^\\s*--${flag}\\b`, "m").test(stdout + stderr);
  }

  async #start(name, flags, probe) {
    const options = { cwd: this.space.dir, env: { ...process.env, ...this.env } };
    const child = adopt(spawn(join(this.assets, name), argv(flags), options));
    let output = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        output += chunk;
      });
    }
    const ended = once(child, "close").then(([code]) => ({ code, output }));
    this.#children.set(name, { child, ended });
    for (const deadline = Date.now() + TIMEOUT_MS; isRunning(child) && Date.now() < deadline; await sleep(POLL_MS))
      if ((await probe().catch(() => 0)) === 200) return;
    const { code } = await this.stopProgram(name, "SIGKILL");
    throw new Error(`${name} ended with ${code}: ${output}`);
  }
}
