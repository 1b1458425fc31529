// The page of a Secret: who can read it, and which pods use it.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { objectsNaming, podsUsing, type Reader, secretReaders } from "../../src/analysis/explorer/secret-facts.ts";
import type { Path } from "../../src/analysis/shared/paths.ts";
import { objectText } from "../../src/analysis/shared/rule-text.ts";
import type { ObjectName } from "../../src/authz/evidence.ts";
import type { Secret } from "../../src/model/types/core.ts";
import { clusterIndexOf, useExplorer } from "../context.ts";
import { Heading } from "../parts/heading.tsx";
import { ObjectLink, Origin, PathEvidence, SubjectLink } from "../parts/index.ts";
import { Listing } from "../parts/listing.tsx";
import { PodListing } from "../parts/pod-listing.tsx";

const COLUMNS = ["Subject", "Verbs", "Why"];

export function SecretView({ name }: { name: ObjectName }): VNode {
  const explorer = useExplorer();
  const secret: Secret | undefined = explorer.model.find(name)?.object;
  const readers = useMemo(() => secretReaders(explorer.model, name), [explorer, name]);
  const pods = useMemo(() => podsUsing(clusterIndexOf(explorer), name), [explorer, name]);
  return (
    <div class="readers">
      <Heading name={name}>
        {secret?.type && <span>Type {secret.type}</span>}
        {!secret && <span>The sources do not declare it. This is what holds once it exists.</span>}
      </Heading>
      <Listing
        title="Who can read it"
        note="These read it through the API. Whoever can run a pod in its namespace, or enter one that holds it, can get it too: see a subject's Reach."
        columns={COLUMNS}
        rows={readers.filter(({ subject }) => subject.kind !== "Node")}
        cells={readerCells}
        empty="Nobody."
      />
      <Listing
        title="Nodes that can read it"
        columns={COLUMNS}
        rows={readers.filter(({ subject }) => subject.kind === "Node")}
        cells={readerCells}
        empty="No pod that needs it is on a node yet."
      />
      <PodListing title="Used by" pods={pods} />
      <Listing
        title="Also named by"
        columns={["Object", "Source"]}
        rows={objectsNaming(explorer.model, name)}
        cells={(object) => [<ObjectLink name={object} />, <Origin origin={explorer.model.find(object)?.origin} />]}
        empty="No ServiceAccount, PersistentVolume or role."
      />
    </div>
  );
}

function readerCells({ subject, verbs, paths }: Reader): VNode[] {
  return [
    <SubjectLink subject={subject} />,
    <span class="rule">{verbs.join(", ")}</span>,
    <details>
      <summary>
        {summaryOf(paths[0])}
        {paths.length > 1 && ` and ${paths.length - 1} more`}
      </summary>
      {paths.map((path) => (
        <PathEvidence key={path} path={path} />
      ))}
    </details>,
  ];
}

function summaryOf(path: Path | undefined): string {
  if (path?.by === "rbac") return objectText(path.role);
  return path?.by === "node-tie" && path.chain[0] ? objectText(path.chain[0]) : "Built in";
}
