// The stages of a write that only compute: decoding, merging, validating and serializing. None of them can be cut into
// slices, so a heavy one runs on another thread. It is the same function on either.
import type { Awaitable } from "../../base/async.ts";
import { nextSlice, sliceIsOver } from "../../base/time-slices.ts";
import { HEAVY, weighJson } from "../../wire/weight.ts";
import type { Caller } from "../caller.ts";
import type { Registry, RequestContext, Stage } from "../request-context.ts";
import { TooSlowError } from "../strategy.ts";

/** Below this a stage takes about a millisecond at most. */
const LIGHT = 300;

/** A light request can have a cost that its weight does not show, such as a huge ServiceAccount to consult. */
const LIGHT_SLICE_MS = 25;

/** If this returns a promise, anything may have changed by the time that it resolves, the caller's access included. */
export function runStage<Input extends object, Output extends object>(
  registry: Pick<Registry, "workers" | "clock">,
  ctx: RequestContext,
  stage: Stage<Input, Output>,
  input: Input,
  weight: number,
): Awaitable<Output> {
  const { converter } = ctx.kind.storage;
  if (!converter) return runOnce(registry, ctx, stage, input, weight);
  return converter.run((conversions) => {
    // What a webhook returns can be far larger than what it was sent.
    const converted = [...conversions.values()].map((result) => ("json" in result ? weighJson(result.json) : 0));
    return runOnce(registry, { ...ctx, conversions }, stage, input, Math.max(weight, ...converted));
  });
}

function runOnce<Input extends object, Output extends object>(
  registry: Pick<Registry, "workers" | "clock">,
  ctx: RequestContext,
  stage: Stage<Input, Output>,
  input: Input,
  weight: number,
): Awaitable<Output> {
  if (weight >= HEAVY) return registry.workers.run(ctx, stage, input);
  const pause = weight < LIGHT ? undefined : pauseIfDue(ctx.caller, weight);
  return pause ? pause.then(() => runHere(registry, ctx, stage, input)) : runHere(registry, ctx, stage, input);
}

/** Lets others go first, if the thread has been busy for too long to begin work of this weight. */
export function pauseIfDue({ quotaKey }: Pick<Caller, "quotaKey">, weight: number): Promise<void> | undefined {
  return (weight < LIGHT ? sliceIsOver(LIGHT_SLICE_MS) : sliceIsOver()) ? nextSlice(quotaKey) : undefined;
}

/** Runs `work` right after a check of the caller's access, and at a moment when no pause is due. */
export function runPaced<T>(caller: Caller, weight: number, work: () => Awaitable<T>): Awaitable<T> {
  // Requests pass each `await` side by side, so none may stand between the look at the time and the work.
  const runOrPause = (): Awaitable<T> =>
    pauseIfDue(caller, weight)?.then(() => runPaced(caller, weight, work)) ?? work();
  return caller.reauthorizeIfStale()?.then(runOrPause) ?? runOrPause();
}

function runHere<Input extends object, Output extends object>(
  { workers, clock }: Pick<Registry, "workers" | "clock">,
  ctx: RequestContext,
  stage: Stage<Input, Output>,
  input: Input,
): Awaitable<Output> {
  const output = stage.run(ctx, input, clock);
  if (!(output instanceof Promise)) return output;
  return output.catch((thrown) => {
    if (thrown instanceof TooSlowError) return workers.run(ctx, stage, input);
    throw thrown;
  });
}
