// Values that pass between the stages of a write. A large one crosses threads as JSON text, and the main thread parses
// it only if admission or the audit log asks for its content.
import type { KubeObject, ObjectMeta } from "../../model/objects.ts";
import { toObjectJson, toStoredJson } from "../../store/stored-json.ts";
import { weighValue } from "../../wire/weight.ts";

/** All that the verbs themselves need to know of an object. */
export type Identity = Pick<ObjectMeta, "name" | "generateName" | "namespace" | "uid" | "resourceVersion">;

/** A value, or its JSON until the value is asked for. */
export class LazyJson<T = unknown> {
  /** See `wire/weight.ts`. */
  readonly weight: number;
  #value: T | undefined;
  readonly #json: string | undefined;

  constructor(value: T | undefined, weight: number, json?: string) {
    this.#value = value;
    this.weight = weight;
    this.#json = json;
  }

  get isParsed(): boolean {
    return this.#value !== undefined;
  }

  /** Whoever changes the value must pass it on in a new holder, since this one may keep the old JSON. */
  get value(): T {
    if (this.#value === undefined) this.#value = this.parse(this.#json as string);
    return this.#value;
  }

  get json(): string {
    return this.#json ?? this.serialize(this.value);
  }

  protected parse(json: string): T {
    return JSON.parse(json);
  }

  protected serialize(value: T): string {
    return JSON.stringify(value);
  }
}

/** Its JSON is as the store keeps it: without the resource version. */
export class LazyObject<T extends KubeObject = KubeObject> extends LazyJson<T> {
  #identity: Identity | undefined;

  static of<T extends KubeObject>(object: T, weight = weighValue(object)): LazyObject<T> {
    return new LazyObject(object, weight);
  }

  static fromJson(json: string, identity: Identity, weight: number): LazyObject {
    const object = new LazyObject<KubeObject>(undefined, weight, json);
    object.#identity = identity;
    return object;
  }

  get identity(): Identity {
    return this.isParsed ? this.value.metadata : (this.#identity as Identity);
  }

  /** The JSON with the resource version. */
  get wholeJson(): string {
    const version = this.identity.resourceVersion;
    if (version === undefined) return this.json;
    // A client may have sent any text as the version.
    return /^[1-9]\d{0,14}$/.test(version) ? toObjectJson(this.json, Number(version)) : JSON.stringify(this.value);
  }

  setVersion(revision: number): void {
    this.identity.resourceVersion = String(revision);
  }

  protected override parse(json: string): T {
    const object: T = JSON.parse(json);
    const version = this.#identity?.resourceVersion;
    if (version !== undefined) object.metadata.resourceVersion = version;
    return object;
  }

  protected override serialize(object: T): string {
    return toStoredJson(object);
  }
}
