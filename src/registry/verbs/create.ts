// The create verb.
// Upstream: k8s.io/apiserver/pkg/registry/rest/create.go.
import { randomUUID } from "node:crypto";
import { NameTakenError } from "../../admission/plugin.ts";
import { type Clock, timestamp } from "../../base/clock.ts";
import { randomSuffix } from "../../base/random-suffix.ts";
import type { KubeObject } from "../../model/objects.ts";
import { alreadyExists, badRequest } from "../../model/status.ts";
import { coerceToSchema } from "../../wire/coerce.ts";
import { admitWrite } from "../admission.ts";
import type { Registry, RequestContext, Stage } from "../request-context.ts";
import { withAllocation } from "../write/allocation.ts";
import { checkName } from "../write/decode.ts";
import { LazyObject } from "../write/lazy.ts";
import { recordUpdate } from "../write/managed-fields.ts";
import { runStage } from "../write/stage.ts";
import {
  type Attempt,
  CONFLICT,
  commitWrite,
  hasStatusSubresource,
  refuseIfOutOfBounds,
  retryOnConflict,
  type Serialized,
  serializeAndValidate,
  validateWrite,
} from "../write/steps.ts";

const SERVER_METADATA = [
  "uid",
  "resourceVersion",
  "creationTimestamp",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
  "selfLink",
] as const;
const GENERATED_NAME_TRIES = 8;
export const MAX_GENERATE_NAME_LENGTH = 58;

export async function createObject(registry: Registry, ctx: RequestContext, sent: LazyObject): Promise<LazyObject> {
  // Tools try an object that they have read as a dry run. For a real create, a version shows that an update was meant.
  if (!ctx.dryRun && Number(sent.identity.resourceVersion) > 0)
    throw badRequest("metadata.resourceVersion should not be set on objects to be created");
  const started = await runStage(registry, ctx, START_CREATE, { sent }, sent.weight);
  const admitted = await admitWrite(registry, ctx, "mutate", started.sent, undefined);
  const { name: given, generateName } = admitted.identity;
  for (let tries = 1; ; tries++) {
    const name = given || (generateName && generateName.slice(0, MAX_GENERATE_NAME_LENGTH) + randomSuffix());
    const object = await storeNew(registry, ctx, admitted, name);
    if (object !== CONFLICT) return object;
    if (given || tries === GENERATED_NAME_TRIES) throw alreadyExists(ctx.kind.type.id, name ?? "");
  }
}

/** The create that an update of a missing object turns into. `sent` has passed `startCreate`. */
export async function createNamed(registry: Registry, ctx: RequestContext, sent: LazyObject): Attempt<LazyObject> {
  await ctx.caller.authorizeCreate();
  const admitted = await admitWrite(registry, ctx, "mutate", sent, undefined);
  checkName({ metadata: admitted.identity }, ctx.name);
  return storeNew(registry, ctx, admitted, ctx.name);
}

/** What is done to a new object before admission sees it. */
export function startCreate(clock: Clock, ctx: RequestContext, sent: KubeObject): void {
  dropServerMetadata(sent);
  recordUpdate(clock, ctx, sent, undefined);
}

export const START_CREATE: Stage<{ sent: LazyObject }, { sent: LazyObject }> = {
  name: "start a create",
  run(ctx, { sent: { value, weight } }, clock) {
    // Admission would parse the object on the thread that decides, only for it to be refused afterwards.
    if (ctx.mayTakeLong) refuseIfOutOfBounds(ctx, value);
    startCreate(clock, ctx, value);
    return { sent: LazyObject.of(value, weight) };
  },
};

export const FINISH_CREATE: Stage<{ admitted: LazyObject; name: string | undefined }, { object: LazyObject }> = {
  name: "finish a create",
  async run(ctx, { admitted: { value: object, weight }, name }, clock) {
    dropServerMetadata(object);
    prepareForCreate(clock, ctx, object);
    if (name) object.metadata.name = name;
    ctx.kind.strategy.prepare?.(object, undefined, ctx);
    await validateWrite(ctx, object);
    return { object: LazyObject.of(object, weight) };
  },
};

function dropServerMetadata(object: KubeObject): void {
  for (const field of SERVER_METADATA) delete object.metadata[field];
}

function prepareForCreate(clock: Clock, ctx: RequestContext, object: KubeObject): void {
  const { strategy } = ctx.kind;
  object.metadata.uid = randomUUID();
  object.metadata.creationTimestamp = timestamp(clock.now());
  if (strategy.tracksGeneration) object.metadata.generation = 1;
  if (hasStatusSubresource(ctx) && !strategy.keepsStatusOnCreate) object.status = emptyStatus(ctx);
}

function emptyStatus({ kind }: RequestContext): unknown {
  return (coerceToSchema({}, kind.schema).value as KubeObject).status;
}

async function storeNew(
  registry: Registry,
  ctx: RequestContext,
  admitted: LazyObject,
  name: string | undefined,
): Attempt<LazyObject> {
  const { object } = await runStage(registry, ctx, FINISH_CREATE, { admitted, name }, admitted.weight);
  const { allocate } = ctx.kind.strategy;
  if (!allocate) return admitAndCommit(registry, ctx, object);
  // A commit that fails although the name is free has lost a value to another write.
  const stored = await retryOnConflict(ctx, async () => {
    const result = await withAllocation(ctx, allocate, object, undefined, (...write) =>
      admitAndCommit(registry, ...write),
    );
    return result === CONFLICT && registry.store.has(ctx.kind.storage.resource, ctx.namespace, name ?? "")
      ? undefined
      : result;
  });
  return stored ?? CONFLICT;
}

async function admitAndCommit(registry: Registry, ctx: RequestContext, object: LazyObject): Attempt<LazyObject> {
  let next: Serialized;
  try {
    next = await serializeAndValidate(registry, ctx, object, undefined);
  } catch (thrown) {
    if (thrown instanceof NameTakenError) return CONFLICT;
    throw thrown;
  }
  return (await commitWrite(registry, ctx, undefined, next)) ? object : CONFLICT;
}
