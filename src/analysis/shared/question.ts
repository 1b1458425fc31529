// Parses the arguments of `kubectl auth can-i` into the attributes of the request that they stand for.
// Upstream: k8s.io/kubectl/pkg/cmd/auth/cani.go.

import { UsageError } from "../../base/usage-error.ts";
import { type Attributes, type ResourceAttributes, resourceAttributesFor } from "../../model/attributes.ts";
import type { ResourceType } from "../../model/kinds.ts";
import { DEFAULT_KUBE_VERSION, type KubeVersion } from "../../model/kube-version.ts";
import { resourceId } from "../../model/objects.ts";
import { NAMESPACES } from "../../model/types/core.ts";
import { CLUSTER_ROLES } from "../../model/types/rbac.ts";
import { RESOURCE_CLAIMS } from "../../model/types/storage.ts";
import { FEATURES, hasFeature } from "../../model/versions/features.ts";
import { IDENTITY_GROUP, IDENTITY_VERBS, isConstrainedVerb } from "./constrained-impersonation.ts";
import { resolveResource, subresourcesOf } from "./resource-names.ts";
import { closestWord } from "./spelling.ts";

export interface Question {
  readonly verb: string;
  /** `TYPE`, `TYPE/NAME`, or a URL's path. */
  readonly target: string;
  readonly subresource?: string;
  /** "" asks about all namespaces at once. */
  readonly namespace: string;
}

export interface ParsedQuestion {
  readonly action: Attributes;
  /** Whether such a request is made in a namespace that the caller chooses. */
  readonly namespaced: boolean;
  readonly warnings: readonly string[];
}

export const REQUEST_VERBS = ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"];
/** A rule with this verb lists token audiences in `resources`. */
export const AUDIENCE_VERB = "request-serviceaccounts-token-audience";
/** Includes the verbs that no HTTP method stands for, which the server checks while it serves a request. */
export const RESOURCE_VERBS = [
  ...REQUEST_VERBS,
  ...["bind", "escalate", "impersonate", "use", "approve", "sign", "attest", "proxy"],
  AUDIENCE_VERB,
  "unsafe-delete-ignore-read-errors",
];
const ASKED_VERBS = [...RESOURCE_VERBS, "*"];
const URL_VERBS = ["get", "put", "post", "head", "options", "delete", "patch", "*"];
const COLLECTION_VERBS = ["list", "watch", "create", "deletecollection"];
/** Words that are easily mistaken for verbs, such as kubectl's commands, with the verbs that they need. */
const VERB_SUGGESTIONS = new Map([
  ["apply", "patch and create"],
  ["edit", "patch"],
  ["describe", "get"],
  ["read", "get"],
  ["post", "create"],
  ["put", "update"],
  ["exec", "create pods --subresource exec"],
  ["logs", "get pods --subresource log"],
]);

export function resolveQuestion(
  types: readonly ResourceType[],
  question: Question,
  version = DEFAULT_KUBE_VERSION,
): ParsedQuestion {
  const { verb, target, subresource = "" } = question;
  if (verb === "" || target === "") throw new UsageError("give a verb and a type or URL, such as: get pods");
  if (!target.startsWith("/")) return parseResourceQuestion(types, question, version);
  if (subresource !== "") throw new UsageError("a URL has no --subresource");
  return { action: { verb, path: target }, namespaced: false, warnings: verbWarnings(verb, URL_VERBS) };
}

/** The same request for one object. A request for a Namespace itself is made in that namespace. */
export function withName(attributes: ResourceAttributes, name: string): ResourceAttributes {
  const isOnObject = attributes.subresource !== "" || !COLLECTION_VERBS.includes(attributes.verb);
  const isInItself = isOnObject && resourceId(attributes.group, attributes.resource) === NAMESPACES;
  return { ...attributes, name, namespace: isInItself ? name : attributes.namespace };
}

/**
 * The right to bind a ClusterRole is checked in the namespace of the binding, and `use` in that of the pod. The right
 * to allocate a ResourceClaim is checked in none.
 */
