// A subject's bindings and pods.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { podsOfSubject } from "../../src/analysis/explorer/subject-facts.ts";
import { grantsOfUser } from "../../src/analysis/shared/paths.ts";
import { type Subject, subjectOf, subjectText, userOf } from "../../src/analysis/shared/subjects.ts";
import type { Grant } from "../../src/authz/rbac/grants.ts";
import { clusterIndexOf, useExplorer } from "../context.ts";
import { Scope } from "../parts/facts.tsx";
import { ObjectLink, Origin, SubjectLink } from "../parts/index.ts";
import { Listing } from "../parts/listing.tsx";
import { PodListing } from "../parts/pod-listing.tsx";

export function BindingsTab({ subject }: { subject: Subject }): VNode {
  const explorer = useExplorer();
  const { model } = explorer;
  const grants = useMemo(() => grantsOfUser(model, userOf(subject)), [model, subject]);
  const isOwn = (grant: Grant): boolean => subjectText(subjectOf(grant.subject)) === subjectText(subject);
  const cells = (grant: Grant): VNode[] => [
    <>
      <ObjectLink name={grant.role} /> {!model.find(grant.role) && <span class="badge warn">missing</span>}
    </>,
    <Scope binding={grant.binding} />,
    <>
      <ObjectLink name={grant.binding} />
      {!isOwn(grant) && (
        <div class="muted">
          as <SubjectLink subject={subjectOf(grant.subject)} tab="bindings" />
        </div>
      )}
    </>,
    <Origin origin={model.find(grant.binding)?.origin} />,
  ];
  return (
    <>
      <Listing
        title="Bindings"
        columns={["Role", "Where", "Through", "Source"]}
        rows={[...grants.filter(isOwn), ...grants.filter((grant) => !isOwn(grant))]}
        cells={cells}
        empty="No binding names it or one of its groups."
      />
      {hasPods(subject) && <PodListing title="Pods" pods={podsOfSubject(clusterIndexOf(explorer), subject)} />}
    </>
  );
}

export function hasPods({ kind }: Subject): boolean {
  return kind === "Node" || kind === "ServiceAccount";
}
