// Who can read a Secret, and what uses it.

import type { ObjectName } from "../../authz/evidence.ts";
import { distinct } from "../../base/collections.ts";
import { podReferences } from "../../model/pod-references.ts";
import { SECRETS } from "../../model/types/core.ts";
import type { ClusterIndex } from "../reach/cluster-index.ts";
import type { IndexedPod } from "../reach/pods.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { type Path, sortedGroups } from "../shared/paths.ts";
import { type Subject, subjectText } from "../shared/subjects.ts";
import { whoCan } from "../who-can/who-can.ts";

export interface Reader {
  readonly subject: Subject;
  readonly verbs: readonly string[];
  readonly paths: readonly Path[];
}

/** Each of these verbs returns a Secret's data. */
const READ_VERBS = ["get", "list", "watch"];

/** Readers that the user's own objects allow come before those that only Kubernetes' defaults allow. */
export function secretReaders(model: AccessModel, { namespace, name }: ObjectName): Reader[] {
  const held = READ_VERBS.flatMap((verb) =>
    whoCan(model, { verb, target: `secrets/${name}`, namespace }).subjects.map((access) => ({ verb, ...access })),
  );
  const readers = sortedGroups(held, ({ subject }) => subjectText(subject)).map(([, group]) => ({
    subject: group[0].subject,
    verbs: group.map(({ verb }) => verb),
    paths: distinct(group.flatMap(({ paths }) => paths)),
  }));
  return readers.sort((a, b) => Number(a.paths.every(isDefault)) - Number(b.paths.every(isDefault)));
}

/** The pods and workloads that name the Secret in any way, also as a pull secret. */
export function podsUsing(cluster: ClusterIndex, { namespace, name }: ObjectName): IndexedPod[] {
  return (cluster.podsByNamespace.get(namespace) ?? []).filter(({ pod }) =>
    [...podReferences(pod)].some((reference) => reference.resource === SECRETS && reference.name === name),
  );
}

function isDefault(path: Path): boolean {
  return path.by === "masters" || path.origins?.binding?.from === "defaults";
}
