// The page of a Role or a ClusterRole.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { roleFacts } from "../../src/analysis/explorer/role-facts.ts";
import { subjectOf } from "../../src/analysis/shared/subjects.ts";
import type { ObjectName } from "../../src/authz/evidence.ts";
import type { Grant } from "../../src/authz/rbac/grants.ts";
import { useExplorer } from "../context.ts";
import { Scope } from "../parts/facts.tsx";
import { Heading } from "../parts/heading.tsx";
import { ObjectLink, Origin, SubjectLink } from "../parts/index.ts";
import { Listing } from "../parts/listing.tsx";
import { RuleListing } from "./rule-listing.tsx";

export function RoleView({ name }: { name: ObjectName }): VNode {
  const { model } = useExplorer();
  const { parts, partOf, grants } = useMemo(() => roleFacts(model, name), [model, name]);
  const cells = ({ subject, binding, role }: Grant): VNode[] => [
    <SubjectLink subject={subjectOf(subject)} />,
    <Scope binding={binding} />,
    <>
      <ObjectLink name={binding} />
      {role.name !== name.name && (
        <div class="muted">
          as part of <ObjectLink name={role} />
        </div>
      )}
    </>,
    <Origin origin={model.find(binding)?.origin} />,
  ];
  return (
    <>
      <Heading name={name}>{!model.find(name) && <span class="badge warn">not in the sources</span>}</Heading>
      <Listing
        title="Held by"
        columns={["Subject", "Where", "Through", "Source"]}
        rows={grants}
        cells={cells}
        empty="No binding gives it to anybody."
      />
      <RuleListing role={name} />
      <Related title="Aggregates" roles={parts} />
      <Related title="Aggregated into" roles={partOf} />
    </>
  );
}

function Related({ title, roles }: { title: string; roles: readonly ObjectName[] }): VNode | null {
  const { model } = useExplorer();
  const cells = (role: ObjectName): VNode[] => [
    <ObjectLink name={role} />,
    <Origin origin={model.find(role)?.origin} />,
  ];
  return roles.length > 0 ? (
    <Listing title={title} columns={["Role", "Source"]} rows={roles} cells={cells} empty="" />
  ) : null;
}
