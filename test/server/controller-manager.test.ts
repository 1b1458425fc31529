import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { adopt, isRunning } from "../parity/lib/children.mjs";
import { folderWith } from "../support/folder.ts";
import { describeWith } from "../support/programs.ts";
import { startServer } from "../support/server.ts";
import { APPROVAL, REQUESTS, signingRequest } from "../support/signing-requests.ts";

const PATIENCE = { timeout: 60_000, interval: 100 };
const WEB = "/apis/apps/v1/namespaces/default/deployments/web";
const labels = { app: "web" };
const deployment = {
  metadata: { name: "web" },
  spec: {
    replicas: 3,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [{ name: "app", image: "web:1" }] } },
  },
};

/** A kubeconfig with a certificate that the server has issued, and so with the default role of that name alone. */
async function kubeconfigFor(server, username) {
  const admin = server.admin();
  const { object, key } = await signingRequest("manager", "kube-apiserver-client", [{ CN: [username] }]);
  await admin.post(REQUESTS, object);
  await admin.patch(`${REQUESTS}/manager/approval`, APPROVAL);
  const issued = async () => (await admin.get(`${REQUESTS}/manager`)).body.status.certificate;
  await expect.poll(issued, PATIENCE).toBeDefined();
  const config = parse(readFileSync(server.kubeconfig, "utf8"));
  config.users[0].user = { "client-certificate-data": await issued(), "client-key-data": btoa(key) };
  return JSON.stringify(config);
}

/** It listens nowhere, and its empty environment names no proxy and no other cluster. Returns a reader of its log. */
function runManager(program, kubeconfig) {
  const folder = folderWith({ kubeconfig });
  const flags = [
    `--kubeconfig=${folder}/kubeconfig`,
    `--flex-volume-plugin-dir=${folder}/plugins`,
    "--secure-port=0",
    "--use-service-account-credentials",
    "--leader-elect",
  ];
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

describeWith(["kube-controller-manager"], "the real kube-controller-manager", (programs) => {
  test("takes the lead and turns a Deployment into pods under its controllers' own accounts", async () => {
    const server = await startServer();
    onTestFinished(async () => void (await server.stop()));
    const admin = server.admin();
    const log = runManager(
      programs["kube-controller-manager"],
      await kubeconfigFor(server, "system:kube-controller-manager"),
    );
    const images = async () =>
      (await admin.get("/api/v1/namespaces/default/pods")).body.items.map(({ spec }) => spec.containers[0].image);

    expect((await admin.post("/apis/apps/v1/namespaces/default/deployments", deployment)).code).toBe(201);
    await expect.poll(images, PATIENCE).toEqual(["web:1", "web:1", "web:1"]);
    await expect.poll(async () => (await admin.get(WEB)).body.status.replicas, PATIENCE).toBe(3);
    await admin.patch(`${WEB}/scale`, { spec: { replicas: 1 } });
    await expect.poll(images, PATIENCE).toEqual(["web:1"]);
    await admin.delete(WEB);
    await expect.poll(images, PATIENCE).toEqual([]);

    const lease = await admin.get("/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-controller-manager");
    expect(lease.body.spec.holderIdentity).toBeTruthy();
    expect((await admin.get("/api/v1/namespaces/kube-system/serviceaccounts/replicaset-controller")).code).toBe(200);
    expect(
      log()
        .split("\n")
        .filter((line) => /forbidden|Unauthorized|Failed to watch/.test(line)),
    ).toEqual([]);
  }, 180_000);
});
