// `serve -f`: manifests that are applied before the first request.

import { isJsonObject } from "../../base/json.ts";
import { UsageError } from "../../base/usage-error.ts";
import { ensureNamespace } from "../../controllers/namespace/defaults.ts";
import type { ResourceType } from "../../model/kinds.ts";
import { apiVersionOf, type KubeObject, parseApiVersion } from "../../model/objects.ts";
import { badRequest, StatusError } from "../../model/status.ts";
import { NAMESPACES, SECRETS } from "../../model/types/core.ts";
import { CLUSTER_ROLES } from "../../model/types/rbac.ts";
import { inApplyOrder } from "../../sources/manifests/apply-order.ts";
import type { Manifest } from "../../sources/manifests/objects.ts";
import type { Engine } from "./engine.ts";

const FIELD_MANAGER = "kubevouch";

export async function applyManifests(engine: Engine, manifests: readonly Manifest[]): Promise<void> {
  for (const { object, file, line } of inApplyOrder(keepLastDuplicate(manifests))) {
    try {
      await applyManifest(engine, object);
    } catch (thrown) {
      throw thrown instanceof StatusError ? new UsageError(`${file}:${line}: ${thrown.message}`) : thrown;
    }
  }
}

/** An object that is given twice would otherwise change back and forth at each start. */
function keepLastDuplicate(manifests: readonly Manifest[]): Manifest[] {
  const identity = ({ apiVersion = "", kind, metadata: { namespace, name } }: KubeObject): string =>
    JSON.stringify([parseApiVersion(apiVersion).group, kind, namespace || "default", name]);
  return [...new Map(manifests.map((manifest) => [identity(manifest.object), manifest])).values()];
}

async function applyManifest(engine: Engine, object: KubeObject): Promise<void> {
  const { registry, self } = engine;
  const { name, generateName } = object.metadata;
  if (!name || typeof name !== "string") {
    const why = generateName ? ": with only a generateName, each start would make another object" : ", as a string";
    throw badRequest(`give this ${object.kind} a metadata.name${why}`);
  }
  await awaitControllers(engine);
  const type = resolveType(registry.catalog.types, object);
  const namespace = type.namespaced ? String(object.metadata.namespace || "default") : undefined;
  if (namespace) {
    if (!registry.store.has(NAMESPACES, "", namespace)) await ensureNamespace(registry.store, self, namespace);
    await awaitControllers(engine);
    await engine.ensureAccount(namespace);
  }
  const config = toApplyConfiguration(type, object, namespace);
  const stored = isBare(config) && registry.store.get(type.id, namespace ?? "", name);
  // A manifest with only a name leaves no managedFields entry, and a second apply would add one for
  // `before-first-apply`.
  if (!stored || stored.metadata.managedFields) await self.apply(type.id, config, FIELD_MANAGER);
  if (type.id === NAMESPACES) await engine.ensureAccount(name);
}

/**
 * Waits for idle controllers, except with replicas: there they may never be idle, and only the default ServiceAccount
 * matters.
 */
async function awaitControllers({ controllers }: Engine): Promise<void> {
  if (!controllers.isReplicated) await controllers.idle();
}

function isBare({ apiVersion, kind, metadata: { name, namespace, ...metadata }, ...content }: KubeObject): boolean {
  return Object.keys({ ...metadata, ...content }).length === 0;
}

function resolveType(types: readonly ResourceType[], { apiVersion, kind }: KubeObject): ResourceType {
  const type = types.find((each) => each.kind === kind && apiVersionOf(each) === apiVersion);
  if (!type) throw badRequest(`the kind ${kind} of ${apiVersion} is not served`);
  if (!type.verbs.includes("patch")) throw badRequest(`a ${kind} is not stored, so it cannot be applied`);
  return type;
}

/** Drops the metadata that belongs to the cluster from which an object was exported. */
function toApplyConfiguration(type: ResourceType, object: KubeObject, namespace: string | undefined): KubeObject {
  const { uid, resourceVersion, managedFields, deletionTimestamp, deletionGracePeriodSeconds, ...metadata } =
    object.metadata;
  const config = { ...object, metadata: { ...metadata, namespace } };
  if (type.id === SECRETS) return withEncodedData(config);
  return type.id === CLUSTER_ROLES ? withoutAggregatedRules(config) : config;
}

/** An apply owns `stringData` and not the `data` made from it, so a key that left the file would stay stored. */
function withEncodedData(secret: KubeObject & { data?: unknown; stringData?: unknown }): typeof secret {
  const { stringData, ...rest } = secret;
  const data = rest.data ?? {};
  if (!isJsonObject(stringData) || !isJsonObject(data)) return secret;
  const texts = Object.entries(stringData).map(([key, text]) => [key, text ?? ""]);
  if (texts.some(([, text]) => typeof text !== "string")) return secret;
  const encoded = texts.map(([key, text]) => [key, Buffer.from(text as string).toString("base64")]);
  return { ...rest, data: { ...data, ...Object.fromEntries(encoded) } };
}

/** The aggregation controller fills in these rules, and would have to do so again after each start. */
function withoutAggregatedRules(role: KubeObject & { aggregationRule?: unknown; rules?: unknown }): KubeObject {
  const { rules, ...rest } = role;
  return role.aggregationRule ? rest : role;
}
