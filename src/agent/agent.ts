// The node's side: joins, registers, and keeps its certificate and its pods' files.
import { setMaxListeners } from "node:events";
import { accessSync, constants, mkdirSync } from "node:fs";
import { Agent } from "node:https";
import { join, resolve } from "node:path";
import { messageOf, UsageError } from "../base/usage-error.ts";
import { labelValue } from "../model/names.ts";
import { hasReason } from "../model/status.ts";
import type { RequestExtras } from "../outbound/endpoint.ts";
import { CertificateManager } from "./certificate-manager.ts";
import { sendHeartbeats } from "./heartbeat.ts";
import { NodePods } from "./node-pods.ts";
import { PRIVATE_FOLDER_MODE } from "./pod-folders.ts";
import { post, retryForever, type ServerTask, type Task } from "./task.ts";

export interface AgentOptions {
  readonly nodeName: string;
  readonly rootDir: string;
  readonly bootstrapKubeconfig?: string | undefined;
}

/** Runs until the signal aborts, and leaves the files. Throws a UsageError if the node is refused a certificate. */
export async function runAgent({ nodeName, rootDir, bootstrapKubeconfig }: AgentOptions, parent: Task): Promise<void> {
  const controller = new AbortController();
  const end = (): void => controller.abort();
  const task = { ...parent, signal: controller.signal };
  const podsFolder = createPodsFolder(resolve(rootDir, "pods"));
  parent.signal.addEventListener("abort", end);
  if (parent.signal.aborted) return;
  try {
    const kubeconfig = join(rootDir, "node.kubeconfig");
    const certificates = new CertificateManager(
      { nodeName, kubeconfig, bootstrapKubeconfig, extras: createConnectionPool(task) },
      task,
    );
    const hasJustJoined = await certificates.join();
    await Promise.all([
      certificates.keepRenewed(),
      runNode(nodeName, podsFolder, { ...task, endpoint: certificates.endpoint, hasJustJoined }),
    ]);
  } finally {
    end();
    parent.signal.removeEventListener("abort", end);
  }
}

function createPodsFolder(folder: string): string {
  try {
    mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER_MODE });
    accessSync(folder, constants.W_OK);
    return folder;
  } catch (thrown) {
    throw new UsageError(`cannot use --root-dir: ${messageOf(thrown)}`);
  }
}

/** The connections are closed when the task ends, so that a server that hangs cannot delay a stop. */
function createConnectionPool({ signal }: Task): () => Promise<RequestExtras> {
  const agent = new Agent({ keepAlive: true });
  setMaxListeners(0, signal);
  signal.addEventListener("abort", () => agent.destroy());
  return async () => {
    signal.throwIfAborted();
    return { agent, signal };
  };
}

/** The Node comes first, because a token names the node's uid only if there is one. */
async function runNode(nodeName: string, folder: string, task: ServerTask): Promise<void> {
  await retryForever(task, "the node could not be registered, and will be tried again", () =>
    registerNode(nodeName, task),
  );
  if (task.signal.aborted) return;
  task.log.info("the node is registered", { node: nodeName, folder });
  await Promise.all([sendHeartbeats(nodeName, task), new NodePods(folder, task).follow(nodeName)]);
}

async function registerNode(name: string, { endpoint }: ServerTask): Promise<void> {
  const labels = labelValue(name) === undefined ? { "kubernetes.io/hostname": name } : {};
  await post(endpoint, "/api/v1/nodes", { apiVersion: "v1", kind: "Node", metadata: { name, labels } }).catch(
    (thrown) => {
      if (!hasReason(thrown, "AlreadyExists")) throw thrown;
    },
  );
}
