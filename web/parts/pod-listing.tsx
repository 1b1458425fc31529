import type { VNode } from "preact";
import type { SecretUser } from "../../src/analysis/explorer/secret-facts.ts";
import { useExplorer } from "../context.ts";
import { Origin } from "./facts.tsx";
import { ObjectLink, SubjectLink } from "./links.tsx";
import { Listing } from "./listing.tsx";

export function PodListing({ title, pods }: { title: string; pods: readonly SecretUser[] }): VNode {
  const { model } = useExplorer();
  const cells = ({ object, serviceAccount, pod: { spec }, through }: SecretUser): (VNode | string)[] => [
    <>
      <ObjectLink name={object} />
      {through && (
        <div class="muted">
          through <ObjectLink name={through} />
        </div>
      )}
    </>,
    <SubjectLink subject={{ kind: "ServiceAccount", namespace: object.namespace, name: serviceAccount }} />,
    spec?.nodeName ? (
      <SubjectLink subject={{ kind: "Node", name: spec.nodeName }} />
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
