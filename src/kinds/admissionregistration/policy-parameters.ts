// A policy can quote its parameters in a message, so whoever chooses them must be allowed to read them.

import { equalJson } from "../../base/json.ts";
import { type ResourceAttributes, resourceAction } from "../../model/attributes.ts";
import { forbiddenField } from "../../model/causes.ts";
import type { ResourceType } from "../../model/kinds.ts";
import { type KubeObject, parseApiVersion } from "../../model/objects.ts";
import { type ParamKind, POLICIES, type Policy, type PolicyBinding } from "../../model/types/admission-policy.ts";
import { MASTERS } from "../../model/users.ts";
import { refuseIfInvalid } from "../../registry/decode.ts";
import type { RequestContext } from "../../registry/request-context.ts";
import type { ObjectReader } from "../../store/cluster.ts";

export interface ParameterSources {
  readonly store: ObjectReader;
  typeOf(apiVersion: string, kind: string): ResourceType | undefined;
}

const ALL = "*";

export async function guardParamKind(
  sources: ParameterSources,
  policy: Policy,
  old: Policy | undefined,
  call: RequestContext,
): Promise<void> {
  const { paramKind } = policy.spec;
  if (!paramKind || equalJson(paramKind, old?.spec.paramKind)) return;
  await requireRight(call, policy, "spec.paramKind", reading(sources, paramKind, ALL, ALL));
}

export async function guardParamRef(
  sources: ParameterSources,
  binding: PolicyBinding,
  old: PolicyBinding | undefined,
  call: RequestContext,
): Promise<void> {
  const { paramRef, policyName = "" } = binding.spec;
  if (!paramRef || (equalJson(paramRef, old?.spec.paramRef) && policyName === old?.spec.policyName)) return;
  const paramKind = sources.store.get(POLICIES, "", policyName)?.spec.paramKind;
  const action = reading(sources, paramKind, paramRef.namespace ?? "", paramRef.name ?? "");
  await requireRight(call, binding, "spec.paramRef", paramRef.name ? action : { ...action, verb: "list" });
}

/** What is not known yet could come to be anything. */
function reading(
  sources: ParameterSources,
  paramKind: ParamKind | undefined,
  namespace: string,
  name: string,
): ResourceAttributes {
  if (!paramKind) return resourceAction("get", ALL, { group: ALL, version: ALL, namespace, name });
  const { apiVersion = "", kind = "" } = paramKind;
  const resource = sources.typeOf(apiVersion, kind)?.plural ?? ALL;
  return resourceAction("get", resource, { ...parseApiVersion(apiVersion), namespace, name });
}

async function requireRight(
  call: RequestContext,
  object: KubeObject,
  field: string,
  action: ResourceAttributes,
): Promise<void> {
  if (call.caller.user.groups.includes(MASTERS) || (await call.caller.may(action))) return;
  const { verb, resource, group, namespace, name } = action;
  const which = `${resource === ALL ? "all resources" : resource}${!name || name === ALL ? "" : ` named "${name}"`}`;
  const groups = group === ALL ? "every API group" : `the API group "${group}"`;
  const where = !namespace || namespace === ALL ? "the whole cluster" : `the namespace "${namespace}"`;
  const why = `to use these parameters, you must be allowed to ${verb} ${which} of ${groups} in ${where}`;
  refuseIfInvalid(call, object.metadata.name ?? "", [forbiddenField(field, why)]);
}
