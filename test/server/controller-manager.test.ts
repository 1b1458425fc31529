import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { runAgent } from "../../src/agent/agent.ts";
import { systemClock, timestamp } from "../../src/base/clock.ts";
import { silentLog } from "../../src/base/log.ts";
import { adopt, isRunning } from "../parity/lib/children.mjs";
import { object } from "../parity/lib/objects.mjs";
import { collectionOf, pathOf } from "../support/engine.ts";
import { folderWith } from "../support/folder.ts";
import { describeWith } from "../support/programs.ts";
import { startServer } from "../support/server.ts";
import { APPROVAL, REQUESTS, signingRequest } from "../support/signing-requests.ts";

const POLLING = { timeout: 60_000, interval: 100 };
const WEB = "/apis/apps/v1/namespaces/default/deployments/web";
const PODS = "/api/v1/namespaces/default/pods";
const SLICES = "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices";

/** A kubeconfig with a certificate that the server has issued, and so with the default role of that name alone. */
async function kubeconfigFor(server, username, groups = []) {
  const admin = server.admin();
  const subject = [...groups.map((group) => ({ O: [group] })), { CN: [username] }];
  const { object, key } = await signingRequest(username, "kube-apiserver-client", subject);
  await admin.post(REQUESTS, object);
  await admin.patch(`${REQUESTS}/${username}/approval`, APPROVAL);
  const issued = async () => (await admin.get(`${REQUESTS}/${username}`)).body.status.certificate;
  await expect.poll(issued, POLLING).toBeDefined();
  const config = parse(readFileSync(server.kubeconfig, "utf8"));
  config.users[0].user = { "client-certificate-data": await issued(), "client-key-data": btoa(key) };
  return JSON.stringify(config);
}

function runManager(program, kubeconfig, ...more) {
  const plugins = `--flex-volume-plugin-dir=${folderWith()}/plugins`;
  return runComponent(program, kubeconfig, plugins, "--use-service-account-credentials", ...more);
}

/** It listens nowhere, and its empty environment names no proxy and no other cluster. Returns a reader of its log. */
function runComponent(program, kubeconfig, ...more) {
  const flags = [`--kubeconfig=${folderWith({ kubeconfig })}/kubeconfig`, "--secure-port=0", "--leader-elect", ...more];
  const child = adopt(spawn(program, flags, { env: {}, stdio: ["ignore", "ignore", "pipe"] }));
  let log = "";
  child.stderr.setEncoding("utf8").on("data", (text) => {
    log += text;
  });
  onTestFinished(async () => {
    if (isRunning(child) && child.kill("SIGKILL")) await once(child, "exit");
  });
  return () => log;
}

const template = (app, spec = {}) => ({
  metadata: { labels: { app } },
  spec: { containers: [{ name: "app", image: `${app}:1`, ports: [{ name: "http", containerPort: 8080 }] }], ...spec },
});
const replicated = (app, spec) => ({ selector: { matchLabels: { app } }, template: template(app), ...spec });
const service = (app, spec = {}) =>
  object("v1", "Service", app, "default", {
    spec: { selector: { app }, ports: [{ port: 80, targetPort: "http" }], ...spec },
  });
const WORKLOADS = [
  service("web"),
  service("db", { clusterIP: "None" }),
  object("apps/v1", "Deployment", "web", "default", { spec: replicated("web", { replicas: 3 }) }),
  object("apps/v1", "StatefulSet", "db", "default", { spec: replicated("db", { replicas: 2, serviceName: "db" }) }),
  object("batch/v1", "Job", "once", "default", { spec: { template: template("once", { restartPolicy: "Never" }) } }),
];
const READY = [{ type: "Ready", status: "True" }];

/** Returns a function that reports what a kubelet would: its node is alive, and its pods run, finish and stop. */
async function standInForKubelet(admin) {
  const allocatable = { cpu: "4", memory: "8Gi", pods: "110" };
  await admin.post("/api/v1/nodes", object("v1", "Node", "node-a"));
  let addresses = 1;
  return async () => {
    const conditions = READY.map((each) => ({ ...each, lastHeartbeatTime: timestamp(Date.now()) }));
    await admin.patch("/api/v1/nodes/node-a/status", { status: { allocatable, capacity: allocatable, conditions } });
    for (const { metadata, spec, status } of (await admin.get(`${PODS}?fieldSelector=spec.nodeName=node-a`)).body
      .items) {
      const path = `${PODS}/${metadata.name}`;
      if (metadata.deletionTimestamp) await admin.delete(`${path}?gracePeriodSeconds=0`);
      if (metadata.deletionTimestamp || status.phase !== "Pending") continue;
      const podIP = `192.0.2.${++addresses}`;
      const state = spec.restartPolicy === "Never" ? { phase: "Succeeded" } : { phase: "Running", conditions: READY };
      await admin.patch(`${path}/status`, { status: { ...state, podIP, podIPs: [{ ip: podIP }] } }, "strategic");
    }
  };
}

