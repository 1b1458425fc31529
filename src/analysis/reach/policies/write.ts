// A request as a step describes it, and what the API's types say about it.
import type { GroupVersionKind, KubeObject, StringMap } from "../../../model/objects.ts";
import { CLUSTER_ROLES, ROLES, type RoleBinding } from "../../../model/types/rbac.ts";
import type { AccessModel } from "../../shared/access-model.ts";

/** One request that admission sees. */
export interface Write {
  readonly operation: "CREATE" | "UPDATE" | "DELETE" | "CONNECT";
  /** Such as `deployments.apps` or `pods/exec`. */
  readonly resource: string;
  readonly namespace: string;
  /** Absent where the attacker picks the name. */
  readonly name?: string;
  /**
   * Only the fields on which the step depends. Every field that is absent here, and every further item of a list, is
   * the attacker's choice.
   */
  readonly object?: Partial<KubeObject>;
  /** Labels that the step depends on the object not having. Only for an object that always has others. */
  readonly absentLabels?: readonly string[];
  /** As the inventory has it, which is without the fields that are not kept. */
  readonly oldObject?: KubeObject;
  /** Whatever the attacker does to the old object first, it still has the labels of one of these. */
  readonly oldLabels?: readonly StringMap[];
  /** Set if a controller sends it for the attacker, as the pod of a Deployment. */
  readonly byController?: boolean;
}

/** The resource that a write is sent to. */
export interface WrittenResource {
  /** Without the subresource, such as `deployments.apps`. */
  readonly id: string;
  readonly group: string;
  readonly resource: string;
  readonly subresource: string;
  readonly namespaced: boolean;
  /** Those that are served. Empty for a custom resource whose CRD is not in the sources. */
  readonly versions: readonly string[];
  /** The kind of the request's body, as far as it is known. */
  readonly kind: Partial<GroupVersionKind>;
}

export function resolveResource(model: AccessModel, write: Write): WrittenResource {
  const [id = "", subresource = ""] = write.resource.split("/");
  const [resource = "", ...labels] = id.split(".");
  const served = model.types.filter((type) => type.id === id);
  const [type] = served;
  const { group, version, kind } =
    (subresource ? type?.subresources.find(({ name }) => name === subresource)?.kind : type) ?? {};
  return {
    id,
    group: labels.join("."),
    resource,
    subresource,
    namespaced: type?.namespaced ?? write.namespace !== "",
    versions: served.map((each) => each.version),
    kind: { group, kind, version: served.length === 1 ? version : undefined },
  };
}

/** Undefined where the attacker picks it. */
export function nameOfWrite({ name, oldObject }: Write): string | undefined {
  return (name ?? oldObject?.metadata.name) || undefined;
}

/** A role that the sources do not have is one that the attacker makes, under a name that suits the policies. */
export function withoutNewRoleName(model: AccessModel, write: Write): Write {
  const { operation, resource, namespace, oldObject } = write;
  if (operation === "UPDATE" && !oldObject && (resource === ROLES || resource === CLUSTER_ROLES))
    return { ...write, name: undefined };
  const { roleRef } = (write.object ?? {}) as Partial<RoleBinding>;
  const { kind = "", name = "" } = roleRef ?? {};
  if (!roleRef || model.find({ kind, name, namespace: kind === "Role" ? namespace : "" })) return write;
  const object: Partial<RoleBinding> = { ...write.object, roleRef: { ...roleRef, name: undefined } };
  return { ...write, object };
}
