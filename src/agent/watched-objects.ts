// The Secrets and ConfigMaps that volumes use. A node may read them only by name, so each has a watch of its own.
// Upstream: k8s.io/kubernetes/pkg/kubelet/util/manager/watch_based_manager.go.
import { dnsLabel, dnsSubdomain } from "../model/names.ts";
import type { KubeObject } from "../model/objects.ts";
import { listAndWatch } from "../outbound/watch.ts";
import { checkedName } from "./pod-folders.ts";
import { type ServerTask, warn } from "./task.ts";

export interface Watched {
  /** Undefined until the server has answered, and empty if it has no such object. */
  readonly found: readonly KubeObject[] | undefined;
}

export interface ObjectName {
  readonly resource: "secrets" | "configmaps";
  readonly namespace: string | undefined;
  readonly name: string | undefined;
}

interface SharedWatch {
  found: Watched["found"];
  readonly listeners: Set<() => void>;
  readonly controller: AbortController;
}

export class WatchedObjects {
  readonly #task: ServerTask;
  readonly #watches = new Map<string, SharedWatch>();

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
      shared.controller.abort();
      this.#watches.delete(key);
    });
    return shared;
  }

  #start(path: string, name: string): SharedWatch {
    const { endpoint, clock, log } = this.#task;
    const shared: SharedWatch = { found: undefined, listeners: new Set(), controller: new AbortController() };
    void listAndWatch(endpoint, {
      path,
      fieldSelector: `metadata.name=${name}`,
      clock,
      signal: shared.controller.signal,
      onState: (objects) => {
        shared.found = objects.filter(({ metadata }) => metadata.name === name);
        for (const listener of shared.listeners) listener();
      },
      onFailure: (thrown) => warn(log, "an object cannot be read, and its files stay", thrown, { path, name }),
    });
    return shared;
  }
}
