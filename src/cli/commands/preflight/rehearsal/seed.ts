// Fills the scratch server with what was there before the install.

import { type Destination, isCrd, keyOf } from "../../../../analysis/preflight/objects.ts";
import { findItem, namespacesInUse } from "../../../../analysis/preflight/sources.ts";
import type { AccessModel } from "../../../../analysis/shared/access-model.ts";
import { distinct, grouped } from "../../../../base/collections.ts";
import { valueAt } from "../../../../base/json.ts";
import { DEFAULT_POLICY } from "../../../../model/default-policy.ts";
import { builtInTypeOfKind, type ResourceType } from "../../../../model/kinds.ts";
import type { KubeObject, ResourceId } from "../../../../model/objects.ts";
import { StatusError } from "../../../../model/status.ts";
import {
  ADMISSION_POLICIES,
  ADMISSION_POLICY_BINDINGS,
  type Policy,
  type PolicyBinding,
} from "../../../../model/types/admission-policy.ts";
import { NAMESPACES, SERVICE_ACCOUNTS } from "../../../../model/types/core.ts";
import { CRDS } from "../../../../model/types/crd.ts";
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES, type Role } from "../../../../model/types/rbac.ts";
import { isExported } from "../../../../sources/inventory/as-stored.ts";
import type { InventoryItem } from "../../../../sources/inventory/inventory.ts";
import { refersTo } from "../../../../sources/inventory/policy-context.ts";
import type { ScratchServer } from "./scratch-server.ts";

/** An inventory has too little of any other kind for an update of it to be judged. */
const SEEDED: readonly ResourceId[] = [
  NAMESPACES,
  SERVICE_ACCOUNTS,
  ROLES,
  CLUSTER_ROLES,
  ROLE_BINDINGS,
  CLUSTER_ROLE_BINDINGS,
];
/** The sources keep a parameter's labels, and not its annotations. */
const READS_DROPPED_FIELD = /params\W+metadata\W+annotations/;
const UNJUDGED = "kubevouch cannot judge the binding ";
const STORED_RULES = "kubevouch.io/stored-rules";

/** `targets` are the objects that will be written. Returns warnings of what could not be given to the server. */
export async function seed(
  server: ScratchServer,
  model: AccessModel,
  targets: readonly Destination[],
  added: readonly KubeObject[],
): Promise<string[]> {
  const items = model.inventory.items.filter(({ resource }) => SEEDED.includes(resource));
  for (const { resource, object } of DEFAULT_POLICY) {
    const { namespace = "", name = "" } = object.metadata;
    if (!model.find({ kind: object.kind ?? "", namespace, name })) await server.remove(resource, namespace, name);
  }
  const objects = [...items.flatMap(withStoredRules), ...added];
  // The server removes an object whose namespace it does not have.
  for (const name of namespacesInUse(model))
    await putBuiltIn(server, { apiVersion: "v1", kind: "Namespace", metadata: { name } });
  await server.engine.controllers.idle();
  for (const object of objects) await putBuiltIn(server, object);
  await seedCrds(server, model, targets);
  const warnings = await seedPolicies(server, model, targets);
  await server.engine.controllers.idle();
  return warnings;
}

async function putBuiltIn(server: ScratchServer, object: KubeObject): Promise<void> {
  const type = builtInTypeOfKind(object.apiVersion ?? "", object.kind ?? "");
  if (!type) return;
  const status = { phase: object.metadata.deletionTimestamp ? "Terminating" : "Active" };
  const labels = { ...object.metadata.labels, "kubernetes.io/metadata.name": object.metadata.name ?? "" };
  const asNamespace = {
    ...object,
    metadata: { ...object.metadata, labels },
    spec: { finalizers: ["kubernetes"] },
    status,
  };
  await server.put(type.id, type.id === NAMESPACES ? asNamespace : object);
}

/** The rules that a cluster has aggregated into a role count, even if the roles that they came from were not read. */
function withStoredRules({ object, origin }: InventoryItem, index: number): KubeObject[] {
  const { aggregationRule, rules } = object as Role;
  if (!aggregationRule || !rules?.length || origin.from === "defaults") return [object];
  const matchLabels = { [STORED_RULES]: String(index) };
  const clusterRoleSelectors = [...(aggregationRule.clusterRoleSelectors ?? []), { matchLabels }];
  const part = { ...object, metadata: { name: `kubevouch:stored-rules:${index}`, labels: matchLabels } };
  return [
    { ...object, aggregationRule: { clusterRoleSelectors } } as Role,
    { ...part, aggregationRule: undefined } as Role,
  ];
}

