// The Node authorizer.
// Upstream: k8s.io/kubernetes/plugin/pkg/auth/authorizer/node/node_authorizer.go.

import type { AccessRequest, ResourceAttributes } from "../../model/attributes.ts";
import { DEFAULT_KUBE_VERSION } from "../../model/kube-version.ts";
import { resourceId } from "../../model/objects.ts";
import { nodeNameOf, type UserInfo } from "../../model/users.ts";
import { type HeldRules, type LocalAuthorizer, NO_OPINION, NO_RULES, type Verdict } from "../authorizer.ts";
import type { Evidence } from "../evidence.ts";
import type { NodeGraph } from "./node-graph.ts";
import { type NodeRules, nodeRulesOf } from "./node-rules.ts";

/** Allows a node what it needs to run its own pods. It never denies, so RBAC can add to it. */
export class NodeAuthorizer implements LocalAuthorizer {
  readonly ruleFor: NodeRules;
  readonly #graph: NodeGraph;

  constructor(graph: NodeGraph, version = DEFAULT_KUBE_VERSION) {
    this.ruleFor = nodeRulesOf(version);
    this.#graph = graph;
  }

  authorize({ user, action: attributes }: AccessRequest): Verdict {
    const node = nodeNameOf(user);
    const because = node && attributes.path === undefined ? this.#evidenceFor(node, attributes) : undefined;
    return because ? { decision: "allow", because } : NO_OPINION;
  }

  rulesFor(user: UserInfo): HeldRules {
    if (nodeNameOf(user) === undefined) return NO_RULES;
    return { rules: [], incomplete: true, problems: ["what a node may do through its pods cannot be listed as rules"] };
  }

  #evidenceFor(node: string, attributes: ResourceAttributes): Evidence | undefined {
    const { any, named, selected, related } = this.ruleFor(attributes) ?? {};
    const { verb } = attributes;
    if (any?.includes(verb)) return { by: "node-rule", node, scope: "any" };
    if (named?.includes(verb) && attributes.name === node) return { by: "node-rule", node, scope: "own" };
    if (selected?.includes(verb) && selectsNode(attributes, node)) return { by: "node-rule", node, scope: "own" };
    return related?.includes(verb) ? this.#findPath(node, attributes) : undefined;
  }

  #findPath(node: string, { group, resource, namespace, name }: ResourceAttributes): Evidence | undefined {
    // A request without a name is for the whole collection.
    if (name === "") return undefined;
    const [plural = ""] = resource.split("/", 1);
    const chain = this.#graph.chainTo(node, { resource: resourceId(group, plural), namespace, name });
    return chain && { by: "node-tie", node, chain };
  }
}

/** One such term is enough, wherever it stands: the other terms can only narrow the result. */
function selectsNode({ fieldSelector = [] }: ResourceAttributes, node: string): boolean {
  return fieldSelector.some(
    ({ key, operator, values }) =>
      key === "spec.nodeName" && operator === "In" && values?.length === 1 && values[0] === node,
  );
}
