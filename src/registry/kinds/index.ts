import type { ResourceType } from "../../model/kinds.ts";
import type { ResourceId } from "../../model/objects.ts";
import { NAMESPACES, NODES, SECRETS, SERVICE_ACCOUNTS } from "../../model/types/core.ts";
import { DEFINITIONS } from "../../model/types/definitions.ts";
import { PODS } from "../../model/types/pod.ts";
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES } from "../../model/types/rbac.ts";
import type { Store } from "../../store/store.ts";
import { definitionRules } from "../custom/definition-rules.ts";
import type { KindRules } from "../kind-rules.ts";
import { namespaceRules } from "./namespace.ts";
import { nodeRules } from "./node.ts";
import { podRules } from "./pod.ts";
import { bindingRules, roleRules } from "./rbac.ts";
import { secretRules } from "./secret.ts";

/** The rules of each built-in kind that has some of its own. */
export function builtInRules(store: Store): (type: ResourceType) => KindRules {
  const byResource = new Map<ResourceId, unknown>([
    [DEFINITIONS, definitionRules(store)],
    [NAMESPACES, namespaceRules],
    [NODES, nodeRules],
    [PODS, podRules],
    [SECRETS, secretRules],
    [SERVICE_ACCOUNTS, { returnsDeleted: true, finalizersNeedDomain: true }],
    [ROLES, roleRules],
    [CLUSTER_ROLES, roleRules],
    [ROLE_BINDINGS, bindingRules],
    [CLUSTER_ROLE_BINDINGS, bindingRules],
  ]) as Map<ResourceId, KindRules>;
  return (type) => byResource.get(type.id) ?? {};
}
