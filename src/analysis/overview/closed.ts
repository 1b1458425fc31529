// The ways that admission closes: what stands between a subject's rights and a step, by the policy or the level.
import { grouped } from "../../base/collections.ts";
import type { Probe } from "../check/way-finder.ts";
import type { Everybody } from "../check/ways.ts";
import { searchReach } from "../reach/reach.ts";
import type { ClosedWay, StepKind } from "../reach/steps.ts";
import { type Subject, subjectText } from "../shared/subjects.ts";

export interface Closure {
  readonly by: ClosedWay["by"];
  readonly steps: readonly StepKind[];
  /** "" stands for the whole cluster. */
  readonly namespaces: readonly string[];
  /** Those who have the rights for one of the steps, or can get them. */
  readonly subjects: readonly Subject[];
}

/** `admins` are left out, by `subjectText`, since nothing is closed to them. So are nodes, which follow their pods. */
export function findClosures({ worthAsking, finder, cluster }: Everybody, admins: ReadonlySet<string>): Closure[] {
  const asked = worthAsking.filter((subject) => subject.kind !== "Node" && !admins.has(subjectText(subject)));
  const closedTo = ({ subject, finished, closed }: Probe): readonly ClosedWay[] =>
    finished ? closed : searchReach(cluster, { subject }).closed;
  const all = [...grouped(asked, (subject) => finder.probe(subject))].flatMap(([probe, subjects]) =>
    closedTo(probe).map((way) => ({ ...way, subjects })),
  );
  return Array.from(grouped(all, ({ by }) => JSON.stringify(by)).values(), (alike) => ({
    by: (alike[0] as ClosedWay).by,
    steps: [...new Set(alike.map(({ kind }) => kind))],
    namespaces: [...new Set(alike.map(({ namespace }) => namespace))].sort(),
    subjects: [...new Set(alike.map(({ subjects }) => subjects))].flat(),
  })).sort((a, b) => b.subjects.length - a.subjects.length);
}
