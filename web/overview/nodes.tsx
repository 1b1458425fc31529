// The overview's list of nodes, with what each one's credential reaches.
import type { VNode } from "preact";
import type { GainCounts, NodeReach } from "../../src/analysis/overview/nodes.ts";
import { countedWithCommas, formatCount } from "../../src/base/phrases.ts";
import { useExplorer } from "../context.ts";
import { SubjectLink } from "../parts/index.ts";
import { Escalation, GraphLink } from "./escalation.tsx";
import { BoundedTable, Section } from "./section.tsx";

const COLUMNS = [
  ["Node", "name"],
  ["Pods", "figure"],
  ["Accounts", "figure"],
  ["Secrets", "secrets"],
  "Becomes cluster-admin",
  ["Reach", "link"],
] as const;

export function Nodes(): VNode {
  const { nodes } = useExplorer().overview;
  return (
    <Section
      id="nodes"
      title="Nodes that reach the most"
      hint="What a node's credential gets, through its pods and onward"
    >
      {nodes.length > 0 ? (
        <BoundedTable id="nodes" rows={nodes} columns={COLUMNS} cells={nodeCells} />
      ) : (
        <p>
          The sources have no nodes, and no pod that is placed on one. Explore a cluster or a dump of one to see this.
        </p>
      )}
    </Section>
  );
}

function nodeCells({ name, pods, escalation, counts }: NodeReach): (VNode | string)[] {
  const subject = { kind: "Node", name } as const;
  return [
    <SubjectLink subject={subject} />,
    formatCount(pods),
    counts ? formatCount(counts.serviceAccounts) : "all",
    counts ? secretsText(counts) : "all",
    escalation ? (
      <div class="overview-verdict">
        <span class="badge danger">Yes</span>{" "}
        {escalation.length > 0 ? <Escalation steps={escalation} /> : "by its own rights"}
      </div>
    ) : (
      <span class="muted">No</span>
    ),
    <GraphLink subject={subject} />,
  ];
}

function secretsText({ secrets, namespaces }: GainCounts): string {
  if (namespaces === "all") return "all";
  if (namespaces === 0) return formatCount(secrets);
  return `all in ${countedWithCommas(namespaces, "namespace")}${secrets > 0 ? `, and ${formatCount(secrets)}` : ""}`;
}