/** The sources keep no schema. The manifests' own CRD stands in, or else one that takes any content. */
async function seedCrds(server: ScratchServer, model: AccessModel, targets: readonly Destination[]): Promise<void> {
  const named = [...targets.map(({ object }) => object), ...model.all(ADMISSION_POLICIES)].flatMap((object) => [
    object.kind,
    valueAt(object, ["spec", "paramKind", "kind"]),
    ...[object.metadata.ownerReferences].flat().map((owner) => owner?.kind),
  ]);
  const kinds = new Set(named);
  const own = targets.filter(({ object }) => isCrd(object));
  for (const [id, versions] of grouped(model.inventory.extraTypes, (type) => type.id)) {
    if (!versions.some(({ kind }) => kinds.has(kind))) continue;
    const given = own.find(({ name }) => name === id)?.object;
    await ignoringRefusal(server.engine.self.apply(CRDS, given ?? openCrd(versions)));
  }
  await server.engine.controllers.idle();
}

function openCrd(types: readonly ResourceType[]): KubeObject {
  const { id: name, group, kind, plural, namespaced } = types[0] as ResourceType;
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const versions = types.map(({ version }, index) => ({ name: version, served: true, storage: index === 0, schema }));
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name, annotations: { "api-approved.kubernetes.io": "unapproved" } },
    spec: { group, names: { kind, plural }, scope: namespaced ? "Namespaced" : "Cluster", versions },
  };
}

/** A policy from a file that is among the manifests is not in force before the install. */
async function seedPolicies(
  server: ScratchServer,
  model: AccessModel,
  targets: readonly Destination[],
): Promise<string[]> {
  const { items, policyContext } = model.inventory;
  const toCome = new Set(distinct(targets, keyOf).map((target) => findItem(model, target)));
  const inForce = (resource: ResourceId): KubeObject[] =>
    items
      .filter(
        (item) =>
          item.resource === resource && !(item.origin.from === "file" && !isExported(item.object) && toCome.has(item)),
      )
      .map(({ object }) => object);
  const parameters = (policyContext?.parameters ?? []).filter((object) => !hasUnknownValue(object));
  for (const object of parameters) {
    const kind = server.engine.registry.catalog.findVersion(object.apiVersion ?? "", object.kind ?? "");
    const namespace = kind?.type.namespaced ? object.metadata.namespace || "default" : undefined;
    if (kind) await server.put(kind.type.id, { ...object, metadata: { ...object.metadata, namespace } });
  }
  const policies = inForce(ADMISSION_POLICIES) as Policy[];
  for (const policy of policies) await server.put(ADMISSION_POLICIES, policy);
  for (const binding of inForce(ADMISSION_POLICY_BINDINGS) as PolicyBinding[]) {
    const { paramRef, policyName } = binding.spec;
    const policy = policies.find(({ metadata }) => metadata.name === policyName);
    const { apiVersion = "", kind = "" } = policy?.spec.paramKind ?? {};
    const isKnown =
      server.engine.registry.catalog.findVersion(apiVersion, kind) &&
      parameters.some((each) => refersTo(paramRef ?? {}, each)) &&
      !READS_DROPPED_FIELD.test(JSON.stringify(policy));
    if (!paramRef || !policy?.spec.paramKind || isKnown) await server.put(ADMISSION_POLICY_BINDINGS, binding);
    else if (binding.spec.validationActions?.includes("Deny")) await putWarningTwin(server, policy, binding);
  }
  return (policyContext?.unjudged ?? []).map((policy) => `${policy} is not judged, and may refuse the install`);
}

/** In place of a binding that cannot be judged, a policy that warns of each request to which that one may apply. */
async function putWarningTwin(server: ScratchServer, policy: Policy, binding: PolicyBinding): Promise<void> {
  const metadata = { name: `unjudged.${binding.metadata.name}` };
  const validations = [{ expression: "false", message: `${UNJUDGED}${binding.metadata.name}` }];
  const { matchConstraints } = policy.spec;
  await server.put(ADMISSION_POLICIES, { ...policy, metadata, spec: { matchConstraints, validations } });
  const spec = { policyName: metadata.name, matchResources: binding.spec.matchResources, validationActions: ["Warn"] };
  await server.put(ADMISSION_POLICY_BINDINGS, { ...binding, metadata, spec });
}

/** The binding for which a warning of the server stands, if any. */
export function unjudgedBindingIn(warning: string): string | undefined {
  return warning.split(UNJUDGED)[1];
}

function hasUnknownValue(value: unknown): boolean {
  return value === null || (typeof value === "object" && Object.values(value).some(hasUnknownValue));
}

/** For what only sets the scene. If that is refused, the install's own request shows it. */
export async function ignoringRefusal(write: Promise<unknown>): Promise<void> {
  await write.catch((thrown) => {
    if (!(thrown instanceof StatusError)) throw thrown;
  });
}
