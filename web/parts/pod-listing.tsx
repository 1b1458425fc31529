import type { VNode } from "preact";
import type { TargetPod } from "../../src/analysis/reach/pods.ts";
import { useExplorer } from "../context.ts";
import { ObjectLink, SubjectLink } from "./links.tsx";
import { Listing } from "./listing.tsx";
import { Origin } from "./origin.tsx";

export function PodListing({ title, pods }: { title: string; pods: readonly TargetPod[] }): VNode {
  const { model } = useExplorer();
  const cells = ({ object, account, pod: { spec } }: TargetPod): (VNode | string)[] => [
    <ObjectLink name={object} />,
    <SubjectLink holder={{ kind: "ServiceAccount", namespace: object.namespace, name: account }} />,
    spec?.nodeName ? (
      <SubjectLink holder={{ kind: "Node", name: spec.nodeName }} />
    ) : (
      <span class="muted">no node yet</span>
    ),
    <Origin origin={model.find(object)?.origin} />,
  ];
  return (
    <Listing
      title={title}
      columns={["Pod or workload", "Runs as", "On", "Source"]}
      rows={pods}
      cells={cells}
      empty="The sources have none."
    />
  );
}
