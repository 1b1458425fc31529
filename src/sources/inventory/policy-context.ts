// What bears on admission besides ValidatingAdmissionPolicies and their bindings: the objects that are their
// parameters, and the policies of other engines, which are only named.
import { distinct } from "../../base/collections.ts";
import { isJsonObject, type JsonObject } from "../../base/json.ts";
import { type KubeObject, parseApiVersion } from "../../model/objects.ts";
import { matchesLabels, requirementsOf } from "../../model/selectors.ts";
import {
  ADMISSION_POLICIES,
  ADMISSION_POLICY_BINDINGS,
  type ParamRef,
  type Policy,
  type PolicyBinding,
} from "../../model/types/admission-policy.ts";
import type { InventoryItem, PolicyContext } from "./inventory.ts";

const KYVERNO_POLICY = /^(?:Cluster)?Policy\.kyverno\.io$|ValidatingPolicy\.policies\.kyverno\.io$/;
const GATEKEEPER_CONSTRAINT = /\.constraints\.gatekeeper\.sh$/;
/** Text that is filled in or decrypted before it is applied. */
const DEFERRED = /\$\{|\$\(|\{\{|ENC\[/;

/** Undefined if there is nothing to tell. `objects` are those of the manifests, of every kind. */
export function findPolicyContext(
  objects: readonly KubeObject[],
  items: readonly InventoryItem[],
  base: PolicyContext | undefined,
  defaultNamespace: string,
): PolicyContext | undefined {
  const unjudged = [...new Set([...(base?.unjudged ?? []), ...objects.flatMap(describeUnjudged)])].sort();
  const keyOf = ({ apiVersion = "", kind, metadata }: KubeObject): string =>
    `${parseApiVersion(apiVersion).group}/${kind}/${metadata.namespace || defaultNamespace}/${metadata.name}`;
  const inherited = base?.parameters ?? [];
  const replaced = new Set(inherited.length > 0 ? objects.map(keyOf) : []);
  const parameters = [
    ...inherited.filter((object) => !replaced.has(keyOf(object))),
    ...findParameters(objects, items, keyOf, defaultNamespace),
  ];
  return unjudged.length + parameters.length > 0 ? { unjudged, parameters } : undefined;
}

function describeUnjudged({ apiVersion = "", kind, metadata: { namespace, name } }: KubeObject): string[] {
  if (!apiVersion.includes("kyverno") && !apiVersion.includes("gatekeeper")) return [];
  const type = `${kind}.${parseApiVersion(apiVersion).group}`;
  const engine = KYVERNO_POLICY.test(type) ? "Kyverno" : GATEKEEPER_CONSTRAINT.test(type) && "Gatekeeper";
  return engine ? [`${engine}'s ${kind} ${namespace ? `${namespace}/` : ""}${name}`] : [];
}

/** Whether the reference selects the object, wherever that is. */
export function refersTo({ name, selector }: ParamRef, { metadata }: KubeObject): boolean {
  return selector ? matchesLabels(requirementsOf(selector), metadata.labels) : metadata.name === name;
}

function findParameters(
  objects: readonly KubeObject[],
  items: readonly InventoryItem[],
  keyOf: (object: KubeObject) => string,
  defaultNamespace: string,
): KubeObject[] {
  const all = <T>(id: string): T[] => items.filter(({ resource }) => resource === id).map(({ object }) => object as T);
  const policies = all<Policy>(ADMISSION_POLICIES).filter(({ spec }) => spec?.paramKind);
  if (policies.length === 0) return [];
  const bindings = all<PolicyBinding>(ADMISSION_POLICY_BINDINGS);
  const uses = (policy: Policy, object: KubeObject): boolean =>
    policy.spec.paramKind?.kind === object.kind &&
    policy.spec.paramKind?.apiVersion === object.apiVersion &&
    bindings.some(({ spec }) => spec?.policyName === policy.metadata.name && refersTo(spec.paramRef ?? {}, object));
  // Of two objects with one name the later counts, even if no policy uses it.
  return distinct(objects, keyOf).flatMap((object) => {
    const users = policies.filter((policy) => uses(policy, object));
    return users.length > 0 ? reduceParameter(object, JSON.stringify(users), defaultNamespace) : [];
  });
}

/**
 * Only ConfigMaps and custom objects are kept, so never a Secret. A ConfigMap may hold more than a policy's settings,
 * so the value of a key that the policies do not mention is withheld.
 */
function reduceParameter(object: KubeObject, policyText: string, defaultNamespace: string): KubeObject[] {
  const { apiVersion = "", kind, metadata, status: _, sops, ...content } = object as KubeObject & JsonObject;
  const { group } = parseApiVersion(apiVersion);
  const { name, labels, namespace = defaultNamespace } = metadata;
  const heading = { apiVersion, kind, metadata: { name, namespace, labels } };
  if (sops) return [];
  if (group.includes(".") && !group.endsWith(".k8s.io")) return [{ ...heading, ...withoutDeferred(content) }];
  if (kind !== "ConfigMap") return [];
  const data = Object.entries(isJsonObject(content.data) ? content.data : {}).map(([key, value]) => [
    key,
    typeof value === "string" && policyText.includes(key) ? value : null,
  ]);
  return [{ ...heading, ...withoutDeferred({ data: Object.fromEntries(data) }) }];
}

function withoutDeferred(content: JsonObject): JsonObject {
  return JSON.parse(JSON.stringify(content), (_, value) =>
    typeof value === "string" && DEFERRED.test(value) ? null : value,
  );
}

export function isPolicyContext(value: unknown): value is PolicyContext {
  return (
    isJsonObject(value) &&
    Array.isArray(value.unjudged) &&
    value.unjudged.every((text) => typeof text === "string") &&
    Array.isArray(value.parameters) &&
    value.parameters.every((object) => isJsonObject(object) && isJsonObject(object.metadata))
  );
}
