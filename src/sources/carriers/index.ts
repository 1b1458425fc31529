// Objects of other kinds that carry RBAC inside them, or that have a controller install it.
import type { KubeObject } from "../../model/objects.ts";
import { sortedJson } from "../../wire/fields/field-set.ts";
import { blindSpotAt, describeObject } from "../inventory/blind-spots.ts";
import type { BlindSpot } from "../inventory/inventory.ts";
import type { Manifest } from "../manifests/objects.ts";
import type { Rendered } from "../repository/renderer.ts";
import { groupKind, textAt } from "./fields.ts";
import { installedObjects, installNamespace, PLACEHOLDER } from "./olm.ts";
import { isOpenShiftRbac, isTemplate, processTemplate, toRbac } from "./openshift.ts";
import { carrierSpot, isGitOpsObject, unknownKindSpot } from "./unknown-kinds.ts";

/**
 * Replaces each carrier that is understood by the objects that it stands for, at the carrier's file and line. Any other
 * is a blind spot. `defaultNamespace` is undefined where the user named none.
 */
export function expandCarriers(manifests: readonly Manifest[], defaultNamespace?: string): Rendered {
  const blindSpots: BlindSpot[] = [];
  const chosen = defaultNamespace === "default" ? undefined : defaultNamespace;
  const processed = manifests.flatMap((manifest) => expandOpenShift(manifest, chosen, blindSpots));
  const expanded = expandOperators(processed, chosen, blindSpots);
  for (const manifest of expanded) {
    const spot = unknownKindSpot(manifest, expanded);
    if (spot) blindSpots.push(spot);
  }
  return { manifests: expanded, blindSpots };
}

function expandOpenShift(manifest: Manifest, namespace: string | undefined, blindSpots: BlindSpot[]): Manifest[] {
  const { object, file, line } = manifest;
  if (isOpenShiftRbac(object)) return [{ ...manifest, object: toRbac(object) }];
  if (!isTemplate(object)) return [manifest];
  const objects = processTemplate(object, namespace);
  if (!objects) blindSpots.push(carrierSpot(manifest, "has an entry without a kind or an apiVersion", []));
  else if (objects.some(isGitOpsObject))
    blindSpots.push(carrierSpot(manifest, "carries an object of Flux or Argo CD, which was not followed", []));
  return (objects ?? []).flatMap((made) => expandOpenShift({ object: made, file, line }, namespace, blindSpots));
}

function expandOperators(
  manifests: readonly Manifest[],
  chosen: string | undefined,
  blindSpots: BlindSpot[],
): readonly Manifest[] {
  if (!manifests.some(isClusterServiceVersion)) return manifests;
  const namespaceOf = (object: KubeObject) => textAt(object, "metadata.namespace") ?? chosen ?? "default";
  const ofKind = (kind: string) => manifests.map(({ object }) => object).filter((object) => groupKind(object) === kind);
  const groups = ofKind("OperatorGroup.operators.coreos.com");
  const accountKey = (object: KubeObject) => `${namespaceOf(object)}/${object.metadata.name}`;
  // A bundle may bring its own ServiceAccounts, and several versions of an operator make many of the same objects.
  const made = new Set(ofKind("ServiceAccount.").map(accountKey));
  const isNew = (object: KubeObject) => {
    const key = object.kind === "ServiceAccount" ? accountKey(object) : sortedJson(object);
    return !made.has(key) && Boolean(made.add(key));
  };
  return manifests.flatMap((manifest) => {
    if (!isClusterServiceVersion(manifest)) return [manifest];
    const { object: csv, file, line } = manifest;
    const known = installNamespace(csv, chosen);
    if (!known && csv.metadata.namespace === PLACEHOLDER) blindSpots.push(placeholderSpot(manifest));
    const namespace = known ?? "default";
    const own = groups.filter((group) => namespaceOf(group) === namespace);
    return installedObjects(csv, namespace, own)
      .filter(isNew)
      .map((object) => ({ object, file, line }));
  });
}

function isClusterServiceVersion({ object }: Manifest): boolean {
  return object.kind === "ClusterServiceVersion" && groupKind(object) === "ClusterServiceVersion.operators.coreos.com";
}

function placeholderSpot(manifest: Manifest): BlindSpot {
  const what = {
    type: "unfilled-variable",
    message: `${describeObject(manifest.object)} gets its namespace at installation, and was read as if in "default"`,
    fix: "name the operator's namespace with --default-namespace",
  } as const;
  return blindSpotAt(manifest, what, PLACEHOLDER);
}
