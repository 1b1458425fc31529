// The writes of an installer, sent straight to the registry's verbs.
import type { Destination } from "../../../../analysis/preflight/objects.ts";
import { equalJson, isJsonObject, type JsonObject, own } from "../../../../base/json.ts";
import { parseIp } from "../../../../model/addresses.ts";
import type { Attributes } from "../../../../model/attributes.ts";
import type { KubeObject } from "../../../../model/objects.ts";
import type { UserInfo } from "../../../../model/users.ts";
import type { ServedKind } from "../../../../registry/catalog.ts";
import type { Registry, RequestContext } from "../../../../registry/request-context.ts";
import { applyObject } from "../../../../registry/verbs/apply.ts";
import { createObject } from "../../../../registry/verbs/create.ts";
import { patchObject } from "../../../../registry/verbs/patch.ts";
import { type Body, decodeObject } from "../../../../registry/write/decode.ts";
import { LazyJson } from "../../../../registry/write/lazy.ts";
import { withDefaults } from "../../../../registry/write/steps.ts";
import { offlineContext } from "../../../../sources/inventory/as-stored.ts";
import { weighValue } from "../../../../wire/weight.ts";

const MANAGER = "installer";
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

export interface Author {
  readonly user: UserInfo;
  may(attributes: Attributes): Promise<boolean>;
  warn?(text: string): void;
}

/** The request itself counts as authorized. `may` answers the checks inside it. */
export function contextFor(
  kind: ServedKind,
  { namespace, name }: Pick<Destination, "namespace" | "name">,
  author: Author,
): RequestContext {
  const ctx = offlineContext(kind, namespace);
  const caller = { ...ctx.caller, ...author, commit: (write: () => Promise<boolean>) => write() };
  return { ...ctx, caller, name, dryRun: false, fieldManager: MANAGER };
}

export interface Sending {
  readonly registry: Registry;
  readonly ctx: RequestContext;
  readonly fieldValidation: Body["fieldValidation"];
}

/** Resolves to what was stored. */
export async function post({ registry, ctx, fieldValidation }: Sending, object: KubeObject): Promise<KubeObject> {
  const unnamed = { ...ctx, name: "" };
  const decoded = decodeObject(unnamed, { value: structuredClone(object), duplicateFields: [], fieldValidation });
  return (await createObject(registry, unnamed, withDefaults(unnamed, decoded, weighValue(object)))).value;
}

/** Forced, since the sources do not tell who owns a field. */
export async function apply({ registry, ctx, fieldValidation }: Sending, object: KubeObject): Promise<void> {
  await applyObject(registry, ctx, { ...bodyOf(object), fieldValidation, manager: MANAGER, force: true });
}

/** What client-side apply sends: the fields in which the manifest differs from the last one. */
export async function patch(
  { registry, ctx, fieldValidation }: Sending,
  object: KubeObject,
  last: object = {},
): Promise<void> {
  // Admission adds to a pod's lists, so they must be merged.
  const type = ctx.kind.type.id === "pods" ? "strategic" : "merge";
  const body = bodyOf(difference({ ...last }, { ...object }));
  await patchObject(registry, ctx, { ...body, fieldValidation, type, movesValues: false });
}

/** Client-side apply keeps the whole manifest in an annotation, for which a large one is refused. */
export function withLastApplied(object: KubeObject): KubeObject {
  return withAnnotation(object, LAST_APPLIED, JSON.stringify(withAnnotation(object, LAST_APPLIED, "")));
}

/** Leaves out what only the manifest's own cluster can judge: a uid, a version, and a Service's addresses. */
export function forAnyCluster(object: KubeObject): KubeObject {
  const { uid, resourceVersion, ...metadata } = object.metadata;
  if (object.apiVersion !== "v1" || object.kind !== "Service" || !isJsonObject(object.spec))
    return { ...object, metadata };
  const { clusterIP, clusterIPs, ...spec } = object.spec;
  const hasAddress = [clusterIP, clusterIPs].flat().some((ip) => typeof ip === "string" && parseIp(ip));
  return { ...object, metadata, spec: hasAddress ? spec : object.spec };
}

/** Annotations of the wrong type stay, for the server to refuse. */
export function withAnnotation(object: KubeObject, key: string, value: string): KubeObject {
  if (!isJsonObject(object.metadata.annotations ?? {})) return object;
  return { ...object, metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, [key]: value } } };
}

function bodyOf(value: object): { patch: LazyJson; duplicateFields: [] } {
  return { patch: new LazyJson(structuredClone(value), weighValue(value)), duplicateFields: [] };
}

function difference(before: JsonObject, after: JsonObject): JsonObject {
  const entries = Object.keys({ ...before, ...after }).flatMap((key) => {
    const [old, value = null] = [own(before, key), own(after, key)];
    if (equalJson(old ?? null, value)) return [];
    return [[key, isJsonObject(old) && isJsonObject(value) ? difference(old, value) : value]];
  });
  return Object.fromEntries(entries);
}
