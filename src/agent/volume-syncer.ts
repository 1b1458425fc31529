// Keeps one volume's folder in step with its sources. Writes are synchronous, so none can follow the pod's removal.
import { SECOND } from "../base/clock.ts";
import { messageOf } from "../base/usage-error.ts";
import type { ObjectMeta } from "../model/objects.ts";
import type { KeyProjection, Pod, VolumeProjection } from "../model/types/pod.ts";
import { PodToken } from "./pod-token.ts";
import {
  configMapValues,
  type ProjectedFile,
  type Projection,
  projectDownwardApi,
  projectKeys,
  secretValues,
} from "./projection.ts";
import type { ServerTask } from "./task.ts";
import { confinedPath, readVolume, writeVolume } from "./volume-folder.ts";
import type { WatchedObjects } from "./watched-objects.ts";

export interface VolumeOptions extends Projection {
  readonly folder: string;
  readonly pod: Pod;
  readonly objects: WatchedObjects;
}

/** Returns a source's files, or undefined while it waits for the server. Throws if they cannot be built. */
type Source = () => readonly ProjectedFile[] | undefined;

const KINDS = {
  secrets: { kind: "Secret", valuesOf: secretValues },
  configmaps: { kind: "ConfigMap", valuesOf: configMapValues },
};
const RETRY_INTERVAL_MS = 10 * SECOND;

export class VolumeSyncer {
  readonly #options: VolumeOptions;
  readonly #task: ServerTask;
  readonly #sources: readonly Source[];
  readonly #tokens: Source[] = [];
  #metadata: ObjectMeta;
  #lastError: string | undefined;
  #cancelRetry: (() => void) | undefined;

  constructor(options: VolumeOptions, task: ServerTask) {
    this.#options = options;
    this.#task = task;
    this.#metadata = options.pod.metadata;
    this.#sources = options.sources.map((source) => this.#open(source));
    this.#sync();
  }

  update({ metadata }: Pod): void {
    this.#metadata = metadata;
    if (this.#options.sources.some(({ downwardAPI }) => downwardAPI)) this.#sync();
  }

  #open(source: VolumeProjection): Source {
    const { secret, configMap, downwardAPI, serviceAccountToken } = source;
    if (secret) return this.#openObject("secrets", secret);
    if (configMap) return this.#openObject("configmaps", configMap);
    if (downwardAPI) return () => projectDownwardApi(downwardAPI, this.#metadata, this.#options.mode);
    if (serviceAccountToken) return this.#openToken(serviceAccountToken);
    const [kind] = Object.keys(source);
    if (kind !== undefined) throw new Error(`the source ${kind} is not supported`);
    return () => [];
  }

  #openObject(resource: keyof typeof KINDS, source: KeyProjection): Source {
    const { objects, mode } = this.#options;
    const { kind, valuesOf } = KINDS[resource];
    const name = { resource, namespace: this.#metadata.namespace, name: source.name };
    const watched = objects.watch(name, this.#task.signal, () => this.#sync());
    return () =>
      watched.found && projectKeys(`the ${kind} "${source.name}"`, source, watched.found.map(valuesOf)[0], mode);
  }

  #openToken(source: NonNullable<VolumeProjection["serviceAccountToken"]>): Source {
    const { folder, pod, mode } = this.#options;
    const path = confinedPath(source.path ?? "");
    const token = new PodToken(pod, source, readVolume(folder)?.get(path)?.data.toString());
    const entries: Source = () => (token.value ? [[path, { data: Buffer.from(token.value), mode }]] : undefined);
    this.#tokens.push(entries);
    void token.keepRenewed(this.#task, () => this.#sync());
    return entries;
  }

  #sync(): void {
    const { clock, log, signal } = this.#task;
    this.#cancelRetry?.();
    if (signal.aborted) return;
    try {
      if (this.#write()) log.info("a volume was written");
      this.#lastError = undefined;
    } catch (thrown) {
      const error = messageOf(thrown);
      if (error !== this.#lastError) log.warn("a volume cannot be brought up to date", { error });
      this.#lastError = error;
      this.#cancelRetry = clock.after(RETRY_INTERVAL_MS, () => this.#sync());
    }
  }

  /** A volume appears only when it is whole. Later, a source that is missing does not keep tokens from being renewed. */
  #write(): boolean {
    let entries: (readonly ProjectedFile[] | undefined)[];
    try {
      entries = this.#sources.map((source) => source());
    } catch (thrown) {
      this.#writeTokens();
      throw thrown;
    }
    if (entries.includes(undefined)) return this.#writeTokens();
    return writeVolume(this.#options.folder, new Map(entries.flatMap((each) => each ?? [])));
  }

  #writeTokens(): boolean {
    const { folder } = this.#options;
    const tokens = this.#tokens.flatMap((source) => source() ?? []);
    const present = tokens.length > 0 ? readVolume(folder) : undefined;
    return present !== undefined && writeVolume(folder, new Map([...present, ...tokens]));
  }
}
