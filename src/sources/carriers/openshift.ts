// OpenShift's Templates, and its own roles and bindings, which it stores as those of RBAC.
import { isJsonObject, type JsonObject, tryParseJson } from "../../base/json.ts";
import type { KubeObject } from "../../model/objects.ts";
import { RBAC_GROUP } from "../../model/types/rbac.ts";
import { fieldAt, groupKind, inNamespace, listAt, mapAt, mapStrings, mapsAt, textAt, textsAt } from "./fields.ts";

const AUTHORIZATION_KIND = /^(?:Cluster)?Role(?:Binding)?\.authorization\.openshift\.io$/;
/** In a Template, `oc` still takes these kinds without their group. */
const UNGROUPED_KIND = /^(?:Cluster)?Role(?:Binding)?\.$/;
const PARAMETER = /\$\{(\w+)\}/g;
const JSON_PARAMETER = /^\$\{\{(\w+)\}\}$/;
/** Templates here are a catalog for all projects, so this namespace is not where their objects go. */
const CATALOG_NAMESPACE = "openshift";

export function isTemplate(object: KubeObject): boolean {
  const kind = groupKind(object);
  return kind === "Template.template.openshift.io" || (kind === "Template." && "objects" in object);
}

export function isOpenShiftRbac(object: KubeObject): boolean {
  return AUTHORIZATION_KIND.test(groupKind(object));
}

/**
 * What `oc process` gives with the parameters' defaults. A parameter without one stays in place as a variable.
 * Undefined if an entry of `objects` is no object.
 */
export function processTemplate(template: KubeObject, defaultNamespace: string | undefined): KubeObject[] | undefined {
  const values = new Map(mapsAt(template, "parameters").map((entry) => [entry.name, defaultValue(entry)]));
  const fill = (text: string): unknown => {
    const whole = values.get(JSON_PARAMETER.exec(text)?.[1]);
    if (whole !== undefined) return tryParseJson(whole) ?? whole;
    return text.replace(PARAMETER, (reference, name) => values.get(name) ?? reference);
  };
  const labels = mapStrings(mapAt(template, "labels"), fill) as JsonObject;
  const stored = textAt(template, "metadata.namespace");
  const project = stored && stored !== CATALOG_NAMESPACE ? stored : defaultNamespace;
  const entries = listAt(template, "objects").flatMap(listItems);
  if (!entries.every((entry) => textAt(entry, "kind") && textAt(entry, "apiVersion"))) return undefined;
  return entries.flatMap((entry) => {
    const filled = mapStrings(entry, fill) as KubeObject;
    const metadata = { ...mapAt(filled, "metadata"), labels: { ...mapAt(filled, "metadata.labels"), ...labels } };
    const apiVersion = UNGROUPED_KIND.test(groupKind(filled)) ? "authorization.openshift.io/v1" : filled.apiVersion;
    const object = { ...filled, apiVersion, metadata } as KubeObject;
    const written = textAt(entry, "metadata.namespace");
    if (!project || written === project || written?.includes("${") || object.kind?.startsWith("Cluster"))
      return [object];
    // `oc process` drops a namespace that has no parameter in it, but its author may well process it there too.
    return written ? [object, inNamespace(object, project)] : [inNamespace(object, project)];
  });
}

function listItems(entry: unknown): unknown[] {
  return Array.isArray(fieldAt(entry, "items")) ? listAt(entry, "items").flatMap(listItems) : [entry];
}

function defaultValue({ value }: JsonObject): string | undefined {
  return value === undefined || value === null || value === "" ? undefined : String(value);
}

/** What is malformed stays so, to be refused as RBAC. */
export function toRbac(object: KubeObject): KubeObject {
  const { userNames, groupNames, ...fields } = object as unknown as JsonObject;
  const converted = { ...fields, apiVersion: `${RBAC_GROUP}/v1`, metadata: object.metadata };
  if (!object.kind?.endsWith("Binding"))
    return { ...converted, ...(Array.isArray(fields.rules) && { rules: fields.rules.flatMap(toRbacRules) }) };
  // OpenShift ignores the reference's kind: with a namespace it is a Role, and without one a ClusterRole.
  const kind = textAt(object, "roleRef.namespace") ? "Role" : "ClusterRole";
  const roleRef = { apiGroup: RBAC_GROUP, kind, name: fieldAt(object, "roleRef.name") };
  // Either list of names, even an empty one, takes the place of `subjects`.
  const subjects = [userNames, groupNames].some(Array.isArray)
    ? [
        ...textsAt(object, "userNames").map(userSubject),
        ...textsAt(object, "groupNames").map((name) => ({ kind: "Group", name })),
      ]
    : listAt(object, "subjects").map(toRbacSubject);
  return { ...converted, roleRef, subjects } as KubeObject;
}

function toRbacRules(rule: unknown): unknown[] {
  if (!isJsonObject(rule)) return [rule];
  const { attributeRestrictions, nonResourceURLs, ...rest } = rule;
  if (attributeRestrictions) return [];
  const urls = listAt(rule, "nonResourceURLs").length > 0 ? [{ verbs: rule.verbs, nonResourceURLs }] : [];
  if (urls.length > 0 && listAt(rule, "resources").length === 0) return urls;
  // From before API groups, a rule for all verbs on all resources stands for all groups too.
  const allowsAll = !rule.apiGroups && `${rule.verbs} ${rule.resources}` === "* *";
  const apiGroups = listAt(rule, "apiGroups").length > 0 ? rule.apiGroups : [allowsAll ? "*" : ""];
  return [{ ...rest, apiGroups }, ...urls];
}

function userSubject(name: string): JsonObject {
  const [, namespace, account] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(name) ?? [];
  return account ? { kind: "ServiceAccount", namespace, name: account } : { kind: "User", name };
}

function toRbacSubject(subject: unknown): unknown {
  if (!isJsonObject(subject)) return subject;
  const { kind, name, namespace } = subject;
  if (kind === "ServiceAccount") return { kind, name, ...(namespace !== undefined && { namespace }) };
  return { kind: kind === "SystemUser" ? "User" : kind === "SystemGroup" ? "Group" : kind, name };
}
