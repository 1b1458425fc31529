// The servers and files of one run, which all end with it.
import { Workspace } from "../parity/lib/workspace.mjs";
import { type Flags, Replica } from "./replica.ts";

export class Site {
  readonly space = new Workspace();
  readonly replicas: Replica[] = [];
  readonly #undo: (() => unknown)[] = [() => this.space.remove()];

  onClose(undo: () => unknown): void {
    this.#undo.unshift(undo);
  }

  /** It generates its signing key, so tokens too depend on what reached the disk. */
  addEmbedded(dataDir = this.space.path("data")): Promise<Replica> {
    return this.#add({
      "data-dir": dataDir,
      "service-account-key-file": null,
      "service-account-signing-key-file": null,
    });
  }

  /** One replica for each list of etcd's URLs. They start together, with their keys as files. */
  async addReplicas(...endpoints: readonly string[][]): Promise<Replica[]> {
    const add = (urls: string[], index: number) =>
      this.#add({ "data-dir": this.space.path(`data-${index}`), "etcd-servers": urls.join() });
    const starts = endpoints.map(add);
    // If one fails, the other must have started before it can be ended.
    await Promise.allSettled(starts);
    return Promise.all(starts);
  }

  async close(): Promise<void> {
    for (const undo of this.#undo.splice(0)) await undo();
  }

  async #add(flags: Flags): Promise<Replica> {
    const replica = new Replica(this.space, flags);
    this.replicas.push(replica);
    this.onClose(() => replica.kill());
    await replica.start();
    return replica;
  }
}
