// Turns the evidence for a decision into one line of text.
import { MASTERS } from "../model/users.ts";
import type { Verdict } from "./authorizer.ts";
import type { Evidence, ObjectName, RbacEvidence } from "./evidence.ts";

/** The reason that a webhook gave, or else the evidence as text. */
export function reasonOf(verdict: Verdict): string | undefined {
  return verdict.reason ?? (verdict.decision === "no-opinion" ? undefined : explain(verdict.because));
}

export function explain(evidence: Evidence): string {
  switch (evidence.by) {
    case "masters":
      return `allowed as a member of the group ${quote(MASTERS)}`;
    case "always-allow":
      return "AlwaysAllow: every request is allowed";
    case "rbac":
      return explainGrant(evidence);
    case "abac":
      return `ABAC: allowed by line ${evidence.line} of the policy file`;
    case "webhook":
      return `Webhook: decided by ${quote(evidence.name)}`;
    case "node-tie":
      return `Node: allowed by the node graph: ${[`Node ${quote(evidence.node)}`, ...evidence.chain.map(formatObject)].join(" -> ")}`;
    case "node-rule":
      return evidence.scope === "own"
        ? `Node: allowed because the request is limited to what belongs to Node ${quote(evidence.node)}`
        : `Node: allowed for every node, and so for Node ${quote(evidence.node)}`;
  }
}

/** In Kubernetes' own form, name before namespace, because tools that read audit logs parse it. */
function explainGrant({ binding, role, subject, aggregatedFrom }: RbacEvidence): string {
  const bindingName = nameThenNamespace(binding.name, binding.namespace);
  const subjectName = nameThenNamespace(subject.name ?? "", subject.kind === "ServiceAccount" ? subject.namespace : "");
  const origin = aggregatedFrom === undefined ? "" : `, by a rule aggregated from ClusterRole ${quote(aggregatedFrom)}`;
  return `RBAC: allowed by ${binding.kind} ${bindingName} of ${role.kind} ${quote(role.name)} to ${subject.kind} ${subjectName}${origin}`;
}

function nameThenNamespace(name: string, namespace: string | undefined): string {
  return quote(namespace ? `${name}/${namespace}` : name);
}

function formatObject({ kind, namespace, name }: ObjectName): string {
  return `${kind} ${quote(namespace ? `${namespace}/${name}` : name)}`;
}

/** Names can hold any character. None may break the line or steer a terminal. */
function quote(text: string): string {
  return JSON.stringify(text).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (hidden) => {
    return `\\u{${hidden.codePointAt(0)?.toString(16)}}`;
  });
}
