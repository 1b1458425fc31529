// Bindings, broken into one grant for each subject and indexed by namespace and subject.

import type { BindingSubject, RoleBinding } from "../../model/types/rbac.ts";
import { serviceAccountUsername, type UserInfo } from "../../model/users.ts";
import type { Change } from "../../store/cluster.ts";
import type { ObjectName } from "../evidence.ts";
import { TripleMap } from "../triple-map.ts";

export interface Grant {
  /** The same object in all the grants of one binding. */
  readonly binding: ObjectName;
  readonly subject: BindingSubject;
  readonly role: ObjectName;
}

/** The grants of one kind of binding. */
export class Grants {
  readonly #kind: string;
  /** Both by namespace, subject and binding. A ServiceAccount is indexed by its username. */
  readonly #ofUsers = new TripleMap<Grant>();
  readonly #ofGroups = new TripleMap<Grant>();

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

  all(): Grant[] {
    return [...this.#ofUsers.all(), ...this.#ofGroups.all()];
  }

  update({ namespace, name, before, after }: Change<RoleBinding>): void {
    const binding = { kind: this.#kind, namespace, name };
    for (const { subject } of buildGrants(binding, before)) {
      this.#indexFor(subject).delete(namespace, subjectKey(subject), name);
    }
    for (const grant of buildGrants(binding, after)) {
      this.#indexFor(grant.subject).set(namespace, subjectKey(grant.subject), name, grant);
    }
  }

  #indexFor({ kind }: BindingSubject): TripleMap<Grant> {
    return kind === "Group" ? this.#ofGroups : this.#ofUsers;
  }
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
