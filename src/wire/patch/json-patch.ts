// JSON patch, RFC 6902, with upstream's leniencies: an index may count from the end, and a missing key reads as null.

import type { JsonObject } from "../../base/json.ts";
import { cloneJson, equalJson, isJsonObject, own, setOwn } from "../../base/json.ts";
import { badRequest, StatusError, tooLarge } from "../../model/status.ts";
import { MAX_OBJECT_BYTES, measureJsonBytes, StepBudget } from "./bounds.ts";

const MAX_OPERATIONS = 10_000;
const MAX_SHIFTED_ITEMS = 200_000_000;

/** Its message never holds anything of the patched document. */
class OperationError extends Error {}

interface Location {
  readonly parent: JsonObject | unknown[];
  readonly key: string;
}

export function parseJsonPatch(value: unknown): JsonObject[] {
  if (!Array.isArray(value) || !value.every(isJsonObject))
    throw badRequest("a JSON patch must be a list of operations, each an object");
  if (value.length > MAX_OPERATIONS)
    throw tooLarge(`a JSON patch may have ${MAX_OPERATIONS} operations, and this one has ${value.length}`);
  return value;
}

/** Changes `target`. The result shares nothing with `operations`. Throws a 422 that names the one that failed. */
export function applyJsonPatch(target: unknown, operations: readonly JsonObject[]): unknown {
  const editor = new Editor(target);
  for (const [index, operation] of operations.entries()) {
    try {
      editor.perform(operation);
    } catch (thrown) {
      if (!(thrown instanceof OperationError)) throw thrown;
      const path = typeof operation.path === "string" ? ` at ${JSON.stringify(operation.path.slice(0, 300))}` : "";
      throw new StatusError(422, "Invalid", `operation ${index} of the JSON patch fails${path}: ${thrown.message}`, {});
    }
  }
  return editor.document;
}

class Editor {
  /** Gives the whole document a parent, like any other value. */
  readonly #holder: JsonObject;
  readonly #effort = new StepBudget(MAX_SHIFTED_ITEMS);
  #copiedBytes = 0;

  constructor(document: unknown) {
    this.#holder = { document };
  }

  get document(): unknown {
    return this.#holder.document;
  }

  perform({ op, path, from, value = null }: JsonObject): void {
    if (op === "add") this.#add(path, cloneJson(value));
    else if (op === "remove") this.#remove(path);
    else if (op === "replace") replace(this.#place(path), cloneJson(value));
    else if (op === "move") this.#add(path, this.#remove(from));
    else if (op === "copy") this.#add(path, this.#copy(from));
    else if (op !== "test") throw new OperationError("op must be one of add, remove, replace, move, copy and test");
    else if (!equalJson(value, read(this.#place(path)))) throw new OperationError("the test does not hold");
  }

  #add(pointer: unknown, value: unknown): void {
    const { parent, key } = this.#place(pointer);
    if (Array.isArray(parent)) {
      const index = key === "-" ? parent.length : indexIn(parent.length + 1, key);
      this.#effort.spend(parent.length - index);
      parent.splice(index, 0, value);
    } else setOwn(parent, key, value);
  }

  #remove(pointer: unknown): unknown {
    const { parent, key } = this.#place(pointer);
    if (Array.isArray(parent)) {
      const index = indexIn(parent.length, key);
      this.#effort.spend(parent.length - index);
      return parent.splice(index, 1)[0];
    }
    const value = own(parent, key);
    if (value === undefined) throw new OperationError("there is no such key to take away");
    delete parent[key];
    return value;
  }

  #copy(pointer: unknown): unknown {
    const value = read(this.#place(pointer));
    this.#copiedBytes += measureJsonBytes(value);
    if (this.#copiedBytes > MAX_OBJECT_BYTES) throw new OperationError(`the copies exceed ${MAX_OBJECT_BYTES} bytes`);
    return cloneJson(value);
  }

  #place(pointer: unknown): Location {
    if (typeof pointer !== "string" || (pointer !== "" && !pointer.startsWith("/")))
      throw new OperationError("path, and from where it is needed, must be JSON pointers such as /metadata/labels");
    let place: Location = { parent: this.#holder, key: "document" };
    for (const token of pointer.split("/").slice(1)) {
      const parent = read(place);
      if (!isJsonObject(parent) && !Array.isArray(parent))
        throw new OperationError("a parent on the path does not exist");
      place = { parent, key: token.replaceAll("~1", "/").replaceAll("~0", "~") };
    }
    return place;
  }
}

function read({ parent, key }: Location): unknown {
  return (Array.isArray(parent) ? parent[indexIn(parent.length, key)] : own(parent, key)) ?? null;
}

function replace({ parent, key }: Location, value: unknown): void {
  if (Array.isArray(parent)) parent[indexIn(parent.length, key)] = value;
  else setOwn(parent, key, value);
}

function indexIn(length: number, token: string): number {
  const index = /^[+-]?\d+$/.test(token) ? Number(token) : Number.NaN;
  if (!(index >= -length && index < length)) throw new OperationError("the list has no such index");
  return index < 0 ? index + length : index;
}
