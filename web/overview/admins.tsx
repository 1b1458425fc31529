// Who is cluster-admin, and who can become so.
import type { ComponentChildren, VNode } from "preact";
import type { Admin, Climber, Listed } from "../../src/analysis/overview/overview.ts";
import { counted } from "../../src/analysis/shared/figures.ts";
import type { Path } from "../../src/analysis/shared/paths.ts";
import { type Subject, subjectOf, subjectText } from "../../src/analysis/shared/subjects.ts";
import { useExplorer } from "../context.ts";
import { ObjectLink, Origin, SubjectLink } from "../parts/index.ts";
import { Table, type TableProps } from "../parts/table.tsx";
import { useQuery } from "../routes.ts";
import { BoundedTable, Section } from "./section.tsx";
import { GraphLink, Way } from "./way.tsx";

export function Admins(): VNode {
  const { admins } = useExplorer().overview;
  return (
    <Section id="admins" title="Cluster-admins" hint="Every verb on every resource, in the whole cluster">
      <OwnFirst id="admins" rows={admins} columns={[["Subject", "lead"], "Through"]} cells={adminCells} />
    </Section>
  );
}

export function Climbers(): VNode {
  const { climbers, subjects } = useExplorer().overview;
  const hint = `If their credential is stolen or misused. All ${counted(subjects, "subject")} were searched`;
  return (
    <Section id="climbers" title="Can become cluster-admin" hint={hint}>
      <OwnFirst
        id="climbers"
        rows={climbers}
        columns={[["Subject", "lead"], "Shortest way", ["Reach", "link"]]}
        cells={climberCells}
      />
    </Section>
  );
}

function OwnFirst<T extends Listed>({ rows, ...listing }: TableProps<T> & { id: string }): VNode {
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
          <summary>{counted(builtIn.length, "subject")} built into Kubernetes</summary>
          <Table {...listing} rows={builtIn} />
        </details>
      )}
    </>
  );
}

function adminCells({ holder, paths }: Admin): ComponentChildren[] {
  return [<SubjectLink holder={holder} />, paths.map((path) => <Through key={path} holder={holder} path={path} />)];
}

function Through({ holder, path }: { holder: Subject; path: Path }): VNode {
  if (path.by !== "rbac") return <div>The API server lets this group do everything, without a binding.</div>;
  const bound = subjectOf(path.subject);
  return (
    <div>
      <ObjectLink name={path.binding} /> <span class="muted">→</span> <ObjectLink name={path.role} />{" "}
      {subjectText(bound) !== subjectText(holder) && (
        <>
          <span class="muted">as one of</span> <SubjectLink holder={bound} />{" "}
        </>
      )}
      <Origin origin={path.origins?.binding} />
    </div>
  );
}

function climberCells({ holder, way }: Climber): VNode[] {
  return [<SubjectLink holder={holder} />, <Way hops={way} />, <GraphLink holder={holder} />];
}
