// Indexes of roles, ServiceAccounts and grants, for the checks that follow a reference.
import type { ObjectName } from "../../authz/evidence.ts";
import { buildGrants, type Grant } from "../../authz/rbac/grants.ts";
import { grouped } from "../../base/collections.ts";
import { SERVICE_ACCOUNTS } from "../../model/types/core.ts";
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES } from "../../model/types/rbac.ts";
import { type AccessModel, nameOf } from "../shared/access-model.ts";
import { objectText } from "../shared/rule-text.ts";

/** Look-ups by name, so that no check searches the whole inventory for each binding. */
export class References {
  readonly model: AccessModel;
  /** Whether a cluster is among the sources. If not, what they lack may exist all the same. */
  readonly seesCluster: boolean;
  readonly #roles: Map<string, ObjectName[]>;
  readonly #serviceAccounts: Map<string, ObjectName[]>;
  readonly #grants: Map<string, Grant[]>;

  constructor(model: AccessModel) {
    this.model = model;
    this.seesCluster = model.inventory.items.some(({ origin }) => origin.from === "cluster");
    this.#roles = grouped([...model.all(CLUSTER_ROLES), ...model.all(ROLES)].map(nameOf), ({ name }) => name);
    this.#serviceAccounts = grouped(model.all(SERVICE_ACCOUNTS).map(nameOf), ({ name }) => name);
    const bindings = [...model.all(CLUSTER_ROLE_BINDINGS), ...model.all(ROLE_BINDINGS)];
    const grants = bindings.flatMap((binding) => buildGrants(nameOf(binding), binding));
    this.#grants = grouped(grants, ({ role }) => objectText(role));
  }

  rolesNamed(name: string): readonly ObjectName[] {
    return this.#roles.get(name) ?? [];
  }

  serviceAccountsNamed(name: string): readonly ObjectName[] {
    return this.#serviceAccounts.get(name) ?? [];
  }

  /** The cluster-wide ones come first. */
  grantsOfRole(role: ObjectName): readonly Grant[] {
    return this.#grants.get(objectText(role)) ?? [];
  }
}
