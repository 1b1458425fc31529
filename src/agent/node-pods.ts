// Follows the pods of one node, and keeps a folder for each of them and for no other.
import { every, SECOND } from "../base/clock.ts";
import type { Log } from "../base/log.ts";
import type { Pod } from "../model/types/pod.ts";
import { follow } from "../outbound/watch.ts";
import { ownedFolders, podFolder, removePodFolder } from "./pod-folders.ts";
import { PodKeeper } from "./pod-keeper.ts";
import { type ServerTask, warn, withFields } from "./task.ts";
import { WatchedObjects } from "./watched-objects.ts";

const RETRY = 10 * SECOND;

export class NodePods {
  readonly #root: string;
  readonly #task: ServerTask;
  readonly #objects: WatchedObjects;
  /** By folder. */
  readonly #keepers = new Map<string, PodKeeper>();
  /** Folders that may have outlived their pods: at first, all that an earlier run left. */
  readonly #leftovers: Set<string>;
  #pods: readonly Pod[] = [];
  #hasFailed = false;

  constructor(root: string, task: ServerTask) {
    this.#root = root;
    this.#task = task;
    this.#objects = new WatchedObjects(task);
    this.#leftovers = new Set(ownedFolders(root));
  }

  /** Until the task ends. Nothing on disk is touched before a whole list has come. */
  async follow(nodeName: string): Promise<void> {
    const { endpoint, clock, log, signal } = this.#task;
    const cancel = every(clock, RETRY, () => this.#hasFailed && this.#settle());
    await follow<Pod>(endpoint, {
      path: "/api/v1/pods",
      fieldSelector: `spec.nodeName=${nodeName}`,
      clock,
      signal,
      onState: (pods) => {
        this.#pods = pods.filter(({ spec }) => spec?.nodeName === nodeName);
        this.#settle();
      },
      onFailure: (thrown) => warn(log, "the node's pods cannot be read, and their files stay", thrown),
    });
    cancel();
    for (const keeper of this.#keepers.values()) keeper.stop();
  }

  #settle(): void {
    this.#hasFailed = false;
    const wanted = new Set<string>();
    for (const pod of this.#pods) {
      const log = withFields(this.#task.log, { pod: `${pod.metadata.namespace}/${pod.metadata.name}` });
      this.#attempt(log, "a pod's folder cannot be kept", () => {
        const folder = podFolder(this.#root, pod);
        wanted.add(folder);
        this.#keeperOf(pod, folder, log).update(pod);
      });
    }
    for (const folder of new Set([...this.#keepers.keys(), ...this.#leftovers])) {
      if (wanted.has(folder)) continue;
      this.#attempt(withFields(this.#task.log, { folder }), "a folder cannot be removed", () => this.#remove(folder));
    }
  }

  #keeperOf({ metadata: { uid } }: Pod, folder: string, log: Log): PodKeeper {
    if (typeof uid !== "string" || uid === "") throw new Error("the pod has no uid");
    const present = this.#keepers.get(folder);
    if (present?.uid === uid) return present;
    present?.stop();
    const keeper = new PodKeeper(uid, folder, this.#objects, { ...this.#task, log });
    this.#keepers.set(folder, keeper);
    return keeper;
  }

  #remove(folder: string): void {
    this.#keepers.get(folder)?.stop();
    this.#keepers.delete(folder);
    this.#leftovers.add(folder);
    removePodFolder(folder);
    this.#leftovers.delete(folder);
  }

  /** One pod's trouble does not hold up the others. */
  #attempt(log: Log, failure: string, step: () => void): void {
    try {
      step();
    } catch (thrown) {
      this.#hasFailed = true;
      warn(log, failure, thrown);
    }
  }
}
