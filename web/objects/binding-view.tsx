// The page of a RoleBinding or a ClusterRoleBinding.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { subjectOf } from "../../src/analysis/shared/subjects.ts";
import type { ObjectName } from "../../src/authz/evidence.ts";
import type { BindingSubject, RoleBinding } from "../../src/model/types/rbac.ts";
import { Scope } from "../parts/facts.tsx";
import { Heading } from "../parts/heading.tsx";
import { ObjectLink, SubjectLink } from "../parts/index.ts";
import { Listing } from "../parts/listing.tsx";
import { RuleListing } from "./rule-listing.tsx";

export function BindingView({ name, binding }: { name: ObjectName; binding: RoleBinding }): VNode {
  const { namespace } = name;
  const role = useMemo(() => {
    const { kind = "", name = "" } = binding.roleRef ?? {};
    return { kind, namespace: kind === "Role" ? namespace : "", name };
  }, [binding, namespace]);
  const cells = (subject: BindingSubject): VNode[] => [
    <SubjectLink subject={subjectOf({ ...subject, namespace: subject.namespace || namespace })} />,
  ];
  return (
    <>
      <Heading name={name}>
        <span>
          Grants <ObjectLink name={role} /> <Scope binding={name} />
        </span>
      </Heading>
      <Listing
        title="Subjects"
        columns={["Subject"]}
        rows={binding.subjects ?? []}
        cells={cells}
        empty="It binds nobody."
      />
      <RuleListing
        role={role}
        note={namespace && `Through this binding they hold only for requests in ${namespace}.`}
      />
    </>
  );
}
