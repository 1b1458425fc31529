// Who is cluster-admin, and who can become so.
import type { ComponentChildren, VNode } from "preact";
import type { Admin, EscalatingSubject, ListedSubject } from "../../src/analysis/overview/overview.ts";
import type { Path } from "../../src/analysis/shared/paths.ts";
import { type Subject, subjectOf, subjectText } from "../../src/analysis/shared/subjects.ts";
import { countedWithCommas } from "../../src/base/phrases.ts";
import { useExplorer } from "../context.ts";
import { ObjectLink, Origin, SubjectLink } from "../parts/index.ts";
import { Table, type TableProps } from "../parts/table.tsx";
import { useQuery } from "../routes.ts";
import { Borrowers, Escalation, GraphLink } from "./escalation.tsx";
import { BoundedTable, Section } from "./section.tsx";

export function Admins(): VNode {
  const { admins } = useExplorer().overview;
  return (
    <Section id="admins" title="Cluster-admins" hint="Every verb on every resource, in the whole cluster">
      <OwnFirst id="admins" rows={admins} columns={[["Subject", "lead"], "Through"]} cells={adminCells} />
    </Section>
  );
}

export function EscalatingSubjects(): VNode {
  const { escalating, subjects } = useExplorer().overview;
  const hint = `If their credential is stolen or misused. All ${countedWithCommas(subjects, "subject")} were searched`;
  return (
    <Section id="climbers" title="Can become cluster-admin" hint={hint}>
      <OwnFirst
        id="climbers"
        rows={escalating}
        columns={[["Subject", "lead"], "Shortest way", ["Reach", "link"]]}
        cells={escalatingCells}
      />
    </Section>
  );
}

function OwnFirst<T extends ListedSubject>({ rows, ...listing }: TableProps<T> & { id: string }): VNode {
  const [query, change] = useQuery();
  const id = `built-in-${listing.id}`;
  const isOpen = query[id] !== undefined;
  const [own, builtIn] = [rows.filter((each) => !each.builtIn), rows.filter((each) => each.builtIn)];
  return (
    <>
      {own.length > 0 ? <BoundedTable {...listing} rows={own} /> : <p>Nobody besides those that every cluster has.</p>}
      {builtIn.length > 0 && (
        <details
          open={isOpen}
          onToggle={({ currentTarget }) => change({ [id]: currentTarget.open ? "all" : undefined })}
        >
          <summary>{countedWithCommas(builtIn.length, "subject")} built into Kubernetes</summary>
          <Table {...listing} rows={builtIn} />
        </details>
      )}
    </>
  );
}

function adminCells(admin: Admin): ComponentChildren[] {
  const { subject, paths } = admin;
  return [
    <SubjectAndBorrowers {...admin} />,
    paths.map((path) => <Through key={path} subject={subject} path={path} />),
  ];
}

function SubjectAndBorrowers({ subject, borrowers }: ListedSubject): VNode {
  return (
    <>
      <SubjectLink subject={subject} />
      <Borrowers borrowers={borrowers} />
    </>
  );
}

function Through({ subject, path }: { subject: Subject; path: Path }): VNode {
  if (path.by !== "rbac") return <div>The API server lets this group do everything, without a binding.</div>;
  const bound = subjectOf(path.subject);
  return (
    <div>
      <ObjectLink name={path.binding} /> <span class="muted">→</span> <ObjectLink name={path.role} />{" "}
      {subjectText(bound) !== subjectText(subject) && (
        <>
          <span class="muted">as one of</span> <SubjectLink subject={bound} />{" "}
        </>
      )}
      <Origin origin={path.origins?.binding} />
    </div>
  );
}

function escalatingCells(listed: EscalatingSubject): VNode[] {
  const { subject, escalation } = listed;
  return [<SubjectAndBorrowers {...listed} />, <Escalation steps={escalation} />, <GraphLink subject={subject} />];
}
