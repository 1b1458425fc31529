// Everything that keeps an identity from installing some manifests, found by playing the install.
import { uncoveredRules } from "../../authz/rbac/coverage.ts";
import { distinct, grouped } from "../../base/collections.ts";
import type { KubeObject } from "../../model/objects.ts";
import { SYSTEM_NAMESPACES } from "../../model/types/core.ts";
import { EVERYTHING, type Role } from "../../model/types/rbac.ts";
import type { UserInfo } from "../../model/users.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { ruleText } from "../shared/rule-text.ts";
import { mergePermissions, type ScopedRule } from "../shared/scoped-rules.ts";
import { smallestRoles } from "../shared/smallest-roles.ts";
import { subjectOf } from "../shared/subjects.ts";
import { unseenWarnings, withExisting, writtenBy } from "./existing.ts";
import { helmScript, ownedByRelease, releaseNamespace, withOwnership } from "./helm.ts";
import { kubectlScript } from "./kubectl.ts";
import { type Destination, isNamespace, resolveDestinations } from "./objects.ts";
import { namespacesInUse, readsLiveCluster } from "./sources.ts";
import { type Gap, type Install, type Play, placeOf, type Reason, type Refusal, type Script } from "./steps.ts";

export interface Preflight {
  /** Nothing is missing, no refusal stops the install, and nothing is unproven unless the user accepts that. */
  readonly allowed: boolean;
  readonly missing: Gap[];
  /** What would be refused even with the roles. */
  readonly refusals: Refusal[];
  /** What the install depends on and the sources do not tell. Each is among the warnings too. */
  readonly unproven: string[];
  readonly warnings: string[];
  /**
   * The roles and bindings that fill the gaps. Before them come the install's Namespaces that must exist to hold a
   * Role.
   */
  readonly roles: KubeObject[];
}

/** Neither a "yes" nor a "no": only what is unproven stands in the way. */
export function isUndecided(answer: Preflight): boolean {
  return !answer.allowed && !isStopped(answer);
}

function isStopped({ missing, refusals }: Pick<Preflight, "missing" | "refusals">): boolean {
  return missing.length > 0 || refusals.some(({ stopsInstall }) => stopsInstall);
}

/** A play seldom finds anything after the third. */
const MAX_PLAYS = 6;

/** The last play is always one with just the sources and the roles that are returned. */
export async function preflight(model: AccessModel, user: UserInfo, given: Install, play: Play): Promise<Preflight> {
  const install = resolveInstall(model, given);
  const existing = await install.lookUp?.([...install.manifests, ...(install.repeated ?? [])]);
  const planned = install.method === "helm" ? helmScript(model, install, existing) : kubectlScript(model, install);
  const script = withExisting(planned, install, existing);
  const conflicts = aggregationConflicts(install);
  const { own, absent } = sortNamespaces(model, install, script);
  const assumed = absent.map(({ namespace: name }) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } }));
  const gaps: Gap[] = [];
  for (let plays = 1; ; plays++) {
    const objects = rolesFor(gaps, user);
    const first = own.filter(({ name }) => objects.some(({ metadata }) => metadata.namespace === name));
    const roles = [...first.map((each) => namespaceForRoles(each, install)), ...objects];
    const outcome = await play(script, [...assumed, ...roles]);
    const fresh = outcome.gaps.filter((gap) => !isFilled(gap, gaps));
    if (fresh.length > 0 && plays < MAX_PLAYS) {
      gaps.push(...withoutDependent(fresh));
      continue;
    }
    const [isLive, inUse] = [readsLiveCluster(model), namespacesInUse(model)];
    const refusals = distinct([
      ...(isLive ? absent.map(missingNamespace) : []),
      ...outcome.refusals,
      ...(install.clientSide ? [] : namelessRefusals(script)),
      ...conflicts,
      ...outcome.gaps.slice(0, 1).map(lostAccess),
    ]);
    const unproven = distinct([
      ...(install.isPartial ? ["a blind spot hides a part of the manifests, which was not played"] : []),
      ...kindWarnings(install),
      ...exportWarnings(install),
      ...(install.previous && conflicts.length > 0 ? ["the upgrade succeeds only if it forces conflicts"] : []),
      ...(isLive ? [] : absent.filter((each) => !inUse.has(each.namespace))).map(
        (each) => missingNamespace(each).message,
      ),
      ...outcome.unproven,
    ]);
    const warnings = distinct([
      ...unproven,
      ...first.map((each) => namespaceFirstWarning(each, install)),
      ...unseenWarnings(script, existing),
      ...outcome.warnings,
    ]);
    const missing = inOrderOf(script, mergeGaps(gaps));
    const allowed = !isStopped({ missing, refusals }) && (unproven.length === 0 || Boolean(install.acceptBlindSpots));
    return { allowed, missing, refusals, unproven, warnings, roles };
  }
}

