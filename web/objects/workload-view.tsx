// The page of a pod, a workload or any object that has no view of its own.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { secretsOfPod } from "../../src/analysis/explorer/secret-names.ts";
import { objectText } from "../../src/analysis/shared/rule-text.ts";
import type { ObjectName } from "../../src/authz/evidence.ts";
import { distinct } from "../../src/base/collections.ts";
import { clusterIndexOf, useExplorer } from "../context.ts";
import { Heading } from "../parts/heading.tsx";
import { ObjectLink, SubjectLink } from "../parts/index.ts";
import { Listing } from "../parts/listing.tsx";

/** A pod or a workload also shows its ServiceAccount and its Secrets. */
export function WorkloadView({ name }: { name: ObjectName }): VNode {
  const explorer = useExplorer();
  const { namespace } = name;
  const target = useMemo(
    () =>
      clusterIndexOf(explorer)
        .podsByNamespace.get(name.namespace)
        ?.find(({ object }) => objectText(object) === objectText(name)),
    [explorer, name],
  );
  if (!target) {
    return (
      <>
        <Heading name={name} />
        <p class="card muted">The report has nothing more about this object.</p>
      </>
    );
  }
  const node = target.pod.spec?.nodeName;
  const secrets = distinct(secretsOfPod(clusterIndexOf(explorer), target));
  return (
    <>
      <Heading name={name}>
        <span>
          Runs as <SubjectLink subject={{ kind: "ServiceAccount", namespace, name: target.serviceAccount }} />
        </span>
        {node && (
          <span>
            On <SubjectLink subject={{ kind: "Node", name: node }} />
          </span>
        )}
      </Heading>
      <Listing
        title="Secrets that it uses"
        columns={["Secret", "Named by"]}
        rows={secrets}
        cells={({ secret, by }) => [
          <ObjectLink name={secret} />,
          by === target.object ? "Its own spec" : <ObjectLink name={by} />,
        ]}
        empty="None."
      />
    </>
  );
}
