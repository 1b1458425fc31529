import type { VNode } from "preact";
import type { Haul, NodeReach } from "../../src/analysis/overview/nodes.ts";
import { counted, figure } from "../../src/analysis/shared/figures.ts";
import { useExplorer } from "../context.ts";
import { SubjectLink } from "../parts/index.ts";
import { BoundedTable, Section } from "./section.tsx";
import { GraphLink, Way } from "./way.tsx";

const COLUMNS = [
  ["Node", "name"],
  ["Pods", "figure"],
  ["Accounts", "figure"],
  ["Secrets", "secrets"],
  "Ends at cluster-admin, starting with",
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

function nodeCells({ name, pods, way, haul, cutShort }: NodeReach): (VNode | string)[] {
  const least = cutShort ? "≥ " : "";
  const holder = { kind: "Node", name } as const;
  return [
    <SubjectLink holder={holder} />,
    figure(pods),
    haul ? least + figure(haul.accounts) : "all",
    haul ? least + secretsText(haul) : "all",
    way ? (
      <div class="overview-verdict">
        <span class="badge danger">Yes</span> {way.length > 0 ? <Way hops={way} /> : "by its own rights"}
      </div>
    ) : cutShort ? (
      <span class="badge warn">Not searched to the end: open its graph</span>
    ) : (
      <span class="muted">No</span>
    ),
    <GraphLink holder={holder} />,
  ];
}

function secretsText({ secrets, namespaces }: Haul): string {
  if (namespaces === "all") return "all";
  if (namespaces === 0) return figure(secrets);
  return `all in ${counted(namespaces, "namespace")}${secrets > 0 ? `, and ${figure(secrets)}` : ""}`;
}
