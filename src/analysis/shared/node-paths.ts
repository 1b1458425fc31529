// What the Node authorizer allows, found by asking it about every request that it could allow.

import { distinct } from "../../base/collections.ts";
import type { Attributes, ResourceAttributes } from "../../model/attributes.ts";
import { resourceId } from "../../model/objects.ts";
import { SIGNING_REQUESTS } from "../../model/types/certificates.ts";
import { NODES, SERVICE_ACCOUNTS } from "../../model/types/core.ts";
import { PODS } from "../../model/types/pod.ts";
import { CSI_NODES, LEASES, PERSISTENT_VOLUME_CLAIMS, RESOURCE_SLICES } from "../../model/types/storage.ts";
import type { Feature } from "../../model/versions/features.ts";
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
  ["podcertificaterequests.certificates.k8s.io", "only requests for the node's own pods"],
]);
/** What is left of a restriction in the versions that lack a feature. */
const EARLIER_RESTRICTIONS = new Map<string, { lacking: Feature; limit?: string }>([
  [
    SERVICE_ACCOUNTS,
    {
      lacking: "ServiceAccountNodeAudienceRestriction",
      limit: "only tokens that are bound to a pod on the node, but for any audience",
    },
  ],
  [SIGNING_REQUESTS, { lacking: "KubeletCSRNameRestriction" }],
]);

/** Says how NodeRestriction admission limits a node's write that an authorizer has allowed. */
export function nodeRestrictionNote(model: AccessModel, attributes: Attributes): string | undefined {
  if (attributes.path !== undefined || !WRITES.includes(attributes.verb)) return undefined;
  const id = resourceId(attributes.group, attributes.resource);
  if (id === SERVICE_ACCOUNTS && attributes.subresource !== "token") return undefined;
  if (id === SIGNING_REQUESTS && attributes.verb !== "create") return undefined;
  const earlier = EARLIER_RESTRICTIONS.get(id);
  const limit = earlier && !model.hasFeature(earlier.lacking) ? earlier.limit : RESTRICTIONS.get(id);
  return limit && `NodeRestriction admission still judges a node's write, and allows ${limit}`;
}

/** The paths of all nodes, or of `only` one, in the request's own namespace. */
export function nodePaths(model: AccessModel, attributes: Attributes, only?: string): NodePath[] {
  if (attributes.path !== undefined) return [];
  const edges = [...nodeEdgesTo(model, attributes, only)].filter(({ namespace }) => namespace === attributes.namespace);
  return pathsAmong(model, attributes, only, edges);
}

/** Like `nodePaths`, given the node graph's edges in the request's namespace. */
export function pathsAmong(
  model: AccessModel,
  attributes: ResourceAttributes,
  only: string | undefined,
  edges: readonly { node: string; name: string }[],
): NodePath[] {
  const unconditional = pathOf(model, only ?? EVERY_NODE, attributes, attributes.name);
  if (unconditional) return [unconditional];
  const owners = only ? [only] : attributes.name ? [attributes.name] : model.nodes();
  const candidates = [...owners.map((node) => ({ node, name: node })), ...edges];
  return distinct(candidates, ({ node, name }) => JSON.stringify([node, name]))
    .filter(({ name }) => attributes.name === "" || name === attributes.name)
    .flatMap(({ node, name }) => pathOf(model, node, attributes, name) ?? []);
}

/** The node graph's edges to objects of the request's resource. */
export function* nodeEdgesTo(
  model: AccessModel,
  { group, resource }: ResourceAttributes,
  only?: string,
): Iterable<{ node: string; namespace: string; name: string }> {
  for (const edge of model.nodeGraph.allTo(resourceId(group, resource))) if (!only || edge.node === only) yield edge;
}

function pathOf(model: AccessModel, node: string, attributes: ResourceAttributes, name: string): NodePath | undefined {
  const user = userOf({ kind: "Node", name: node });
  const verdict = model.nodeAuthorizer.authorize({ user, action: { ...attributes, name } });
  if (verdict.decision !== "allow") return undefined;
  const { because } = verdict;
  if (node === EVERY_NODE && !(because.by === "node-rule" && because.scope === "any")) return undefined;
  return { node, path: name === attributes.name ? because : { ...because, names: [name] } };
}
