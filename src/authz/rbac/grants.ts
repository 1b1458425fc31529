// Bindings, broken into one grant for each subject and indexed by namespace and subject.

import type { BindingSubject, RoleBinding } from "../../model/types/rbac.ts";
import { serviceAccountUsername, type UserInfo } from "../../model/users.ts";
import type { Change } from "../../store/cluster.ts";
import type { ObjectName } from "../evidence.ts";

const FEW_GROUPS = 8;

export interface Grant {
  /** The same object in all the grants of one binding. */
  readonly binding: ObjectName;
  readonly subject: BindingSubject;
  readonly role: ObjectName;
}

/** The grants of one kind of binding. */
export class Grants {
  readonly #kind: string;
  /** A ServiceAccount is indexed by its username. */
  readonly #ofUsers = new GrantsBySubject();
  readonly #ofGroups = new GrantsBySubject();

  constructor(kind: "RoleBinding" | "ClusterRoleBinding") {
    this.#kind = kind;
  }

  get size(): number {
    return this.#ofUsers.size + this.#ofGroups.size;
  }

  /** Gives the first result that `visit` has for a grant of this user in this namespace. */
  find<T>(user: UserInfo, namespace: string, visit: (grant: Grant) => T | undefined): T | undefined {
    let found = firstResult(this.#ofUsers.values(namespace, user.username), visit);
    for (const group of user.groups) found ??= firstResult(this.#ofGroups.values(namespace, group), visit);
    return found;
  }

  /** As `find`, but passes over a subject's further grants of one role, which can add no permission. */
  findByRole<T>(user: UserInfo, namespace: string, visit: (grant: Grant) => T | undefined): T | undefined {
    let found = firstResult(this.#ofUsers.oneForEachRole(namespace, user.username), visit);
    // A review can name one group any number of times.
    const groups = user.groups.length > FEW_GROUPS ? new Set(user.groups) : user.groups;
    for (const group of groups) found ??= firstResult(this.#ofGroups.oneForEachRole(namespace, group), visit);
    return found;
  }

  all(): Grant[] {
    return [...this.#ofUsers.all(), ...this.#ofGroups.all()];
  }

  update({ namespace, name, before, after }: Change<RoleBinding>): void {
    const binding = { kind: this.#kind, namespace, name };
    for (const { subject } of buildGrants(binding, before)) {
      this.#indexFor(subject).delete(namespace, subjectKey(subject), name);
    }
    for (const grant of buildGrants(binding, after)) {
      this.#indexFor(grant.subject).set(namespace, subjectKey(grant.subject), grant);
    }
  }

  #indexFor({ kind }: BindingSubject): GrantsBySubject {
    return kind === "Group" ? this.#ofGroups : this.#ofUsers;
  }
}

/** The grants of a subject that several bindings name, by the binding's name. */
class SeveralGrants extends Map<string, Grant> {
  /** Worked out on first use after a change. */
  oneForEachRole: Grant[] | undefined;
}

/** Most subjects have one binding in a namespace. Holding that without a Map halves the memory of a long list. */
class GrantsBySubject {
  readonly #namespaces = new Map<string, Map<string, Grant | SeveralGrants>>();

  get size(): number {
    let size = this.#namespaces.size;
    for (const subjects of this.#namespaces.values()) size += subjects.size;
    return size;
  }

  values(namespace: string, subject: string): Iterable<Grant> {
    const held = this.#namespaces.get(namespace)?.get(subject);
    return held instanceof SeveralGrants ? held.values() : held ? [held] : [];
  }

  oneForEachRole(namespace: string, subject: string): Grant[] {
    const held = this.#namespaces.get(namespace)?.get(subject);
    if (!(held instanceof SeveralGrants)) return held ? [held] : [];
    held.oneForEachRole ??= firstOfEachRole(held.values());
    return held.oneForEachRole;
  }

  *all(): Iterable<Grant> {
    for (const [namespace, subjects] of this.#namespaces) {
      for (const subject of subjects.keys()) yield* this.values(namespace, subject);
    }
  }

  set(namespace: string, subject: string, grant: Grant): void {
    const subjects = this.#namespaces.get(namespace) ?? new Map<string, Grant | SeveralGrants>();
    const held = subjects.get(subject);
    if (held instanceof SeveralGrants) held.set(grant.binding.name, grant).oneForEachRole = undefined;
    else if (!held) subjects.set(subject, grant);
    else subjects.set(subject, new SeveralGrants().set(held.binding.name, held).set(grant.binding.name, grant));
    this.#namespaces.set(namespace, subjects);
  }

  delete(namespace: string, subject: string, binding: string): void {
    const subjects = this.#namespaces.get(namespace);
    const held = subjects?.get(subject);
    if (!subjects || !held) return;
    if (held instanceof SeveralGrants) {
      held.delete(binding);
      held.oneForEachRole = undefined;
    }
    if (held instanceof SeveralGrants ? held.size === 0 : held.binding.name === binding) subjects.delete(subject);
    if (subjects.size === 0) this.#namespaces.delete(namespace);
  }
}

function firstOfEachRole(grants: Iterable<Grant>): Grant[] {
  const seen = new Map<string, Set<string>>();
  const first: Grant[] = [];
  for (const grant of grants) {
    const names = seen.get(grant.role.kind) ?? new Set<string>();
    if (names.has(grant.role.name)) continue;
    seen.set(grant.role.kind, names.add(grant.role.name));
    first.push(grant);
  }
  return first;
}

export function buildGrants(binding: ObjectName, object: RoleBinding | undefined): Grant[] {
  const { kind = "", name = "" } = object?.roleRef ?? {};
  const role = { kind, namespace: kind === "Role" ? binding.namespace : "", name };
  return (object?.subjects ?? [])
    .map((subject) => withNamespace(subject, binding.namespace))
    .filter(isValidSubject)
    .map((subject) => ({ binding, subject, role }));
}

function withNamespace(subject: BindingSubject, namespace: string): BindingSubject {
  return subject.kind === "ServiceAccount" && !subject.namespace ? { ...subject, namespace } : subject;
}

function isValidSubject({ kind, namespace, name }: BindingSubject): boolean {
  return Boolean(name) && (kind === "User" || kind === "Group" || (kind === "ServiceAccount" && Boolean(namespace)));
}

function subjectKey({ kind, namespace = "", name = "" }: BindingSubject): string {
  return kind === "ServiceAccount" ? serviceAccountUsername(namespace, name) : name;
}

function firstResult<T>(grants: Iterable<Grant>, visit: (grant: Grant) => T | undefined): T | undefined {
  for (const grant of grants) {
    const result = visit(grant);
    if (result !== undefined) return result;
  }
  return undefined;
}