export function isAskedInNamespace(attributes: ResourceAttributes, namespaced: boolean | undefined): boolean {
  const { verb, group, resource, subresource } = attributes;
  if (subresource === "binding" && resourceId(group, resource) === RESOURCE_CLAIMS) return false;
  return namespaced !== false || verb === "use" || (verb === "bind" && resourceId(group, resource) === CLUSTER_ROLES);
}

/** Such as `get deployments.apps/scale named "web"`, without the namespace. */
export function actionText(attributes: Attributes): string {
  if (attributes.path !== undefined) return `${attributes.verb} ${attributes.path}`;
  const { verb, group, resource, subresource, name } = attributes;
  return `${verb} ${resourceId(group, resource)}${subresource && `/${subresource}`}${name && ` named ${JSON.stringify(name)}`}`;
}

/** Like `actionText`, with the namespace if there is one. */
export function placedActionText(attributes: Attributes): string {
  const namespace = attributes.path === undefined && attributes.namespace;
  return actionText(attributes) + (namespace ? ` in namespace ${namespace}` : "");
}

function parseResourceQuestion(
  types: readonly ResourceType[],
  question: Question,
  version: KubeVersion,
): ParsedQuestion {
  const { verb, target, subresource = "", namespace } = question;
  const [typeText = "", ...rest] = target.split("/");
  const name = rest.join("/");
  const { group, resource, type, warning, ...resolved } = resolveResource(types, typeText);
  const bare = resourceAttributesFor(verb, resource, { group, subresource });
  const namespaced = isAskedInNamespace(bare, resolved.namespaced);
  const warnings = [
    ...resourceVerbWarnings(bare, version),
    warning,
    type?.notServedBy && `Kubernetes ${type.notServedBy} does not serve ${type.id} by default`,
    type && subresourceWarning(type, name, subresource),
  ];
  return {
    action: withName({ ...bare, namespace: namespaced ? namespace : "" }, name),
    namespaced,
    warnings: warnings.filter((each) => each !== undefined),
  };
}

function resourceVerbWarnings(
  { verb, group, resource, subresource }: ResourceAttributes,
  version: KubeVersion,
): string[] {
  if (subresource === "driver" && /^(?:arbitrary|associated)-node:./.test(verb)) return [];
  if (!isConstrainedVerb(verb)) return verbWarnings(verb, ASKED_VERBS);
  if (!hasFeature(version, "ConstrainedImpersonation"))
    return [
      `Kubernetes ${version} does not ask for the verb ${JSON.stringify(verb)}; ${FEATURES.ConstrainedImpersonation} does`,
    ];
  const isMisplaced = IDENTITY_VERBS.includes(verb) && ![IDENTITY_GROUP, "*"].includes(group);
  return isMisplaced ? [`${verb} is asked only in one group; did you mean ${resource}.${IDENTITY_GROUP}?`] : [];
}

function verbWarnings(verb: string, known: readonly string[]): string[] {
  if (known.includes(verb)) return [];
  const forUrl = known === URL_VERBS;
  const meant = closestWord(verb, known) ?? (forUrl ? undefined : VERB_SUGGESTIONS.get(verb));
  const hint = meant ? `did you mean ${meant}?` : `it has ${(forUrl ? URL_VERBS : REQUEST_VERBS).join(", ")}`;
  return [`Kubernetes does not ask for the verb ${JSON.stringify(verb)}${forUrl ? " on a URL" : ""}; ${hint}`];
}

function subresourceWarning(type: ResourceType, name: string, subresource: string): string | undefined {
  const { id } = type;
  const known = subresourcesOf(type);
  if (subresource === "") {
    const meant = known.find((each) => each === name || `${each}s` === name);
    return (
      meant && `${id}/${name} asks about the object named "${name}"; for the subresource, give --subresource ${meant}`
    );
  }
  if ([...known, "finalizers", "*"].includes(subresource)) return undefined;
  const meant = closestWord(subresource, known);
  return `${id} has no subresource ${JSON.stringify(subresource)}${meant ? `; did you mean ${meant}?` : ""}`;
}
