// Decides which requests a webhook or a policy applies to, by its rules and selectors. Match conditions are in
// match-conditions.ts.
// Upstream: k8s.io/apiserver/pkg/admission/plugin/webhook/predicates.

import type { KubeObject, StringMap } from "../../model/objects.ts";
import { type LabelSelector, matchesLabels, requirementsOf } from "../../model/selectors.ts";
import { notFound } from "../../model/status.ts";
import type { AdmissionRule, MatchResources, MatchSelectors, Webhook } from "../../model/types/admission.ts";
import { NAMESPACES } from "../../model/types/core.ts";
import { RBAC_GROUP } from "../../model/types/rbac.ts";
import { SERVER_USERNAME, serviceAccountUsername } from "../../model/users.ts";
import type { ObjectReader } from "../../store/cluster.ts";
import type { AdmissionRequest, RequestVersion, ResourceAddress } from "../plugin.ts";

export interface MatchDeps {
  readonly objects: ObjectReader;
  /** The other versions and groups through which the same write could have been made. */
  equivalents(request: AdmissionRequest): readonly RequestVersion[];
}

/**
 * Returns the version in which the webhook must see the request, or undefined if it does not match. Throws a 404 if a
 * selector needs a namespace that does not exist.
 */
export function matchWebhook(deps: MatchDeps, hook: Webhook, request: AdmissionRequest): RequestVersion | undefined {
  const matched = matchRules(deps, hook.rules ?? [], hook, request);
  return matched && matchesSelectors(deps, hook, request) ? matched : undefined;
}

/** Like `matchWebhook`, for a policy or a binding. With no `resourceRules`, all that is not excluded matches. */
export function matchResources(
  deps: MatchDeps,
  match: MatchResources,
  request: AdmissionRequest,
): RequestVersion | undefined {
  const { resourceRules = [], excludeResourceRules = [] } = match;
  if (matchRules(deps, excludeResourceRules, match, request)) return undefined;
  const matched =
    resourceRules.length === 0 ? versionAsSent(request) : matchRules(deps, resourceRules, match, withItemName(request));
  return matched && matchesSelectors(deps, match, request) ? matched : undefined;
}

/** The request for an item of a deleted collection has no name, which upstream lets slip past `resourceNames`. */
function withItemName(request: AdmissionRequest): AdmissionRequest {
  return request.name || !request.oldObject ? request : { ...request, name: request.oldObject.metadata.name ?? "" };
}

function versionAsSent({ address, kind }: AdmissionRequest): RequestVersion {
  return { address, kind, convert: (object) => object, convertBack: (value) => value };
}

function matchRules(
  deps: MatchDeps,
  rules: readonly AdmissionRule[],
  { matchPolicy }: MatchSelectors,
  request: AdmissionRequest,
): RequestVersion | undefined {
  const candidates = rules.filter((rule) => matchesIgnoringVersion(rule, request));
  if (candidates.some((rule) => matchesGroupVersion(rule, request.address))) return versionAsSent(request);
  if (candidates.length === 0 || matchPolicy === "Exact") return undefined;
  const equivalents = deps.equivalents(request);
  return candidates.flatMap((rule) => equivalents.filter(({ address }) => matchesGroupVersion(rule, address)))[0];
}

/** Matches all of a rule except its groups and versions, in which equivalent requests differ. */
export function matchesIgnoringVersion(
  rule: AdmissionRule,
  {
    operation,
    address,
    subresource,
    name,
  }: Pick<AdmissionRequest, "address" | "subresource" | "name"> & { operation: string },
): boolean {
  const { operations, resources = [], scope = "*", resourceNames = [] } = rule;
  return (
    hasOrWildcard(operations, operation) &&
    hasOrWildcard([scope], address.namespaced ? "Namespaced" : "Cluster") &&
    resources.some((entry) => matchesResource(entry, address.resource, subresource)) &&
    (resourceNames.length === 0 || resourceNames.includes(name))
  );
}

/** Unlike in RBAC, `pods/*` includes `pods` itself. */
function matchesResource(entry: string, resource: string, subresource: string): boolean {
  const [first = "", ...rest] = entry.split("/");
  return hasOrWildcard([first], resource) && hasOrWildcard([rest.join("/")], subresource);
}

export function matchesGroupVersion(
  { apiGroups, apiVersions }: AdmissionRule,
  { group, version }: ResourceAddress,
): boolean {
  return hasOrWildcard(apiGroups, group) && hasOrWildcard(apiVersions, version);
}

function hasOrWildcard(entries: readonly string[] | undefined, value: string): boolean {
  return entries?.some((entry) => entry === "*" || entry === value) ?? false;
}

function matchesSelectors(
  { objects }: MatchDeps,
  { objectSelector = {}, namespaceSelector = {} }: MatchSelectors,
  request: AdmissionRequest,
): boolean {
  return (
    matchesObjectSelector(objectSelector, request) && matchesNamespaceSelector(objects, namespaceSelector, request)
  );
}

function matchesObjectSelector(selector: LabelSelector, { object, oldObject }: AdmissionRequest): boolean {
  const requirements = requirementsOf(selector);
  const selects = (each?: KubeObject): boolean =>
    each !== undefined && matchesLabels(requirements, each.metadata.labels);
  return selects(object) || selects(oldObject);
}

function matchesNamespaceSelector(objects: ObjectReader, selector: LabelSelector, request: AdmissionRequest): boolean {
  const requirements = requirementsOf(selector);
  if (requirements.length === 0 || (!request.namespace && request.resource !== NAMESPACES)) return true;
  return matchesLabels(requirements, namespaceLabels(objects, request));
}

function namespaceLabels(objects: ObjectReader, request: AdmissionRequest): StringMap | undefined {
  const { resource, subresource, namespace, object, oldObject } = request;
  if (resource === NAMESPACES) return (subresource || !object ? oldObject : object)?.metadata.labels;
  const stored = objects.get(NAMESPACES, "", namespace);
  if (!stored) throw notFound(NAMESPACES, namespace);
  return stored.metadata.labels;
}

/** The server writes its namespaces, default roles and `serve -f` files, whose pods need a default ServiceAccount. */
const START_UP_WRITERS = [SERVER_USERNAME, serviceAccountUsername("kube-system", "service-account-controller")];

/**
 * Whether the server needs this write to start, in which case webhooks and policies skip it until the server runs.
 * Start-up deletes nothing but a default binding that names the wrong role.
 */
export function isNeededToStart({ user, operation, address }: AdmissionRequest): boolean {
  return START_UP_WRITERS.includes(user.username) && (operation !== "DELETE" || address.group === RBAC_GROUP);
}
