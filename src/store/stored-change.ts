// One change in the store's feed, as indexes and watches get it.
import type { KubeObject, ResourceId } from "../model/objects.ts";
import type { Change, SmallMetadata } from "./cluster.ts";
import { parseKey } from "./encoding.ts";
import type { Step } from "./history.ts";
import type { ValueReader } from "./stored-value.ts";

/** Its objects are decoded on first use. */
export class StoredChange implements Change {
  readonly resource: ResourceId;
  readonly namespace: string;
  readonly name: string;
  readonly key: string;
  readonly revision: number;
  readonly author: string | undefined;
  /** The revision that this one replaced, or 0 for a creation. */
  readonly previous: number;
  readonly deleted: boolean;
  readonly #values: ValueReader;
  #before: KubeObject | undefined;
  #after: KubeObject | undefined;
  #beforeMetadata: SmallMetadata | undefined;
  #afterMetadata: SmallMetadata | undefined;

  constructor(step: Omit<Step, "time" | "bytes">, values: ValueReader, author?: string) {
    const { resource, namespace, name } = parseKey(step.key);
    this.resource = resource;
    this.namespace = namespace;
    this.name = name;
    this.key = step.key;
    this.revision = step.revision;
    this.previous = step.previous;
    this.deleted = step.deleted;
    this.#values = values;
    this.author = author;
  }

  get before(): KubeObject | undefined {
    if (this.previous) this.#before ??= this.#values.object(this.key, this.previous);
    return this.#before;
  }

  get after(): KubeObject | undefined {
    if (!this.deleted) this.#after ??= this.#values.object(this.key, this.revision);
    return this.#after;
  }

  get beforeMetadata(): SmallMetadata | undefined {
    if (this.previous)
      this.#beforeMetadata ??= this.#before?.metadata ?? this.#values.metadata(this.key, this.previous);
    return this.#beforeMetadata;
  }

  get afterMetadata(): SmallMetadata | undefined {
    if (!this.deleted) this.#afterMetadata ??= this.#after?.metadata ?? this.#values.metadata(this.key, this.revision);
    return this.#afterMetadata;
  }
}
