// One change in the store's feed, as indexes and watches get it.
import type { KubeObject, ResourceId } from "../model/objects.ts";
import type { Change } from "./cluster.ts";
import { parseKey } from "./encoding.ts";
import type { Step } from "./history.ts";

/** Its objects are decoded on first use. That throws a 410 once the change has left the history. */
export class StoredChange implements Change {
  readonly resource: ResourceId;
  readonly namespace: string;
  readonly name: string;
  readonly key: string;
  readonly revision: number;
  readonly #previous: number;
  readonly #deleted: boolean;
  readonly #load: (key: string, revision: number) => KubeObject;
  #before: KubeObject | undefined;
  #after: KubeObject | undefined;

  constructor(step: Omit<Step, "time" | "bytes">, load: (key: string, revision: number) => KubeObject) {
    const { resource, namespace, name } = parseKey(step.key);
    this.resource = resource;
    this.namespace = namespace;
    this.name = name;
    this.key = step.key;
    this.revision = step.revision;
    this.#previous = step.previous;
    this.#deleted = step.deleted;
    this.#load = load;
  }

  get before(): KubeObject | undefined {
    if (this.#previous) this.#before ??= this.#load(this.key, this.#previous);
    return this.#before;
  }

  get after(): KubeObject | undefined {
    if (!this.#deleted) this.#after ??= this.#load(this.key, this.revision);
    return this.#after;
  }
}
