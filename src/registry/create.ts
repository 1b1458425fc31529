// The create verb.
// Upstream: k8s.io/apiserver/pkg/registry/rest/create.go.
import { randomUUID } from "node:crypto";
import { timestamp } from "../base/clock.ts";
import { randomSuffix } from "../base/random-suffix.ts";
import type { KubeObject } from "../model/objects.ts";
import { alreadyExists, badRequest } from "../model/status.ts";
import { coerceToSchema } from "../wire/coerce.ts";
import { buildAdmissionRequest, runMutatingAdmission } from "./admission.ts";
import { checkName, placeInNamespace } from "./decode.ts";
import { recordUpdate } from "./managed-fields.ts";
import type { Registry, RequestContext } from "./request-context.ts";
import { type Attempt, CONFLICT, commit, hasStatusSubresource, validateWrite } from "./write.ts";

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

export async function createObject(registry: Registry, ctx: RequestContext, sent: KubeObject): Promise<KubeObject> {
  if (sent.metadata.resourceVersion)
    throw badRequest("metadata.resourceVersion must not be set on an object that is to be created");
  const object = await admitNew(registry, ctx, sent);
  const generated = !object.metadata.name;
  for (let tries = 1; ; tries++) {
    if (generated && object.metadata.generateName) {
      object.metadata.name = object.metadata.generateName.slice(0, MAX_GENERATE_NAME_LENGTH) + randomSuffix();
    }
    if ((await storeNew(registry, ctx, object)) !== CONFLICT) return object;
    if (!generated || tries === GENERATED_NAME_TRIES) throw alreadyExists(ctx.kind.type.id, object.metadata.name ?? "");
  }
}

/** The create that an update of a missing object turns into. */
export async function createNamed(registry: Registry, ctx: RequestContext, sent: KubeObject): Attempt<KubeObject> {
  await ctx.caller.authorizeCreate();
  const object = await admitNew(registry, ctx, sent);
  checkName(object, ctx.name);
  return storeNew(registry, ctx, object);
}

async function admitNew(registry: Registry, ctx: RequestContext, sent: KubeObject): Promise<KubeObject> {
  dropServerMetadata(sent);
  recordUpdate(registry, ctx, sent, undefined);
  const object = await runMutatingAdmission(registry, ctx, buildAdmissionRequest(ctx, "CREATE", { object: sent }));
  placeInNamespace(object, ctx.namespace);
  await ctx.kind.strategy.authorizeWrite?.(object, undefined, ctx);
  dropServerMetadata(object);
  prepareForCreate(registry, ctx, object);
  return object;
}

function dropServerMetadata(object: KubeObject): void {
  for (const field of SERVER_METADATA) delete object.metadata[field];
}

function prepareForCreate({ clock }: Registry, ctx: RequestContext, object: KubeObject): void {
  const { strategy } = ctx.kind;
  object.metadata.uid = randomUUID();
  object.metadata.creationTimestamp = timestamp(clock.now());
  if (strategy.tracksGeneration) object.metadata.generation = 1;
  if (hasStatusSubresource(ctx) && !strategy.keepsStatusOnCreate) object.status = emptyStatus(ctx);
}

function emptyStatus({ kind }: RequestContext): unknown {
  return (coerceToSchema({}, kind.schema).value as KubeObject).status;
}

async function storeNew(registry: Registry, ctx: RequestContext, object: KubeObject): Attempt<KubeObject> {
  ctx.kind.strategy.prepare?.(object, undefined, ctx);
  await validateWrite(registry, ctx, object);
  return (await commit(registry, ctx, undefined, object)) ? object : CONFLICT;
}
