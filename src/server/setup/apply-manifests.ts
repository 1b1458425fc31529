// `serve -f`: manifests that are applied before the first request.

import { addScheduling } from "../../admission/plugins/runtime-class.ts";
import { distinct } from "../../base/collections.ts";
import { cloneJson, isJsonObject } from "../../base/json.ts";
import type { Log } from "../../base/log.ts";
import { UsageError } from "../../base/usage-error.ts";
import { ensureNamespace } from "../../controllers/namespace/defaults.ts";
import { mergeLabelKeys } from "../../kinds/core/pod/scheduling.ts";
import type { ResourceType } from "../../model/kinds.ts";
import { apiVersionOf, type KubeObject, parseApiVersion } from "../../model/objects.ts";
import { badRequest, hasReason, StatusError } from "../../model/status.ts";
import { NAMESPACES, SECRETS } from "../../model/types/core.ts";
import { PODS, type Pod } from "../../model/types/pod.ts";
import { CLUSTER_ROLES } from "../../model/types/rbac.ts";
import { RUNTIME_CLASSES } from "../../model/types/resource-policy.ts";
import { ConversionFailed } from "../../registry/converter.ts";
import { inApplyOrder } from "../../sources/manifests/apply-order.ts";
import type { Manifest } from "../../sources/manifests/objects.ts";
import { StoreFullError } from "../../store/store-full.ts";
import type { Engine } from "./engine.ts";
import { namedValuesFirst, withoutForeignIps } from "./service-manifests.ts";

const FIELD_MANAGER = "kubevouch";

/**
 * With a log, a full store does not stop the start: only a running server can delete what fills it. Nor does a
 * conversion webhook that is down, which may be waiting for this server.
 */
export async function applyManifests(engine: Engine, manifests: readonly Manifest[], log?: Log): Promise<void> {
  for (const { object, file, line } of inApplyOrder(namedValuesFirst(keepLastDuplicate(manifests)))) {
    try {
      const warn = (message: string): void => log?.warn(message, { file, line });
      await applyManifest(engine, engine.options.serviceClusterIpRange ? object : withoutForeignIps(object, warn));
    } catch (thrown) {
      if (!(thrown instanceof StatusError)) throw thrown;
      const needsServer = thrown instanceof StoreFullError || thrown instanceof ConversionFailed;
      if (!(log && needsServer)) throw new UsageError(`${file}:${line}: ${thrown.message}`);
      log.error("a manifest is not applied until the next start", { file, line, error: thrown.message });
    }
  }
}

/** An object that is given twice would otherwise change back and forth at each start. */
function keepLastDuplicate(manifests: readonly Manifest[]): Manifest[] {
  const identity = ({ apiVersion = "", kind, metadata: { namespace, name } }: KubeObject): string =>
    JSON.stringify([parseApiVersion(apiVersion).group, kind, namespace || "default", name]);
  return distinct(manifests, ({ object }) => identity(object));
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
  if (type.id === PODS) await applyPod(engine, config as Pod);
  else if (!stored || stored.metadata.managedFields) await self.apply(type.id, config, FIELD_MANAGER);
  if (type.id === NAMESPACES) await engine.ensureAccount(name);
}

/**
 * A create adds to a pod's selectors and tolerations, which an apply replaces whole and no update may narrow. So a
 * stored pod that refuses its manifest is offered the manifest with those additions.
 */
async function applyPod({ registry: { store }, self }: Engine, pod: Pod): Promise<void> {
  try {
    await self.apply(PODS, pod, FIELD_MANAGER);
  } catch (thrown) {
    const { namespace = "", name = "" } = pod.metadata;
    if (!hasReason(thrown, "Invalid") || !store.has(PODS, namespace, name)) throw thrown;
    const asCreated = cloneJson(pod);
    const runtimeClass = store.get(RUNTIME_CLASSES, "", pod.spec?.runtimeClassName ?? "");
    if (asCreated.spec && runtimeClass) addScheduling(asCreated.spec, runtimeClass);
    mergeLabelKeys(asCreated);
    await self.apply(PODS, asCreated, FIELD_MANAGER);
  }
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
