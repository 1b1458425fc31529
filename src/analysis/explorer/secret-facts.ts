// Who can read a Secret, and what uses it.

import type { ObjectName } from "../../authz/evidence.ts";
import { distinct } from "../../base/collections.ts";
import type { ClusterIndex } from "../reach/cluster-index.ts";
import type { IndexedPod } from "../reach/pods/pods.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { SECRET_READING_VERBS } from "../shared/equivalent-verbs.ts";
import { type Path, sortedGroups } from "../shared/paths.ts";
import { type Subject, subjectText } from "../shared/subjects.ts";
import { whoCan } from "../who-can/who-can.ts";
import { type Mention, mentionsBesidesPods, secretsOfPod } from "./secret-names.ts";

export interface SecretUser extends IndexedPod {
  /** The ServiceAccount or PersistentVolume that names the Secret, unless the pod itself does. */
  readonly through?: ObjectName;
}

export interface Reader {
  readonly subject: Subject;
  readonly verbs: readonly string[];
  readonly paths: readonly Path[];
}

/** Readers that the user's own objects allow come before those that only Kubernetes' defaults allow. */
export function secretReaders(model: AccessModel, secret: ObjectName): Reader[] {
  const held = SECRET_READING_VERBS.flatMap((verb) =>
    whoMayUse(model, verb, secret).map((access) => ({ verb, ...access })),
  );
  const readers = sortedGroups(held, ({ subject }) => subjectText(subject)).map(([, group]) => ({
    subject: group[0].subject,
    verbs: group.map(({ verb }) => verb),
    paths: distinct(group.flatMap(({ paths }) => paths)),
  }));
  return readers.sort((a, b) => Number(a.paths.every(isDefault)) - Number(b.paths.every(isDefault)));
}

/** The pods and workloads that need the Secret. A volume can bring it from another namespace. */
export function podsUsing(cluster: ClusterIndex, secret: ObjectName): SecretUser[] {
  return [...cluster.podsByNamespace.values()].flat().flatMap((pod) => {
    const use = secretsOfPod(cluster, pod).find(isOf(secret));
    return use ? { ...pod, through: use.by === pod.object ? undefined : use.by } : [];
  });
}

/** The ServiceAccounts, PersistentVolumes and roles that name the Secret. */
export function objectsNaming(model: AccessModel, secret: ObjectName): ObjectName[] {
  return mentionsBesidesPods(model)
    .filter(isOf(secret))
    .map(({ by }) => by);
}

function isOf({ namespace, name }: ObjectName): (mention: Mention) => boolean {
  return ({ secret }) => secret.name === name && secret.namespace === namespace;
}

/** A deletecollection has no name, so a rule with names never allows it. */
function whoMayUse(model: AccessModel, verb: string, { namespace, name }: ObjectName): Omit<Reader, "verbs">[] {
  if (verb !== "deletecollection") return [...whoCan(model, { verb, target: `secrets/${name}`, namespace }).subjects];
  return whoCan(model, { verb, target: "secrets", namespace })
    .subjects.map(({ subject, paths }) => ({ subject, paths: paths.filter((path) => !path.names) }))
    .filter(({ paths }) => paths.length > 0);
}

function isDefault(path: Path): boolean {
  return path.by === "masters" || path.origins?.binding?.from === "defaults";
}
