// The part of a write that gives an object values which no other may have, such as a Service's cluster IP. They are
// chosen before validating admission, and are nobody's until the commit, which checks that they are still free.
import type { KubeObject } from "../../model/objects.ts";
import { keyOf, type ObjectKey } from "../../store/encoding.ts";
import { parseInSlices } from "../admission.ts";
import type { Registry, RequestContext } from "../request-context.ts";
import type { Allocation, Allocator } from "../strategy.ts";
import { LazyObject } from "./lazy.ts";

const TURN = "(allocation)";
const MAX_COMMITS_IN_A_TURN = 20;

/** `write` gets the object with its values, which is `validated` if it lacked none, and the context to commit it with. */
export async function withAllocation<T>(
  ctx: RequestContext,
  allocate: Allocator<KubeObject>,
  validated: LazyObject,
  old: LazyObject | undefined,
  write: (ctx: RequestContext, object: LazyObject) => Promise<T>,
): Promise<T> {
  await parseInSlices(ctx, [validated, old]);
  const allocation = allocate(validated.value, old?.value, {
    dryRun: ctx.dryRun,
    warn: (text) => ctx.caller.warn(text),
  });
  try {
    const object =
      allocation.object === validated.value ? validated : LazyObject.of(allocation.object, validated.weight);
    return await write(allocation.takesAny ? { ...ctx, allocation } : ctx, object);
  } finally {
    allocation.end();
  }
}

interface Target {
  readonly where: ObjectKey;
  readonly expected: number;
  /** Whom the wait counts against. */
  readonly quotaKey: string;
}

/**
 * Runs `commit` until it stores, the object has changed, or one of the values is taken. This server's allocations take
 * turns. Against those of other replicas, `commit` must check `isStillFree` and make a fenced write in one step.
 */
export function commitAllocation(
  { store, workers }: Pick<Registry, "store" | "workers">,
  { where: { resource, namespace, name }, expected, quotaKey }: Target,
  allocation: Allocation<KubeObject>,
  commit: () => Promise<boolean>,
): Promise<boolean> {
  const isExpected = (): boolean => (store.revisionOf(keyOf(resource, namespace, name)) ?? 0) === expected;
  return workers.inTurn(TURN, quotaKey, async () => {
    for (let commits = 0; commits < MAX_COMMITS_IN_A_TURN; commits++) {
      if (await commit()) return true;
      if (!isExpected() || !allocation.isStillFree()) break;
    }
    return false;
  });
}
