// Follows the pods of one node, and keeps a folder for each of them and for no other.
import { every, SECOND } from "../base/clock.ts";
import type { Log } from "../base/log.ts";
import type { Pod } from "../model/types/pod.ts";
import { listAndWatch } from "../outbound/watch.ts";
import { ownedFolders, podFolder, removePodFolder } from "./pod-folders.ts";
import { PodWorker } from "./pod-worker.ts";
import { type ServerTask, warn, withFields } from "./task.ts";
import { WatchedObjects } from "./watched-objects.ts";

const RETRY_INTERVAL_MS = 10 * SECOND;

export class NodePods {
  readonly #root: string;
  readonly #task: ServerTask;
  readonly #objects: WatchedObjects;
  /** By folder. */
  readonly #workers = new Map<string, PodWorker>();
  /** Folders that may have outlived their pods: at first, all that an earlier run left. */
  readonly #orphanedFolders: Set<string>;
  #pods: readonly Pod[] = [];
  #hasFailed = false;

  constructor(root: string, task: ServerTask) {
    this.#root = root;
    this.#task = task;
    this.#objects = new WatchedObjects(task);
    this.#orphanedFolders = new Set(ownedFolders(root));
  }

  /** Runs until the task ends. Nothing on disk is touched before a complete list has arrived. */
  async follow(nodeName: string): Promise<void> {
    const { endpoint, clock, log, signal } = this.#task;
    const cancel = every(clock, RETRY_INTERVAL_MS, () => this.#hasFailed && this.#sync());
    await listAndWatch<Pod>(endpoint, {
      path: "/api/v1/pods",
      fieldSelector: `spec.nodeName=${nodeName}`,
      clock,
      signal,
      onState: (pods) => {
        this.#pods = pods.filter(({ spec }) => spec?.nodeName === nodeName);
        this.#sync();
      },
      onFailure: (thrown) => warn(log, "the node's pods cannot be read, and their files stay", thrown),
    });
    cancel();
    for (const worker of this.#workers.values()) worker.stop();
  }

  #sync(): void {
    this.#hasFailed = false;
    const wanted = new Set<string>();
    for (const pod of this.#pods) {
      const log = withFields(this.#task.log, { pod: `${pod.metadata.namespace}/${pod.metadata.name}` });
      this.#attempt(log, "a pod's folder cannot be kept", () => {
        const folder = podFolder(this.#root, pod);
        wanted.add(folder);
        this.#ensureWorker(pod, folder, log).update(pod);
      });
    }
    for (const folder of new Set([...this.#workers.keys(), ...this.#orphanedFolders])) {
      if (wanted.has(folder)) continue;
      this.#attempt(withFields(this.#task.log, { folder }), "a folder cannot be removed", () => this.#remove(folder));
    }
  }

  #ensureWorker({ metadata: { uid } }: Pod, folder: string, log: Log): PodWorker {
    if (typeof uid !== "string" || uid === "") throw new Error("the pod has no uid");
    const existing = this.#workers.get(folder);
    if (existing?.uid === uid) return existing;
    existing?.stop();
    const worker = new PodWorker(uid, folder, this.#objects, { ...this.#task, log });
    this.#workers.set(folder, worker);
    return worker;
  }

  #remove(folder: string): void {
    this.#workers.get(folder)?.stop();
    this.#workers.delete(folder);
    this.#orphanedFolders.add(folder);
    removePodFolder(folder);
    this.#orphanedFolders.delete(folder);
  }

  /** Logs a failure and marks it for a retry, so that one pod does not block the others. */
  #attempt(log: Log, failure: string, step: () => void): void {
    try {
      step();
    } catch (thrown) {
      this.#hasFailed = true;
      warn(log, failure, thrown);
    }
  }
}