describeWith(["kube-controller-manager", "kube-scheduler"], "the real controller manager and scheduler", (programs) => {
  test("take a Deployment with a Service, a StatefulSet and a Job to pods and EndpointSlices", async () => {
    const server = await startServer();
    onTestFinished(async () => void (await server.stop()));
    const admin = server.admin();
    const logs = [
      runManager(programs["kube-controller-manager"], await kubeconfigFor(server, "system:kube-controller-manager")),
      runComponent(programs["kube-scheduler"], await kubeconfigFor(server, "system:kube-scheduler")),
    ];
    const report = await standInForKubelet(admin);
    const eventually = (read) => expect.poll(() => report().then(read), { ...POLLING, interval: 250 });
    const items = async (path) => (await admin.get(path)).body.items;
    const status = async (path) => (await admin.get(path)).body.status;
    const endpoints = async (app) =>
      (await items(`${SLICES}?labelSelector=kubernetes.io/service-name=${app}`))
        .flatMap(({ ports, endpoints }) => (endpoints ?? []).map((each) => ({ ...each, port: ports[0].port })))
        .filter(({ conditions }) => conditions.ready)
        .map(({ hostname = "", nodeName, port }) => `${hostname}@${nodeName}:${port}`)
        .sort();

    for (const each of WORKLOADS) expect((await admin.post(collectionOf(each), each)).code).toBe(201);
    await eventually(() => endpoints("web")).toEqual(Array(3).fill("@node-a:8080"));
    await eventually(() => endpoints("db")).toEqual(["db-0@node-a:8080", "db-1@node-a:8080"]);
    await eventually(() => status(WEB)).toMatchObject({ availableReplicas: 3 });
    await eventually(() => status(pathOf(WORKLOADS[3]))).toMatchObject({ readyReplicas: 2 });
    await eventually(() => status(pathOf(WORKLOADS[4]))).toMatchObject({
      succeeded: 1,
      completionTime: expect.any(String),
    });
    await eventually(async () => (await admin.get("/api/v1/namespaces/default/endpoints/web")).body).toHaveProperty(
      "subsets.0.addresses.length",
      3,
    );

    await admin.patch(`${WEB}/scale`, { spec: { replicas: 1 } });
    await eventually(() => endpoints("web")).toHaveLength(1);
    for (const each of WORKLOADS) await admin.delete(`${pathOf(each)}?propagationPolicy=Background`);
    await eventually(async () => [...(await items(PODS)), ...(await items(SLICES))]).toEqual([]);

    const lease = await admin.get("/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-controller-manager");
    expect(lease.body.spec.holderIdentity).toBeTruthy();
    expect((await admin.get("/api/v1/namespaces/kube-system/serviceaccounts/replicaset-controller")).code).toBe(200);
    const lines = logs.flatMap((log) => log().split("\n"));
    expect(lines.filter((line) => /panic|is invalid|forbidden|Unauthorized|Failed to watch/.test(line))).toEqual([]);
  }, 180_000);
});

describeWith(["kube-controller-manager"], "the real kube-controller-manager", (programs) => {
  test("finds the agent's node Ready for as long as the agent runs", async () => {
    const server = await startServer();
    onTestFinished(async () => void (await server.stop()));
    const admin = server.admin();
    const rootDir = folderWith({
      "node.kubeconfig": await kubeconfigFor(server, "system:node:node-a", ["system:nodes"]),
    });
    // The agent's clock runs ten times as fast, so that the controller's patience can be as much shorter.
    const clock = { now: Date.now, after: (delay, callback) => systemClock.after(delay / 10, callback) };
    const startAgent = () => {
      const stopping = new AbortController();
      onTestFinished(() => stopping.abort());
      void runAgent({ nodeName: "node-a", rootDir }, { clock, log: silentLog, signal: stopping.signal });
      return stopping;
    };
    const node = async () => (await admin.get("/api/v1/nodes/node-a")).body;
    const state = async () => {
      const { spec, status } = await node();
      return [status?.conditions?.map(({ type, status }) => `${type}=${status}`).sort(), spec?.taints ?? []];
    };
    const healthy = [["DiskPressure=False", "MemoryPressure=False", "PIDPressure=False", "Ready=True"], []];
    const agent = startAgent();
    const log = runManager(
      programs["kube-controller-manager"],
      await kubeconfigFor(server, "system:kube-controller-manager"),
      "--controllers=node-lifecycle-controller",
      "--node-monitor-period=500ms",
      "--node-monitor-grace-period=6s",
      "--node-startup-grace-period=6s",
    );
    await expect.poll(state, POLLING).toEqual(healthy);
    const { metadata } = await node();
    const lease = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/node-a";
    const renewed = async () => Date.parse((await admin.get(lease)).body.spec.renewTime);
    await expect.poll(renewed, POLLING).toBeGreaterThan(Date.now() + 10_000);
    expect((await node()).metadata.resourceVersion, log()).toBe(metadata.resourceVersion);

    agent.abort();
    await expect.poll(async () => (await state())[0], POLLING).toContain("Ready=Unknown");
    startAgent();
    await expect.poll(state, POLLING).toEqual(healthy);
  }, 180_000);
});
