// Conversions that only a webhook can make, for code that cannot wait: the stages of a write, and reads in steps. Such
// code has no effects, so it is stopped at a conversion that is not at hand, and is run again once that is.
import { createHash } from "node:crypto";
import type { Awaitable } from "../base/async.ts";
import type { KubeObject } from "../model/objects.ts";
import { internalError, StatusError } from "../model/status.ts";

/** Plain data, like its result, so that both can cross threads. */
export interface ConversionRequest {
  /** The same for requests that have the same result. */
  readonly key: string;
  readonly json: string;
  readonly apiVersion: string;
  /** The result is to be stored, where an object of any version stays readable. */
  readonly isForStorage: boolean;
}

export type ConversionResult = { readonly json: string } | { readonly failure: string };

/** Never rejects. */
export type CallConversionWebhook = (request: ConversionRequest) => Promise<ConversionResult>;

/** Stops work that `Converter.run` will run again. Nothing in between may catch it. */
export class ConversionNeeded extends Error {
  readonly request: ConversionRequest;

  constructor(request: ConversionRequest) {
    super(`a conversion to ${request.apiVersion} is not at hand`);
    this.request = request;
  }
}

export class ConversionFailed extends StatusError {
  constructor(message: string) {
    super(500, undefined, message);
  }
}

interface Held {
  readonly answered: Promise<ConversionResult>;
  result?: ConversionResult;
  holders: number;
}

/** An apply needs a few for each version that has a field manager. */
const MAX_CONVERSIONS = 500;
const MAX_HELD_CHARACTERS = 64 * 2 ** 20;

/** The conversions of one CRD. A result is shared by all who need it at the same moment, and is then forgotten. */
export class Converter {
  readonly #call: CallConversionWebhook;
  readonly #held = new Map<string, Held>();

  constructor(call: CallConversionWebhook) {
    this.#call = call;
  }

  /** Only for work that `run` runs. Of the metadata, a webhook can change only the labels and the annotations. */
  convert(object: KubeObject, apiVersion: string, isForStorage = false): KubeObject {
    // These two differ between one run of a stage and the next, and no webhook has a use for them.
    const { managedFields, resourceVersion, ...stable } = object.metadata;
    const key = createHash("sha256")
      .update(JSON.stringify([apiVersion, isForStorage, { ...object, metadata: stable }]))
      .digest("base64");
    const result = this.#held.get(key)?.result;
    if (!result) throw new ConversionNeeded({ key, json: JSON.stringify(object), apiVersion, isForStorage });
    if ("failure" in result) throw new ConversionFailed(result.failure);
    const converted: KubeObject = JSON.parse(result.json);
    const { labels, annotations } = converted.metadata;
    return { ...converted, metadata: { ...object.metadata, labels, annotations } };
  }

  /**
   * Runs `work` until it has every conversion that it asks for. It is given those, to pass to another thread. Anything
   * may have changed by the time this resolves, the caller's access included.
   */
  async run<T>(work: (results: ReadonlyMap<string, ConversionResult>) => Awaitable<T>): Promise<T> {
    const results = new Map<string, ConversionResult>();
    let characters = 0;
    try {
      while (results.size < MAX_CONVERSIONS && characters < MAX_HELD_CHARACTERS) {
        try {
          return await work(results);
        } catch (thrown) {
          if (!(thrown instanceof ConversionNeeded)) throw thrown;
          const { request } = thrown;
          if (results.has(request.key)) throw new Error("work asks for a conversion that it has been given");
          const held = this.#hold(request.key, () => this.#call(request));
          held.result = await held.answered;
          results.set(request.key, held.result);
          characters += "json" in held.result ? held.result.json.length : 0;
        }
      }
      throw internalError("the request needs too many conversions between the versions of its kind");
    } finally {
      for (const key of results.keys()) this.#release(key);
    }
  }

  /** Runs `work` once, with results that another thread's `run` has obtained. */
  async runWith<T>(results: ReadonlyMap<string, ConversionResult>, work: () => Awaitable<T>): Promise<T> {
    for (const [key, result] of results) this.#hold(key, async () => result).result = result;
    try {
      return await work();
    } finally {
      for (const key of results.keys()) this.#release(key);
    }
  }

  #hold(key: string, ask: () => Promise<ConversionResult>): Held {
    const held = this.#held.get(key) ?? { answered: ask(), holders: 0 };
    held.holders++;
    this.#held.set(key, held);
    return held;
  }

  #release(key: string): void {
    if (--(this.#held.get(key) as Held).holders === 0) this.#held.delete(key);
  }
}

/** Runs work that may convert. Without a converter it is a plain call. */
export function converting<T>(converter: Converter | undefined, work: () => Awaitable<T>): Awaitable<T> {
  return converter ? converter.run(work) : work();
}
