// The Secrets and ConfigMaps that volumes use. A node may read them only by name, so each has a watch of its own.
import { dnsLabel, dnsSubdomain } from "../model/names.ts";
import type { KubeObject } from "../model/objects.ts";
import { follow } from "../outbound/watch.ts";
import { checkedName } from "./pod-folders.ts";
import { type ServerTask, warn } from "./task.ts";

export interface Watched {
  /** Nothing until the server has answered, and empty if it has no such object. */
  readonly found: readonly KubeObject[] | undefined;
}

export interface ObjectName {
  readonly resource: "secrets" | "configmaps";
  readonly namespace: string | undefined;
  readonly name: string | undefined;
}

interface Shared {
  found: Watched["found"];
  readonly listeners: Set<() => void>;
  readonly ending: AbortController;
}

export class WatchedObjects {
  readonly #task: ServerTask;
  readonly #watches = new Map<string, Shared>();

  constructor(task: ServerTask) {
    this.#task = task;
  }

  /** Volumes share a watch, which ends when the last of their signals has aborted. */
  watch({ resource, namespace, name }: ObjectName, signal: AbortSignal, onChange: () => void): Watched {
    const path = `/api/v1/namespaces/${checkedName("namespace", namespace, dnsLabel)}/${resource}`;
    const key = `${path}/${checkedName("Secret or ConfigMap", name, dnsSubdomain)}`;
    const shared = this.#watches.get(key) ?? this.#start(path, `${name}`);
    const listener = (): void => onChange();
    this.#watches.set(key, shared);
    shared.listeners.add(listener);
    signal.addEventListener("abort", () => {
      shared.listeners.delete(listener);
      if (shared.listeners.size > 0) return;
      shared.ending.abort();
      this.#watches.delete(key);
    });
    return shared;
  }

  #start(path: string, name: string): Shared {
    const { endpoint, clock, log } = this.#task;
    const shared: Shared = { found: undefined, listeners: new Set(), ending: new AbortController() };
    void follow(endpoint, {
      path,
      fieldSelector: `metadata.name=${name}`,
      clock,
      signal: shared.ending.signal,
      onState: (objects) => {
        shared.found = objects.filter(({ metadata }) => metadata.name === name);
        for (const listener of shared.listeners) listener();
      },
      onFailure: (thrown) => warn(log, "an object cannot be read, and its files stay", thrown, { path, name }),
    });
    return shared;
  }
}
