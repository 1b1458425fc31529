// Manages one pod, by uid: syncs its volumes while it runs, then removes its folder and completes its deletion.
// Upstream: k8s.io/kubernetes/pkg/kubelet/pod_workers.go.
import { setMaxListeners } from "node:events";
import { join } from "node:path";
import { dnsLabel } from "../model/names.ts";
import { StatusError } from "../model/status.ts";
import { isMirrorPod, type Pod, type Volume } from "../model/types/pod.ts";
import { requestJson } from "../outbound/request.ts";
import { checkedName, preparePodFolder, removePodFolder } from "./pod-folders.ts";
import { projectionOf } from "./projection.ts";
import { retryForever, type ServerTask, warn, withFields } from "./task.ts";
import { VolumeSyncer } from "./volume-syncer.ts";
import type { WatchedObjects } from "./watched-objects.ts";

export class PodWorker {
  readonly uid: string;
  readonly #folder: string;
  readonly #task: ServerTask;
  readonly #objects: WatchedObjects;
  readonly #controller = new AbortController();
  readonly #volumeControllers: AbortController[] = [];
  /** A pod's volumes cannot be changed, so they are opened once. */
  #volumes: readonly VolumeSyncer[] | undefined;
  #lastSynced: Pod | undefined;
  #isDeleting = false;

  constructor(uid: string, folder: string, objects: WatchedObjects, task: ServerTask) {
    this.uid = uid;
    this.#folder = folder;
    this.#objects = objects;
    this.#task = { ...task, signal: this.#controller.signal };
  }

  /** If it throws, the next call resumes where this one failed. */
  update(pod: Pod): void {
    if (pod === this.#lastSynced) return;
    if (pod.metadata.deletionTimestamp || isMirrorPod(pod) || ["Succeeded", "Failed"].includes(`${pod.status?.phase}`))
      this.#terminate(pod);
    else if (this.#volumes) for (const volume of this.#volumes) volume.update(pod);
    else {
      preparePodFolder(this.#folder, this.uid);
      this.#volumes = (pod.spec?.volumes ?? []).flatMap((volume) => this.#open(pod, volume));
    }
    this.#lastSynced = pod;
  }

  /** Stops syncing, and leaves the files in place. */
  stop(): void {
    this.#controller.abort();
    this.#closeVolumes();
  }

  #open(pod: Pod, volume: Volume): VolumeSyncer[] {
    const log = withFields(this.#task.log, { volume: volume.name });
    const controller = new AbortController();
    // Each of the volume's sources listens, and there may be many.
    setMaxListeners(0, controller.signal);
    this.#volumeControllers.push(controller);
    try {
      const projection = projectionOf(volume);
      if (!projection) return [];
      const folder = join(this.#folder, checkedName("volume", volume.name, dnsLabel));
      const task = { ...this.#task, log, signal: controller.signal };
      return [new VolumeSyncer({ ...projection, folder, pod, objects: this.#objects }, task)];
    } catch (thrown) {
      controller.abort();
      warn(log, "a volume is left out", thrown);
      return [];
    }
  }

  #closeVolumes(): void {
    for (const controller of this.#volumeControllers.splice(0)) controller.abort();
    this.#volumes = undefined;
  }

  #terminate(pod: Pod): void {
    this.#closeVolumes();
    removePodFolder(this.#folder);
    if (!pod.metadata.deletionTimestamp || this.#isDeleting) return;
    this.#isDeleting = true;
    void retryForever(this.#task, "a pod's deletion could not be finished, and will be tried again", () =>
      this.#delete(pod),
    );
  }

  /** The uid precondition protects a later pod of the same name. */
  async #delete({ metadata: { namespace, name, uid } }: Pod): Promise<void> {
    const body = { apiVersion: "v1", kind: "DeleteOptions", gracePeriodSeconds: 0, preconditions: { uid } };
    const path = `/api/v1/namespaces/${namespace}/pods/${name}`;
    await requestJson(this.#task.endpoint, { method: "DELETE", path, body }).catch((thrown) => {
      if (!(thrown instanceof StatusError && [404, 409].includes(thrown.code))) throw thrown;
    });
    this.#task.log.info("a deleted pod's files were removed");
  }
}
