// Starts the upstream control plane, or kubevouch, on loopback with the same flags.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { adopt, isRunning } from "./children.mjs";
import { Client } from "./client.mjs";
import { CURRENT, minorOf, tool } from "./tools.mjs";
import { ISSUER } from "./workspace.mjs";

const CONTROLLERS = [
  "serviceaccount",
  "serviceaccount-token",
  "clusterrole-aggregation",
  "root-ca-cert-publisher",
  "namespace",
  "garbagecollector",
  "csrsigning",
  "csrapproving",
];

/** The command that runs kubevouch: $KUBEVOUCH, or this project's build. */
export function productCommand() {
  if (process.env.KUBEVOUCH) return process.env.KUBEVOUCH.split(" ");
  return [process.execPath, fileURLToPath(new URL("../../../dist/cli/main.js", import.meta.url))];
}

/** kubevouch takes kube-apiserver's and kube-controller-manager's flags in one list. */
export async function startProduct(space, { flags = {}, controllerFlags = {}, prefix = [], beside = [] } = {}) {
  const port = await freePort();
  const all = { ...serverFlags(space, port), "data-dir": space.path("data"), ...flags, ...controllerFlags };
  const children = [...beside, launch(space, "kubevouch", [...prefix, ...productCommand(), "serve", ...argv(all)])];
  return ready(space, port, children, "/readyz");
}

export async function startProductOnEtcd(space, options = {}) {
  const { url, child } = await launchEtcd(space, options.prefix);
  return { ...(await startProduct(space, onEtcd(url, options, [child]))), etcd: url };
}

export const onEtcd = (url, options = {}, beside = []) => ({
  ...options,
  flags: { ...options.flags, "etcd-servers": url },
  beside,
});

export async function launchEtcd(space, prefix = []) {
  const [url, peer] = [await freePort(), await freePort()].map((port) => `http://127.0.0.1:${port}`);
  const flags = {
    "data-dir": space.path("etcd"),
    "listen-client-urls": url,
    "advertise-client-urls": url,
    "listen-peer-urls": peer,
    "initial-advertise-peer-urls": peer,
    "initial-cluster": `default=${peer}`,
  };
  return { url, child: launch(space, "etcd", [...prefix, tool("etcd"), ...argv(flags)]) };
}

export async function startReference(
  space,
  { flags = {}, controllerFlags = {}, version = CURRENT, controllers = true, prefix = [], sharedEtcd } = {},
) {
  const port = await freePort();
  const etcd = sharedEtcd ?? (await launchEtcd(space, prefix));
  const own = {
    "etcd-servers": etcd.url,
    "advertise-address": "127.0.0.1",
    "endpoint-reconciler-type": "none",
    "service-cluster-ip-range": "10.0.0.0/24",
    "allow-privileged": true,
  };
  const children = [
    etcd.child,
    launch(space, "kube-apiserver", [
      ...prefix,
      tool("kube-apiserver", version),
      ...argv({ ...serverFlags(space, port), ...own, ...flags }),
    ]),
  ];
  const server = { ...(await ready(space, port, children, "/readyz")), upstream: true };
  if (!controllers) return server;
  const manager = {
    kubeconfig: space.kubeconfig(server.url, { token: "admin-token" }),
    "leader-elect": false,
    "secure-port": 0,
    "kube-api-qps": 500,
    "kube-api-burst": 500,
    "root-ca-file": space.path("ca.crt"),
    "service-account-private-key-file": flags["service-account-signing-key-file"] ?? space.signingKey.path,
    // Old versions have an insecure port to turn off, and no token cleaner.
    ...(minorOf(version) >= 29
      ? { controllers: [...CONTROLLERS, "legacy-serviceaccount-token-cleaner-controller"].join() }
      : { controllers: CONTROLLERS.join(), port: 0 }),
    ...controllerFlags,
  };
  children.push(launch(space, "kube-controller-manager", [tool("kube-controller-manager", version), ...argv(manager)]));
  return { ...server, ...(await ready(space, port, children, "/api/v1/namespaces/default/serviceaccounts/default")) };
}

function serverFlags(space, port) {
  return {
    "bind-address": "127.0.0.1",
    "secure-port": port,
    "tls-cert-file": space.serving.certFile,
    "tls-private-key-file": space.serving.keyFile,
    "client-ca-file": space.path("ca.crt"),
    "token-auth-file": space.path("tokens.csv"),
    "authorization-mode": "Node,RBAC",
    "enable-admission-plugins": "NodeRestriction",
    "service-account-issuer": ISSUER,
    "service-account-key-file": space.signingKey.path,
    "service-account-signing-key-file": space.signingKey.path,
  };
}

/** A list repeats the flag; null leaves it out. */
export const argv = (flags) =>
  Object.entries(flags).flatMap(([name, value]) => (value === null ? [] : [value].flat().map((v) => `--${name}=${v}`)));

function launch(space, name, [command, ...args]) {
  const log = space.path(`${name}.log`);
  const output = openSync(log, "a");
  const child = spawn(command, args, { stdio: ["ignore", output, output] });
  closeSync(output);
  adopt(child);
  return Object.assign(child, { name, tail: () => readFileSync(log, "utf8").split("\n").slice(-8).join("\n") });
}

async function ready(space, port, children, probe) {
  const url = `https://127.0.0.1:${port}`;
  const admin = new Client(url, { ca: space.ca }, { authorization: "Bearer admin-token" });
  const stop = () =>
    Promise.all(children.filter(isRunning).map((child) => child.kill("SIGKILL") && once(child, "exit")));
  for (const deadline = Date.now() + 90_000; Date.now() < deadline; await sleep(10)) {
    const dead = children.find((child) => !isRunning(child));
    if (dead) {
      await stop();
      const end = dead.exitCode ?? dead.signalCode;
      throw Object.assign(new Error(`${dead.name} exited:\n${dead.tail()}`), { end });
    }
    if ((await admin.get(probe).catch(() => ({}))).code === 200)
      return { url, admin, stop, pids: children.map((child) => child.pid) };
  }
  await stop();
  throw new Error(`${probe} never answered 200:\n${children.at(-1).tail()}`);
}

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}
