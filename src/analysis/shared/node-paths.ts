// What the Node authorizer allows, found by putting to it every request that it could allow.
import { NodeAuthorizer } from "../../authz/node/node-authorizer.ts";
import type { Attributes, ResourceAttributes } from "../../model/attributes.ts";
import { resourceId } from "../../model/objects.ts";
import { SIGNING_REQUESTS } from "../../model/types/certificates.ts";
import { NODES, SERVICE_ACCOUNTS } from "../../model/types/core.ts";
import { PODS } from "../../model/types/pod.ts";
import { CSI_NODES, LEASES, PERSISTENT_VOLUME_CLAIMS, RESOURCE_SLICES } from "../../model/types/storage.ts";
import type { AccessModel } from "./access-model.ts";
import type { Path } from "./paths.ts";
import { userOf } from "./subjects.ts";

/** Stands for every node, known or not. No node can have this name. */
export const EVERY_NODE = "*";

export interface NodePath {
  readonly node: string;
  readonly path: Path;
}

const WRITES = ["create", "update", "patch", "delete", "deletecollection"];
const OWN_NAME = "only the one that has the node's name";
const RESTRICTIONS = new Map<string, string>([
  [NODES, "only the node's own, without changing its taints or reserved labels"],
  [PODS, "only to create mirror pods, and to report on, evict or delete the node's own pods"],
  [PERSISTENT_VOLUME_CLAIMS, "only the status fields that report a resize"],
  [SERVICE_ACCOUNTS, "only tokens that are bound to a pod on the node, for that pod's audiences"],
  [LEASES, `${OWN_NAME}, in kube-node-lease`],
  [CSI_NODES, OWN_NAME],
  [RESOURCE_SLICES, "only those that are assigned to the node"],
  [SIGNING_REQUESTS, "a kubelet certificate only in the node's own name"],
]);

/** What admission leaves of a node's write that an authorizer has allowed. */
export function nodeRestrictionNote(action: Attributes): string | undefined {
  if (action.path !== undefined || !WRITES.includes(action.verb)) return undefined;
  const id = resourceId(action.group, action.resource);
  if (id === SERVICE_ACCOUNTS && action.subresource !== "token") return undefined;
  if (id === SIGNING_REQUESTS && action.verb !== "create") return undefined;
  const limit = RESTRICTIONS.get(id);
  return limit && `NodeRestriction admission still judges a node's write, and allows ${limit}`;
}

/** The paths of all nodes, or of one, in the action's own namespace. */
export function nodePaths(model: AccessModel, action: Attributes, only?: string): NodePath[] {
  if (action.path !== undefined) return [];
  const ties = [...tiesTo(model, action, only)].filter(({ namespace }) => namespace === action.namespace);
  return pathsAmong(model, action, only, ties);
}

/** `ties` are those of the action's namespace. */
export function pathsAmong(
  model: AccessModel,
  action: ResourceAttributes,
  only: string | undefined,
  ties: readonly { node: string; name: string }[],
): NodePath[] {
  const unconditional = pathOf(model, only ?? EVERY_NODE, action, action.name);
  if (unconditional) return [unconditional];
  const owners = only ? [only] : action.name ? [action.name] : model.nodes();
  const candidates = [...owners.map((node) => ({ node, name: node })), ...ties];
  return [...new Map(candidates.map((each) => [JSON.stringify([each.node, each.name]), each])).values()]
    .filter(({ name }) => action.name === "" || name === action.name)
    .flatMap(({ node, name }) => pathOf(model, node, action, name) ?? []);
}

export function* tiesTo(
  model: AccessModel,
  { group, resource }: ResourceAttributes,
  only?: string,
): Iterable<{ node: string; namespace: string; name: string }> {
  for (const tie of model.ties.allTo(resourceId(group, resource))) if (!only || tie.node === only) yield tie;
}

function pathOf(model: AccessModel, node: string, action: ResourceAttributes, name: string): NodePath | undefined {
  const user = userOf({ kind: "Node", name: node });
  const verdict = new NodeAuthorizer(model.ties).authorize({ user, action: { ...action, name } });
  if (verdict.decision !== "allow") return undefined;
  const { because } = verdict;
  if (node === EVERY_NODE && !(because.by === "node-rule" && because.scope === "any")) return undefined;
  return { node, path: name === action.name ? because : { ...because, names: [name] } };
}
