// Which writes a webhook or a policy is about: its rules and selectors. Match conditions are in conditions.ts.

import type { KubeObject, StringMap } from "../model/objects.ts";
import { type LabelSelector, matchesLabels, requirementsOf } from "../model/selectors.ts";
import { notFound } from "../model/status.ts";
import type { AdmissionRule, MatchResources, MatchSelectors, Webhook } from "../model/types/admission.ts";
import { NAMESPACES } from "../model/types/core.ts";
import type { ObjectReader } from "../store/cluster.ts";
import type { AdmissionRequest, RequestForm, ResourceAddress } from "./plugin.ts";

export interface MatchSources {
  readonly objects: ObjectReader;
  /** The other versions and groups through which the same write could have been made. */
  equivalents(request: AdmissionRequest): readonly RequestForm[];
}

/** The form in which the webhook is to see the request, if at all. Throws a 404 if it needs a missing namespace. */
export function matchWebhook(sources: MatchSources, hook: Webhook, request: AdmissionRequest): RequestForm | undefined {
  const form = matchRules(sources, hook.rules ?? [], hook, request);
  return form && matchesSelectors(sources, hook, request) ? form : undefined;
}

/** The same for a policy or a binding. Without rules of its own it takes every write that it does not exclude. */
export function matchResources(
  sources: MatchSources,
  match: MatchResources,
  request: AdmissionRequest,
): RequestForm | undefined {
  const { resourceRules = [], excludeResourceRules = [] } = match;
  if (matchRules(sources, excludeResourceRules, match, request)) return undefined;
  const form = resourceRules.length === 0 ? formAsSent(request) : matchRules(sources, resourceRules, match, request);
  return form && matchesSelectors(sources, match, request) ? form : undefined;
}

function formAsSent({ address, kind }: AdmissionRequest): RequestForm {
  return { address, kind, convert: (object) => object, convertBack: (value) => value };
}

function matchRules(
  sources: MatchSources,
  rules: readonly AdmissionRule[],
  { matchPolicy }: MatchSelectors,
  request: AdmissionRequest,
): RequestForm | undefined {
  const candidates = rules.filter((rule) => coversWrite(rule, request));
  if (candidates.some((rule) => coversVersion(rule, request.address))) return formAsSent(request);
  if (candidates.length === 0 || matchPolicy === "Exact") return undefined;
  const forms = sources.equivalents(request);
  return candidates.flatMap((rule) => forms.filter(({ address }) => coversVersion(rule, address)))[0];
}

/** All of a rule but its groups and versions, which are all that equivalent forms differ in. */
function coversWrite(rule: AdmissionRule, { operation, address, subresource, name }: AdmissionRequest): boolean {
  const { operations, resources = [], scope = "*", resourceNames = [] } = rule;
  return (
    lists(operations, operation) &&
    lists([scope], address.namespaced ? "Namespaced" : "Cluster") &&
    resources.some((entry) => coversResource(entry, address.resource, subresource)) &&
    (resourceNames.length === 0 || resourceNames.includes(name))
  );
}

/** Unlike in RBAC, `pods/*` includes `pods` itself. */
function coversResource(entry: string, resource: string, subresource: string): boolean {
  const [first = "", ...rest] = entry.split("/");
  return lists([first], resource) && lists([rest.join("/")], subresource);
}

function coversVersion({ apiGroups, apiVersions }: AdmissionRule, { group, version }: ResourceAddress): boolean {
  return lists(apiGroups, group) && lists(apiVersions, version);
}

function lists(entries: readonly string[] | undefined, value: string): boolean {
  return entries?.some((entry) => entry === "*" || entry === value) ?? false;
}

function matchesSelectors(
  { objects }: MatchSources,
  { objectSelector = {}, namespaceSelector = {} }: MatchSelectors,
  request: AdmissionRequest,
): boolean {
  return selectsObject(objectSelector, request) && selectsNamespace(objects, namespaceSelector, request);
}

function selectsObject(selector: LabelSelector, { object, oldObject }: AdmissionRequest): boolean {
  const requirements = requirementsOf(selector);
  const selects = (each?: KubeObject): boolean =>
    each !== undefined && matchesLabels(requirements, each.metadata.labels);
  return selects(object) || selects(oldObject);
}

function selectsNamespace(objects: ObjectReader, selector: LabelSelector, request: AdmissionRequest): boolean {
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
