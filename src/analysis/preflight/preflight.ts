// Everything that an identity lacks to install some manifests.
import type { ObjectName } from "../../authz/evidence.ts";
import { uncoveredRules } from "../../authz/rbac/coverage.ts";
import { UsageError } from "../../base/usage-error.ts";
import type { Attributes } from "../../model/attributes.ts";
import type { KubeObject } from "../../model/objects.ts";
import { SYSTEM_NAMESPACES } from "../../model/types/core.ts";
import { EVERYTHING } from "../../model/types/rbac.ts";
import type { UserInfo } from "../../model/users.ts";
import type { FileLocation } from "../../sources/inventory/inventory.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { mergePermissions, permissionFor, type ScopedRule } from "../shared/scoped-rules.ts";
import { smallestRoles } from "../shared/smallest-roles.ts";
import { subjectOf } from "../shared/subjects.ts";
import { type GrantingGap, GrantingWalk } from "./granting.ts";
import {
  type Destination,
  type InstallMethod,
  isInstalledByHelm,
  type PlacedObject,
  releaseRequests,
  requestsFor,
  resolveDestinations,
} from "./objects.ts";

export interface Install {
  /** In the order of their files. */
  readonly manifests: readonly PlacedObject[];
  readonly method: InstallMethod;
  /** Also the namespace of a Helm release. */
  readonly defaultNamespace: string;
}

export interface Gap {
  readonly reason: "write" | "release" | GrantingGap["reason"];
  /** The first object that needs these permissions. A release has none. */
  readonly object?: ObjectName & FileLocation;
  readonly permissions: readonly ScopedRule[];
  readonly caution?: string;
}

export interface Preflight {
  readonly allowed: boolean;
  readonly missing: Gap[];
  readonly warnings: string[];
  /**
   * The roles and bindings that fill the gaps. Before them come the manifests' Namespaces that must exist to hold a
   * Role.
   */
  readonly roles: KubeObject[];
}

const HELM_RBAC_ORDER = ["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"];

export function preflight(model: AccessModel, user: UserInfo, install: Install): Preflight {
  const destinations = inSendingOrder(
    resolveDestinations(install.manifests, model.types, install.defaultNamespace),
    install,
  );
  const missing = [...findGaps(model, user, install, destinations)].filter(({ permissions }) => permissions.length > 0);
  const permissions = missing.flatMap((gap) => gap.permissions);
  const subject = subjectOf({ kind: "User", name: user.username });
  const { objects } = smallestRoles(permissions, subject, `preflight-${digestOf(mergePermissions(permissions))}`);
  const exists = (name: string): boolean =>
    SYSTEM_NAMESPACES.includes(name) || model.find({ kind: "Namespace", namespace: "", name }) !== undefined;
  const own = destinations.filter(({ group, kind }) => group === "" && kind === "Namespace");
  const first = own.filter(({ name }) => !exists(name) && objects.some(({ metadata }) => metadata.namespace === name));
  const absent = [...new Set(destinations.map(({ namespace }) => namespace))].filter(
    (namespace) => namespace && !exists(namespace) && !own.some(({ name }) => name === namespace),
  );
  const warnings = [
    ...kindWarnings(destinations),
    ...absent.map((name) => `namespace ${name} must exist first: neither the manifests nor the sources have it`),
    ...first.map(({ name }) => namespaceFirstWarning(name, install.method)),
  ];
  return {
    allowed: missing.length === 0,
    missing,
    warnings,
    roles: [...first.map(({ object }) => object), ...objects],
  };
}

/** kubectl keeps the order of the files. Helm sorts by kind. */
function inSendingOrder(destinations: Destination[], { method }: Install): Destination[] {
  if (method !== "helm") return destinations;
  return destinations
    .filter(({ object }) => isInstalledByHelm(object))
    .sort((a, b) => HELM_RBAC_ORDER.indexOf(a.kind) - HELM_RBAC_ORDER.indexOf(b.kind));
}

function* findGaps(model: AccessModel, user: UserInfo, install: Install, all: readonly Destination[]): Iterable<Gap> {
  const refused = (requested: readonly Attributes[], place: string): ScopedRule[] =>
    requested
      .filter((attributes) => model.decide({ user, action: attributes }).decision !== "allow")
      .map((attributes) => permissionFor(attributes) ?? throwUnaddressable(place));
  if (install.method === "helm")
    yield { reason: "release", permissions: refused(releaseRequests(install.defaultNamespace), "the release") };
  const walk = new GrantingWalk(model, user, install.method);
  for (const destination of all) {
    const { kind, namespace, name, file, line } = destination;
    const object = { kind, namespace, name, file, line };
    // A file among the sources may be one of those that are still to be installed.
    const requests = requestsFor(destination, install.method, isLive(model, destination));
    yield { reason: "write", object, permissions: mergePermissions(refused(requests, `${file}:${line}`)) };
    const gap = walk.gapAt(destination);
    if (gap) yield { object, ...withAdminCaution(gap), permissions: mergePermissions(gap.permissions) };
  }
}

function isLive(model: AccessModel, destination: Destination): boolean {
  const item = model.find(destination);
  return item?.origin.from === "cluster" && item.object.apiVersion === destination.object.apiVersion;
}

function throwUnaddressable(place: string): never {
  throw new UsageError(`${place}: no server has such a namespace, API group or resource; correct the object`);
}

function withAdminCaution(gap: GrantingGap): GrantingGap {
  const rules = gap.permissions.map(({ rule }) => rule);
  const isAll = gap.reason === "hold" && [...uncoveredRules(rules, EVERYTHING.slice(0, 1))].length === 0;
  return isAll ? { ...gap, caution: "One of the roles grants every verb on every resource." } : gap;
}

function kindWarnings(destinations: readonly Destination[]): string[] {
  const byKind = new Map(destinations.toReversed().map((each) => [`${each.group}/${each.kind}`, each]));
  return [...byKind.values()].reverse().flatMap(({ guessed, file, line, kind, group, resource, namespace }) => {
    if (kind.startsWith("ValidatingAdmissionPolicy"))
      return `${file}:${line}: if a ${kind} has parameters, its author also needs get on them, which is not checked`;
    if (!guessed) return [];
    const guess = `${namespace ? "namespaced" : "cluster-wide"} resource ${resource}${group && `.${group}`}`;
    return `${file}:${line}: nothing defines ${kind}, so it is guessed to be the ${guess}; give its definition with -f`;
  });
}

function namespaceFirstWarning(namespace: string, method: InstallMethod): string {
  const adoption = method === "helm" ? ", and helm then needs --take-ownership" : "";
  return `the roles come with the manifests' Namespace ${namespace}, since a Role cannot be made before it${adoption}`;
}

/**
 * An FNV-1a hash for the roles' name. Roles that fill other gaps get another name, so applying them never replaces
 * earlier ones.
 */
function digestOf(permissions: readonly ScopedRule[]): string {
  const bytes = new TextEncoder().encode(JSON.stringify(permissions));
  const hash = bytes.reduce((sum, byte) => Math.imul(sum ^ byte, 0x01000193), 0x811c9dc5);
  return (hash >>> 0).toString(16).padStart(8, "0");
}
