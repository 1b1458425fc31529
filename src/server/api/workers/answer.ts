// Does a job on a worker thread. The kinds are built there as on the main thread, over stand-ins for the store and the
// indexes, which send the job back for what they lack.
import { LRUCache } from "lru-cache";
import type { RevocationIndex } from "../../../authn/revocation-index.ts";
import type { Awaitable } from "../../../base/async.ts";
import { type Clock, systemClock } from "../../../base/clock.ts";
import { messageOf } from "../../../base/usage-error.ts";
import { withEventWriteTimes } from "../../../controllers/event-expiry.ts";
import { buildCustomKinds } from "../../../crd/custom-kinds.ts";
import { scaleKind } from "../../../kinds/autoscaling/scale.ts";
import { builtInStrategies } from "../../../kinds/index.ts";
import { BUILT_IN_TYPES } from "../../../model/kinds.ts";
import type { KubeObject, ResourceId } from "../../../model/objects.ts";
import { StatusError } from "../../../model/status.ts";
import type { Caller } from "../../../registry/caller.ts";
import { builtInKind, type CustomKinds, type Definition, type ServedKind } from "../../../registry/catalog.ts";
import { ConversionFailed, ConversionNeeded, Converter } from "../../../registry/converter.ts";
import { LazyJson } from "../../../registry/write/lazy.ts";
import { keyOf } from "../../../store/encoding.ts";
import type { Store } from "../../../store/store.ts";
import { parseStored } from "../../../store/stored-json.ts";
import { decodeBody } from "../../../wire/body.ts";
import { type Answer, type DecodeJob, type Job, packOutput, type StageJob, toRefusal, unpack } from "./messages.ts";
import { STAGES } from "./stages.ts";

/** More than a response's headers have room for. */
const MAX_WARNINGS = 1000;
const MAX_WARNING_LENGTH = 4097;

/** A schema's compiled patterns and rules live as long as its kinds do. */
const customKinds = new LRUCache<number, CustomKinds>({ max: 100, maxSize: 8 * 2 ** 20 });

/** Never rejects. */
export async function answerJob(job: Job): Promise<Answer> {
  const run = new JobRun();
  try {
    const output = "bytes" in job ? decode(job) : await run.stage(job);
    return run.sentBack ?? { output: packOutput(output), warnings: [...run.warnings] };
  } catch (thrown) {
    if (run.sentBack) return run.sentBack;
    if (thrown instanceof ConversionNeeded) return { needsConversion: thrown.request };
    if (thrown instanceof ConversionFailed) return { conversionFailure: thrown.message };
    if (thrown instanceof StatusError) return { refusal: toRefusal(thrown), warnings: [...run.warnings] };
    return { failure: (thrown instanceof Error && thrown.stack) || messageOf(thrown) };
  }
}

function decode({ bytes, contentType }: DecodeJob): object {
  const { value, ...rest } = decodeBody(bytes, contentType);
  return { ...rest, value: new LazyJson(value ?? null, 0) };
}

class JobRun {
  readonly warnings = new Set<string>();
  /** It stands even if the stage catches what was thrown with it. */
  sentBack: Answer | undefined;

  #hasBegun = false;

  async stage(job: StageJob): Promise<object> {
    const stage = STAGES.get(job.stage);
    if (!stage) throw new Error(`the stage ${job.stage} is not listed`);
    const clock = { ...systemClock, now: () => job.now };
    const store = this.#standIn<Store>({ get: (...key) => this.#get(job, ...key) });
    const caller = this.#standIn<Caller>({ user: job.user, warn: (text) => this.#warn(text) });
    const kind = job.kind.definition ? customKind(job, job.kind.definition) : this.#builtInKind(job, store, clock);
    if (!kind) throw new Error(`the kind of ${job.kind.plural} is not known`);
    const ctx = { ...job.request, mayTakeLong: true, caller, kind: job.kind.isScale ? scaleKind(store, kind) : kind };
    this.#hasBegun = true;
    const run = (): Awaitable<object> => stage.run(ctx, unpack(job.input), clock);
    const { converter } = kind.storage;
    return converter && job.conversions ? converter.runWith(job.conversions, run) : run();
  }

  #builtInKind({ kind, gates }: StageJob, store: Store, clock: Clock): ServedKind | undefined {
    const type = BUILT_IN_TYPES.find(
      ({ group, version, plural }) => plural === kind.plural && group === kind.group && version === kind.version,
    );
    const strategies = builtInStrategies({
      store,
      gates,
      clock,
      rbac: this.#standIn({}),
      revocations: this.#standIn<RevocationIndex>({ users: this.#standIn({}) }),
      typeOf: () => this.#sendBack({ needsMainThread: true }),
    });
    return type && builtInKind(type, withEventWriteTimes(strategies, clock)(type));
  }

  #get<T extends KubeObject>(job: StageJob, resource: ResourceId<T>, namespace: string, name: string): T | undefined {
    const key = keyOf(resource, namespace, name);
    if (!job.objects.has(key)) this.#sendBack({ needsObject: key });
    const stored = job.objects.get(key);
    return stored && (parseStored(stored.json, stored.revision) as T);
  }

  #warn(text: string): void {
    if (this.warnings.size < MAX_WARNINGS) this.warnings.add(text.slice(0, MAX_WARNING_LENGTH));
  }

  /** Any member but the given ones sends the job back to the main thread, so no stage can decide on too little. */
  #standIn<T extends object>(members: Partial<T>): T {
    return new Proxy(members as T, {
      get: (target, key) => (key in target ? target[key as keyof T] : this.#sendBack({ needsMainThread: true })),
    });
  }

  #sendBack(answer: Answer): never {
    // Otherwise every job would quietly go back, whatever its kind.
    if (!this.#hasBegun) throw new Error("building the strategies must not ask the store or an index");
    this.sentBack ??= answer;
    throw new Error("the job goes back to the main thread");
  }
}

function customKind(
  { kind, conversions }: StageJob,
  { id, json }: { id: number; json: string },
): ServedKind | undefined {
  let kinds = customKinds.get(id);
  if (!kinds) {
    const { crd, names }: Definition = JSON.parse(json);
    const converter = conversions && new Converter(async () => ({ failure: "only the main thread calls webhooks" }));
    kinds = buildCustomKinds(crd, names, () => undefined, converter);
    customKinds.set(id, kinds, { size: json.length });
  }
  return kinds.declared.find(({ type }) => type.version === kind.version);
}
