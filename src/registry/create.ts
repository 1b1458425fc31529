import { randomUUID } from "node:crypto";
import { timestamp } from "../base/clock.ts";
import { randomSuffix } from "../base/random-suffix.ts";
import type { KubeObject } from "../model/objects.ts";
import { alreadyExists, badRequest } from "../model/status.ts";
import { coerceToSchema } from "../wire/coerce.ts";
import { checkName, placeInNamespace } from "./decode.ts";
import { recordUpdate } from "./managed-fields.ts";
import type { Registry, RequestContext } from "./request-context.ts";
import {
  type Attempt,
  admissionRequest,
  CONFLICT,
  commit,
  finalChecks,
  hasStatusSubresource,
  mutated,
} from "./write.ts";

const SERVER_METADATA = [
  "uid",
  "resourceVersion",
  "creationTimestamp",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
  "selfLink",
];
const GENERATED_NAME_TRIES = 8;
export const LONGEST_PREFIX = 58;

export async function createObject(registry: Registry, call: RequestContext, sent: KubeObject): Promise<KubeObject> {
  if (sent.metadata.resourceVersion)
    throw badRequest("metadata.resourceVersion must not be set on an object that is to be created");
  const object = await admitNew(registry, call, sent);
  const generated = !object.metadata.name;
  for (let tries = 1; ; tries++) {
    if (generated && object.metadata.generateName) {
      object.metadata.name = object.metadata.generateName.slice(0, LONGEST_PREFIX) + randomSuffix();
    }
    if ((await storeNew(registry, call, object)) !== CONFLICT) return object;
    if (!generated || tries === GENERATED_NAME_TRIES)
      throw alreadyExists(call.kind.type.id, object.metadata.name ?? "");
  }
}

/** The create that an update of a missing object turns into. */
export async function createNamed(registry: Registry, call: RequestContext, sent: KubeObject): Attempt<KubeObject> {
  await call.caller.confirmCreate();
  const object = await admitNew(registry, call, sent);
  checkName(object, call.name);
  return storeNew(registry, call, object);
}

async function admitNew(registry: Registry, call: RequestContext, sent: KubeObject): Promise<KubeObject> {
  dropServerMetadata(sent);
  recordUpdate(registry, call, sent, undefined);
  const object = await mutated(registry, admissionRequest(call, "CREATE", { object: sent }));
  placeInNamespace(object, call.namespace);
  await call.kind.strategy.authorizeWrite?.(object, undefined, call);
  dropServerMetadata(object);
  prepare(registry, call, object);
  return object;
}

function dropServerMetadata(object: KubeObject): void {
  if (!SERVER_METADATA.some((field) => field in object.metadata)) return;
  // With `delete` the metadata would become a dictionary, which is slower for all that follows.
  const kept = Object.entries(object.metadata).filter(([field]) => !SERVER_METADATA.includes(field));
  object.metadata = Object.fromEntries(kept);
}

function prepare({ clock }: Registry, call: RequestContext, object: KubeObject): void {
  const { strategy: rules } = call.kind;
  object.metadata.uid = randomUUID();
  object.metadata.creationTimestamp = timestamp(clock.now());
  if (rules.tracksGeneration) object.metadata.generation = 1;
  if (hasStatusSubresource(call) && !rules.keepsStatusOnCreate) object.status = emptyStatus(call);
}

function emptyStatus({ kind }: RequestContext): unknown {
  return (coerceToSchema({}, kind.schema).value as KubeObject).status;
}

async function storeNew(registry: Registry, call: RequestContext, object: KubeObject): Attempt<KubeObject> {
  call.kind.strategy.prepare?.(object, undefined, call);
  await finalChecks(registry, call, object);
  return (await commit(registry, call, undefined, object)) ? object : CONFLICT;
}