/** A CRD of any version of the manifests defines its kind for all of them. */
function resolveInstall({ types }: AccessModel, given: Install): Install<Destination> {
  const { manifests, previous, repeated, defaultNamespace } = given;
  const all = resolveDestinations([...manifests, ...(previous ?? []), ...(repeated ?? [])], types, defaultNamespace);
  const take = (part: readonly unknown[]): Destination[] => {
    const taken = all.splice(0, part.length);
    return given.method === "helm" ? withOwnership(taken, given) : taken;
  };
  return {
    ...given,
    manifests: take(manifests),
    previous: previous && take(previous),
    repeated: repeated && take(repeated),
  };
}

/** The namespaces that do not exist yet: those that the install makes, and the first object of each of the others. */
function sortNamespaces(
  model: AccessModel,
  { method, defaultNamespace }: Install<Destination>,
  { before, steps }: Script,
): { own: Destination[]; absent: Destination[] } {
  const [earlier, targets] = [writtenBy(before), writtenBy(steps)];
  const exists = (name: string): boolean =>
    SYSTEM_NAMESPACES.includes(name) ||
    model.find({ kind: "Namespace", namespace: "", name }) !== undefined ||
    earlier.some((each) => (isNamespace(each) ? each.name : each.namespace) === name);
  const own = distinct(
    targets.filter((each) => isNamespace(each) && !exists(each.name)),
    ({ name }) => name,
  );
  const release = { ...releaseNamespace(defaultNamespace), namespace: defaultNamespace, file: "" };
  const absent = distinct([...(method === "helm" ? [release] : []), ...targets], ({ namespace }) => namespace).filter(
    ({ namespace }) => namespace && !exists(namespace) && !own.some(({ name }) => name === namespace),
  );
  return { own, absent };
}

function rolesFor(gaps: readonly Gap[], user: UserInfo): KubeObject[] {
  const permissions = mergePermissions(gaps.flatMap((gap) => gap.permissions));
  const subject = subjectOf({ kind: "User", name: user.username });
  return smallestRoles(permissions, subject, `preflight-${digestOf(permissions)}`).objects;
}

function isFilled({ permissions }: Gap, gaps: readonly Gap[]): boolean {
  const granted = gaps.flatMap((gap) => gap.permissions);
  return permissions.every(({ namespace, rule }) => {
    const held = granted.filter((each) => ["", namespace].includes(each.namespace)).map((each) => each.rule);
    return [...uncoveredRules(held, [rule])].length === 0;
  });
}

/** What the other gaps' permissions may make needless is left for the next play to find again. */
function withoutDependent(gaps: readonly Gap[]): readonly Gap[] {
  const later: Reason[] = gaps.some(({ reason }) => reason === "escalate") ? ["hold", "bind"] : ["bind"];
  const first = gaps.filter(({ reason }) => !later.includes(reason));
  return first.length > 0 ? first : gaps;
}

/** One entry for each object and reason. */
function mergeGaps(gaps: readonly Gap[]): Gap[] {
  const alike = grouped(gaps, ({ reason, object, caution }) => JSON.stringify([reason, object, caution]));
  return Array.from(alike.values(), (same) =>
    withAdminCaution({ ...(same[0] as Gap), permissions: mergePermissions(same.flatMap((gap) => gap.permissions)) }),
  );
}

