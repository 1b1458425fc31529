// The objects that a binding's `paramRef` names, as far as the sources have them.
import { isJsonObject } from "../../../base/json.ts";
import { openMap, UNKNOWN } from "../../../cel/index.ts";
import type { ResourceType } from "../../../model/kinds.ts";
import { apiVersionOf, type KubeObject } from "../../../model/objects.ts";
import { refersTo } from "../../../sources/inventory/policy-context.ts";
import type { AccessModel } from "../../shared/access-model.ts";
import type { EnforcedPolicy } from "./enforced.ts";

export interface Parameter {
  readonly type: ResourceType;
  /** "" for a cluster-scoped kind. */
  readonly namespace: string;
  readonly object: KubeObject;
}

/** There are none if their CRD is not in the sources, since it is then not known who may change them. */
export function findParameters(
  model: AccessModel,
  { policy, binding }: EnforcedPolicy,
  requestNamespace: string | undefined,
): Parameter[] {
  const [{ paramKind }, { paramRef }] = [policy.spec, binding.spec];
  const candidates = model.inventory.policyContext?.parameters;
  if (!paramKind || !paramRef || !candidates) return [];
  const { apiVersion, kind } = paramKind;
  const type = model.types.find((each) => each.kind === kind && apiVersionOf(each) === apiVersion);
  if (!type || (!type.namespaced && paramRef.namespace)) return [];
  const namespace = type.namespaced ? paramRef.namespace || requestNamespace : "";
  return candidates
    .filter((object) => object.kind === kind && object.apiVersion === apiVersion && refersTo(paramRef, object))
    .filter(({ metadata }) => !type.namespaced || metadata.namespace === namespace)
    .map((object) => ({ type, namespace: namespace ?? "", object }));
}

/** The value of `params`. A custom object may get further fields from the defaults in its CRD. */
export function bindParameter({ object, namespace }: Parameter): unknown {
  const { metadata, ...content } = object as KubeObject & { data?: object };
  const fields = {
    ...bindFields(content),
    metadata: openMap({ name: metadata.name, namespace: namespace || undefined }),
  };
  if (object.kind !== "ConfigMap") return openMap(fields);
  const data = bindFields(content.data ?? {});
  return openMap({ ...fields, data: Object.keys(data).length > 0 ? data : undefined });
}

function bindFields(fields: object): Record<string, unknown> {
  return Object.fromEntries(Object.entries(fields).map(([field, value]) => [field, bindValue(value)]));
}

function bindValue(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(bindValue);
  return isJsonObject(value) ? openMap(bindFields(value)) : (value ?? UNKNOWN);
}
