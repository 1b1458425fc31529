// A policy can quote its parameters in a message, so whoever chooses them must be allowed to read them.
// Upstream: k8s.io/kubernetes/pkg/registry/admissionregistration/validatingadmissionpolicybinding/authz.go.

import { equalJson } from "../../base/json.ts";
import { type ResourceAttributes, resourceAttributesFor } from "../../model/attributes.ts";
import { forbiddenField } from "../../model/causes.ts";
import type { ResourceType } from "../../model/kinds.ts";
import { type KubeObject, parseApiVersion } from "../../model/objects.ts";
import {
  ADMISSION_POLICIES,
  type ParamKind,
  type Policy,
  type PolicyBinding,
} from "../../model/types/admission-policy.ts";
import { MASTERS } from "../../model/users.ts";
import type { StrategyContext } from "../../registry/strategy.ts";
import { refuseIfInvalid } from "../../registry/write/decode.ts";
import type { ObjectReader } from "../../store/cluster.ts";

export interface ParamDeps {
  readonly store: ObjectReader;
  typeOf(apiVersion: string, kind: string): ResourceType | undefined;
}

const ALL = "*";

export async function authorizeParamKind(
  deps: ParamDeps,
  policy: Policy,
  old: Policy | undefined,
  ctx: StrategyContext,
): Promise<void> {
  const { paramKind } = policy.spec;
  if (!paramKind || equalJson(paramKind, old?.spec.paramKind)) return;
  await requirePermission(ctx, policy, "spec.paramKind", buildReadAttributes(deps, paramKind, ALL, ALL));
}

/** Every update is checked, also one that leaves `paramRef` as it is. */
export async function authorizeParamRef(deps: ParamDeps, binding: PolicyBinding, ctx: StrategyContext): Promise<void> {
  const { paramRef, policyName = "" } = binding.spec;
  if (!paramRef) return;
  const paramKind = deps.store.get(ADMISSION_POLICIES, "", policyName)?.spec.paramKind;
  const attributes = buildReadAttributes(deps, paramKind, paramRef.namespace ?? "", paramRef.name ?? "");
  await requirePermission(ctx, binding, "spec.paramRef", paramRef.name ? attributes : { ...attributes, verb: "list" });
}

/** The permission to read the parameters. An unknown kind could later be any resource, so it needs a wildcard. */
function buildReadAttributes(
  deps: ParamDeps,
  paramKind: ParamKind | undefined,
  namespace: string,
  name: string,
): ResourceAttributes {
  if (!paramKind) return resourceAttributesFor("get", ALL, { group: ALL, version: ALL, namespace, name });
  const { apiVersion = "", kind = "" } = paramKind;
  const resource = deps.typeOf(apiVersion, kind)?.plural ?? ALL;
  return resourceAttributesFor("get", resource, { ...parseApiVersion(apiVersion), namespace, name });
}

async function requirePermission(
  ctx: StrategyContext,
  object: KubeObject,
  field: string,
  attributes: ResourceAttributes,
): Promise<void> {
  if (ctx.caller.user.groups.includes(MASTERS) || (await ctx.caller.may(attributes))) return;
  const { verb, resource, group, namespace, name } = attributes;
  const which = `${resource === ALL ? "all resources" : resource}${!name || name === ALL ? "" : ` named "${name}"`}`;
  const groups = group === ALL ? "every API group" : `the API group "${group}"`;
  const where = !namespace || namespace === ALL ? "the whole cluster" : `the namespace "${namespace}"`;
  const why = `to use these parameters, you must be allowed to ${verb} ${which} of ${groups} in ${where}`;
  refuseIfInvalid(ctx, object.metadata.name ?? "", [forbiddenField(field, why)]);
}
