// The page of a pod, a workload or any object that has no view of its own.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { objectText } from "../../src/analysis/shared/rule-text.ts";
import type { ObjectName } from "../../src/authz/evidence.ts";
import { podReferences } from "../../src/model/pod-references.ts";
import { SECRETS } from "../../src/model/types/core.ts";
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
  const secrets = [...podReferences(target.pod)].filter(({ resource }) => resource === SECRETS);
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
        title="Secrets that it names"
        columns={["Secret"]}
        rows={[...new Set(secrets.map((secret) => secret.name))]}
        cells={(secret) => [<ObjectLink name={{ kind: "Secret", namespace, name: secret }} />]}
        empty="None."
      />
    </>
  );
}
