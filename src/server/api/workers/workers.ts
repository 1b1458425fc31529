// One server's use of the worker threads, and its bounds on the heavy writes that are under way.
import { type Clock, MINUTE } from "../../../base/clock.ts";
import { nextSlice } from "../../../base/time-slices.ts";
import type { FeatureGates } from "../../../model/feature-gates.ts";
import type { Definition, ServedKind } from "../../../registry/catalog.ts";
import type { RequestContext, Stage, Workers } from "../../../registry/request-context.ts";
import type { LazyJson } from "../../../registry/write/lazy.ts";
import { parseKey } from "../../../store/encoding.ts";
import type { Store } from "../../../store/store.ts";
import type { Decoded } from "../../../wire/decoded.ts";
import { Seats } from "../flow-control/in-flight.ts";
import {
  type Answer,
  type DecodeJob,
  type Job,
  type JsonEntry,
  type KindReference,
  outputOf,
  packInput,
} from "./messages.ts";

type LazyDecoded = Omit<Decoded, "value"> & { readonly value: LazyJson };

/** A heavy write holds several copies of its object as text, and what admission has parsed of them. */
const HEAVY_WRITES = 8;
/** As long as upstream gives a request. Each write that is ahead may take seconds. */
const MAX_WAIT = MINUTE;

const definitions = new WeakMap<Definition, KindReference["definition"]>();
let definitionCount = 0;

export class ServerWorkers implements Workers {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #gates: FeatureGates;
  readonly #room: Readonly<Record<"body" | "stored", Seats>>;
  readonly #turns = new Map<string, { readonly seat: Seats; writes: number }>();

  constructor(store: Store, clock: Clock, gates: FeatureGates) {
    this.#store = store;
    this.#clock = clock;
    this.#gates = gates;
    this.#room = {
      body: new Seats("requests with large bodies", HEAVY_WRITES, clock, MAX_WAIT),
      stored: new Seats("changes to large objects", HEAVY_WRITES, clock, MAX_WAIT),
    };
  }

  async run<Input extends object, Output extends object>(
    ctx: RequestContext,
    stage: Stage<Input, Output>,
    input: Input,
  ): Promise<Output> {
    const { caller, subresource, namespace, name, dryRun, fieldManager } = ctx;
    const objects = new Map<string, JsonEntry | undefined>();
    // Admission may have just parsed the input, and it is about to be serialized.
    await nextSlice(caller.quotaKey);
    const job = {
      stage: stage.name,
      input: packInput(input),
      request: { subresource, namespace, name, dryRun, fieldManager },
      conversions: ctx.conversions,
      user: caller.user,
      kind: referenceTo(ctx.kind),
      gates: this.#gates,
      objects,
    };
    for (;;) {
      const answer = await runJob(caller.quotaKey, () => ({ ...job, now: this.#clock.now() }));
      await nextSlice(caller.quotaKey);
      if ("needsMainThread" in answer) return stage.run({ ...ctx, mayTakeLong: true }, input, this.#clock);
      if (!("needsObject" in answer)) return outputOf(answer, (text) => caller.warn(text));
      const wanted = parseKey(answer.needsObject);
      const value = this.#store.getValue(wanted.resource, wanted.namespace, wanted.name);
      objects.set(answer.needsObject, value && { json: value.json(), revision: value.revision });
    }
  }

  withRoom<T>(what: "body" | "stored", user: string, work: () => Promise<T>): Promise<T> {
    return this.#room[what].hold(user, work);
  }

  async inTurn<T>(key: string, user: string, work: () => Promise<T>): Promise<T> {
    const turns = this.#turns.get(key) ?? {
      seat: new Seats("writes to this object", 1, this.#clock, MAX_WAIT),
      writes: 0,
    };
    this.#turns.set(key, turns);
    turns.writes++;
    try {
      return await turns.seat.hold(user, work);
    } finally {
      if (--turns.writes === 0) this.#turns.delete(key);
    }
  }
}

/** Decodes a heavy body that is no object of a kind. */
export async function decodeOnThread(job: DecodeJob, user: string): Promise<LazyDecoded> {
  const answer = await runJob(user, () => job);
  await nextSlice(user);
  return outputOf(answer, () => {});
}

/** `job` is called when a thread is free. */
async function runJob(user: string, job: () => Job): Promise<Answer> {
  const { sharedPool } = await import("./pool.ts");
  return sharedPool().run(user, job);
}

function referenceTo(kind: ServedKind): KindReference {
  const { type, custom } = kind.parent ?? kind;
  const { group, version, plural } = type;
  if (custom && !definitions.has(custom.definition))
    definitions.set(custom.definition, { id: ++definitionCount, json: JSON.stringify(custom.definition) });
  const definition = custom && definitions.get(custom.definition);
  return { group, version, plural, isScale: kind.parent !== undefined, definition };
}
