import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { podsOfHolder } from "../../src/analysis/explorer/subject-facts.ts";
import { grantsOfUser } from "../../src/analysis/shared/paths.ts";
import { type Subject, subjectOf, subjectText, userOf } from "../../src/analysis/shared/subjects.ts";
import type { Grant } from "../../src/authz/rbac/grants.ts";
import { useExplorer } from "../context.ts";
import { targetsOf } from "../indexes.ts";
import { ObjectLink, Origin, SubjectLink } from "../parts/index.ts";
import { Listing } from "../parts/listing.tsx";
import { PodListing } from "../parts/pod-listing.tsx";
import { Scope } from "../parts/scope.tsx";

export function BindingsTab({ holder }: { holder: Subject }): VNode {
  const explorer = useExplorer();
  const { model } = explorer;
  const grants = useMemo(() => grantsOfUser(model, userOf(holder)), [model, holder]);
  const isOwn = ({ subject }: Grant): boolean => subjectText(subjectOf(subject)) === subjectText(holder);
  const cells = (grant: Grant): VNode[] => [
    <>
      <ObjectLink name={grant.role} /> {!model.find(grant.role) && <span class="badge warn">missing</span>}
    </>,
    <Scope binding={grant.binding} />,
    <>
      <ObjectLink name={grant.binding} />
      {!isOwn(grant) && (
        <div class="muted">
          as <SubjectLink holder={subjectOf(grant.subject)} tab="bindings" />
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
      {hasPods(holder) && <PodListing title="Pods" pods={podsOfHolder(targetsOf(explorer), holder)} />}
    </>
  );
}

export function hasPods({ kind }: Subject): boolean {
  return kind === "Node" || kind === "ServiceAccount";
}