function inOrderOf({ steps }: Script, gaps: readonly Gap[]): Gap[] {
  const places = distinct(steps.flatMap((step) => (step.target ? JSON.stringify(placeOf(step.target)) : [])));
  const ranks = new Map(places.map((place, index) => [place, index]));
  const rank = ({ object }: Gap): number => ranks.get(JSON.stringify(object)) ?? -1;
  return gaps.toSorted((a, b) => rank(a) - rank(b));
}

function withAdminCaution(gap: Gap): Gap {
  const rules = gap.permissions.map(({ rule }) => rule);
  const isAll = gap.reason === "hold" && [...uncoveredRules(rules, EVERYTHING.slice(0, 1))].length === 0;
  return isAll ? { ...gap, caution: "One of the roles grants every verb on every resource." } : gap;
}

function lostAccess({ object, permissions }: Gap): Refusal {
  const lost = permissions.map(({ rule }) => ruleText(rule)).join("; ");
  const message = `even with the roles it may not ${lost} by then; does the install delete them, or their namespace?`;
  return { object, message, stopsInstall: true };
}

function missingNamespace(target: Destination): Refusal {
  const message = `namespace ${target.namespace} must exist first: neither the manifests nor the sources have it`;
  return { object: target.file ? placeOf(target) : undefined, message, stopsInstall: true };
}

function isInRelease(target: Destination, { method, manifests, repeated = [] }: Install<Destination>): boolean {
  return method === "helm" && [...manifests, ...repeated].includes(target);
}

/** Whoever applies it comes to own its fields, and the installer's later change of one would conflict. So it is bare. */
function namespaceForRoles(target: Destination, install: Install<Destination>): KubeObject {
  const { release, defaultNamespace } = install;
  const bare = { apiVersion: "v1", kind: "Namespace", metadata: { name: target.name } };
  return release && isInRelease(target, install) ? ownedByRelease(bare, release, defaultNamespace) : bare;
}

function namespaceFirstWarning(target: Destination, install: Install<Destination>): string {
  const isForeign = isInRelease(target, install) && !install.release && !install.takeOwnership;
  const adoption = isForeign ? ", and helm then needs --take-ownership; --release avoids that" : "";
  return `the roles come with the install's Namespace ${target.name}, since a Role cannot be made before it${adoption}`;
}

function kindWarnings({ manifests, repeated = [] }: Install<Destination>): string[] {
  const guesses = distinct(
    [...manifests, ...repeated].filter(({ guessed }) => guessed),
    ({ group, kind }) => `${group}/${kind}`,
  );
  return guesses.map(({ file, line, kind, group, resource, namespace }) => {
    const guess = `${namespace ? "namespaced" : "cluster-wide"} resource ${resource}${group && `.${group}`}`;
    return `${file}:${line}: nothing defines ${kind}, so it is guessed to be the ${guess}; give its definition with -f`;
  });
}

/** The cluster comes to own an aggregating role's rules, so a server-side apply that has any, even `[]`, conflicts. */
function aggregationConflicts({ manifests, method, clientSide, once, previous }: Install<Destination>): Refusal[] {
  if (method === "apply" || clientSide || (once && !previous)) return [];
  const message =
    "a second apply conflicts with the rules that the cluster aggregates, unless it has --force-conflicts; leave out rules";
  return manifests
    .filter(
      ({ resource, object }) =>
        resource === "clusterroles" && (object as Role).aggregationRule && (object as Role).rules,
    )
    .map((target) => ({ object: placeOf(target), message, stopsInstall: false }));
}

/** The server takes a uid or a resourceVersion in a write as a precondition. */
function exportWarnings({ manifests }: Install<Destination>): string[] {
  return manifests
    .filter(({ object: { metadata } }) => metadata.uid || metadata.resourceVersion)
    .map(
      ({ file, line }) =>
        `${file}:${line}: with a uid or a resourceVersion, it can be written only over that very object; remove them`,
    );
}

/** Only Helm gets this far with an object that has no name. */
function namelessRefusals({ steps }: Script): Refusal[] {
  const message =
    "it has only a generateName, which Helm 4 sends only with --server-side=false; give it a name, or count that flag or Helm 3 with --client-side";
  return steps.flatMap((step) =>
    step.type === "write" && !step.target.name ? { object: placeOf(step.target), message, stopsInstall: true } : [],
  );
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
