// The node's side: joins, registers, and keeps its certificate and its pods' files.
import { accessSync, constants, mkdirSync } from "node:fs";
import { Agent } from "node:https";
import { join, resolve } from "node:path";
import { messageOf, UsageError } from "../base/usage-error.ts";
import { labelValue } from "../model/names.ts";
import { hasReason } from "../model/status.ts";
import type { RequestExtras } from "../outbound/endpoint.ts";
import { Identity } from "./identity.ts";
import { NodePods } from "./node-pods.ts";
import { PRIVATE } from "./pod-folders.ts";
import { persist, post, type ServerTask, type Task } from "./task.ts";

export interface AgentOptions {
  readonly nodeName: string;
  readonly rootDir: string;
  readonly bootstrapKubeconfig?: string | undefined;
}

/** Runs until the task's signal aborts, and leaves the files. It throws a UsageError if the node cannot have a certificate. */
export async function runAgent({ nodeName, rootDir, bootstrapKubeconfig }: AgentOptions, given: Task): Promise<void> {
  const ending = new AbortController();
  const end = (): void => ending.abort();
  const task = { ...given, signal: ending.signal };
  const podsFolder = prepare(resolve(rootDir, "pods"));
  given.signal.addEventListener("abort", end);
  if (given.signal.aborted) return;
  try {
    const kubeconfig = join(rootDir, "node.kubeconfig");
    const identity = new Identity({ nodeName, kubeconfig, bootstrapKubeconfig, extras: connections(task) }, task);
    await identity.join();
    await Promise.all([identity.keepRenewed(), serve(nodeName, podsFolder, { ...task, endpoint: identity.endpoint })]);
  } finally {
    end();
    given.signal.removeEventListener("abort", end);
  }
}

function prepare(folder: string): string {
  try {
    mkdirSync(folder, { recursive: true, mode: PRIVATE });
    accessSync(folder, constants.W_OK);
    return folder;
  } catch (thrown) {
    throw new UsageError(`cannot use --root-dir: ${messageOf(thrown)}`);
  }
}

/** They are closed when the task ends, so that a server that hangs cannot delay a stop. */
function connections({ signal }: Task): () => Promise<RequestExtras> {
  const agent = new Agent({ keepAlive: true });
  signal.addEventListener("abort", () => agent.destroy());
  return async () => {
    signal.throwIfAborted();
    return { agent };
  };
}

/** The Node comes first, because a token names the node's uid only if there is one. */
async function serve(nodeName: string, folder: string, task: ServerTask): Promise<void> {
  await persist(task, "the node could not be registered, and will be tried again", () => register(nodeName, task));
  if (task.signal.aborted) return;
  task.log.info("the node is registered", { node: nodeName, folder });
  await new NodePods(folder, task).follow(nodeName);
}

async function register(name: string, { endpoint }: ServerTask): Promise<void> {
  const labels = labelValue(name) === undefined ? { "kubernetes.io/hostname": name } : {};
  await post(endpoint, "/api/v1/nodes", { apiVersion: "v1", kind: "Node", metadata: { name, labels } }).catch(
    (thrown) => {
      if (!hasReason(thrown, "AlreadyExists")) throw thrown;
    },
  );
}
