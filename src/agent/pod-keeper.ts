// One pod, by its uid: its volumes while it lives, then the removal of its folder and the end of its deletion.
import { setMaxListeners } from "node:events";
import { join } from "node:path";
import { dnsLabel } from "../model/names.ts";
import { StatusError } from "../model/status.ts";
import { isMirrorPod, type Pod, type Volume } from "../model/types/pod.ts";
import { requestJson } from "../outbound/request.ts";
import { checkedName, claimFolder, removePodFolder } from "./pod-folders.ts";
import { projectionOf } from "./projection.ts";
import { persist, type ServerTask, warn, withFields } from "./task.ts";
import { VolumeKeeper } from "./volume-keeper.ts";
import type { WatchedObjects } from "./watched-objects.ts";

export class PodKeeper {
  readonly uid: string;
  readonly #folder: string;
  readonly #task: ServerTask;
  readonly #objects: WatchedObjects;
  readonly #ending = new AbortController();
  readonly #volumeEndings: AbortController[] = [];
  /** A pod's volumes cannot be changed, so they are opened once. */
  #volumes: readonly VolumeKeeper[] | undefined;
  #seen: Pod | undefined;
  #isFinishing = false;

  constructor(uid: string, folder: string, objects: WatchedObjects, task: ServerTask) {
    this.uid = uid;
    this.#folder = folder;
    this.#objects = objects;
    this.#task = { ...task, signal: this.#ending.signal };
  }

  /** If it throws, calling it again goes on from there. */
  update(pod: Pod): void {
    if (pod === this.#seen) return;
    if (pod.metadata.deletionTimestamp || isMirrorPod(pod) || ["Succeeded", "Failed"].includes(`${pod.status?.phase}`))
      this.#retire(pod);
    else if (this.#volumes) for (const volume of this.#volumes) volume.update(pod);
    else {
      claimFolder(this.#folder, this.uid);
      this.#volumes = (pod.spec?.volumes ?? []).flatMap((volume) => this.#open(pod, volume));
    }
    this.#seen = pod;
  }

  /** The files stay. */
  stop(): void {
    this.#ending.abort();
    this.#closeVolumes();
  }

  #open(pod: Pod, volume: Volume): VolumeKeeper[] {
    const log = withFields(this.#task.log, { volume: volume.name });
    const ending = new AbortController();
    // Each of the volume's sources listens, and there may be many.
    setMaxListeners(0, ending.signal);
    this.#volumeEndings.push(ending);
    try {
      const projection = projectionOf(volume);
      if (!projection) return [];
      const folder = join(this.#folder, checkedName("volume", volume.name, dnsLabel));
      const task = { ...this.#task, log, signal: ending.signal };
      return [new VolumeKeeper({ ...projection, folder, pod, objects: this.#objects }, task)];
    } catch (thrown) {
      ending.abort();
      warn(log, "a volume is left out", thrown);
      return [];
    }
  }

  #closeVolumes(): void {
    for (const ending of this.#volumeEndings.splice(0)) ending.abort();
    this.#volumes = undefined;
  }

  #retire(pod: Pod): void {
    this.#closeVolumes();
    removePodFolder(this.#folder);
    if (!pod.metadata.deletionTimestamp || this.#isFinishing) return;
    this.#isFinishing = true;
    void persist(this.#task, "a pod's deletion could not be finished, and will be tried again", () =>
      this.#delete(pod),
    );
  }

  /** The precondition spares a later pod of the same name. */
  async #delete({ metadata: { namespace, name, uid } }: Pod): Promise<void> {
    const body = { apiVersion: "v1", kind: "DeleteOptions", gracePeriodSeconds: 0, preconditions: { uid } };
    const path = `/api/v1/namespaces/${namespace}/pods/${name}`;
    await requestJson(this.#task.endpoint, { method: "DELETE", path, body }).catch((thrown) => {
      if (!(thrown instanceof StatusError && [404, 409].includes(thrown.code))) throw thrown;
    });
    this.#task.log.info("a deleted pod's files were removed");
  }
}
