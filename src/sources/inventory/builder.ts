// Lays manifests over a base: the default roles, a live cluster or a snapshot.

import { distinct } from "../../base/collections.ts";
import { buildCustomKinds } from "../../crd/custom-kinds.ts";
import { isBuiltIn, type ResourceType } from "../../model/kinds.ts";
import { DEFAULT_KUBE_VERSION, type KubeVersion } from "../../model/kube-version.ts";
import { CRDS, type CustomResourceDefinition } from "../../model/types/crd.ts";
import { defaultPolicy } from "../../model/versions/policy.ts";
import type { Manifest } from "../manifests/objects.ts";
import { withoutAggregatedCopies } from "./aggregated-copies.ts";
import { findMissingRoles, findUnknownVersion, findUnread } from "./gaps.ts";
import type { BlindSpot, ClusterState, Inventory, InventoryItem } from "./inventory.ts";
import { filterObject, type KeptKind, keptKindOf } from "./kept-kinds.ts";
import { Overlay } from "./overlay.ts";
import { findPolicyContext } from "./policy-context.ts";

function defaultItems(version: KubeVersion): InventoryItem[] {
  return defaultPolicy(version).map(({ resource, object }) => {
    return { resource, object: filterObject(keptKindOf(object) as KeptKind, object), origin: { from: "defaults" } };
  });
}

export interface BuildOptions {
  readonly defaultNamespace?: string;
  readonly base?: ClusterState;
  /** Takes the place of the base's version. */
  readonly kubeVersion?: KubeVersion;
  readonly root?: string;
  /** What could not be learnt when the manifests were read. */
  readonly blindSpots?: readonly BlindSpot[];
}

/** A later object replaces an earlier one of the same name, unless it is refused. */
export function buildInventory(manifests: readonly Manifest[], options: BuildOptions = {}): Inventory {
  const { defaultNamespace = "default", base, root } = options;
  const kubeVersion = options.kubeVersion ?? base?.kubeVersion ?? DEFAULT_KUBE_VERSION;
  const overlay = new Overlay(withoutAggregatedCopies(baseItems(base, kubeVersion), manifests), defaultNamespace);
  // Pods come last, because admission reads their ServiceAccounts.
  for (const manifest of manifests) if (manifest.object.kind !== "Pod") overlay.add(manifest);
  for (const manifest of manifests) if (manifest.object.kind === "Pod") overlay.add(manifest);
  const items = [...overlay.items.values()];
  const unread = base?.unread ?? [];
  const blindSpots = [
    ...findUnknownVersion(options.kubeVersion, base),
    ...findUnread(unread),
    ...(base?.blindSpots ?? []).filter((spot) => !isFoundAnew(spot, options)),
    ...(options.blindSpots ?? []),
    ...overlay.blindSpots,
    ...findMissingRoles(items, unread),
  ];
  return {
    items,
    extraTypes: items.flatMap(typesDefinedBy),
    problems: overlay.problems,
    unread,
    blindSpots: distinct(blindSpots, (spot) => `${spot.digest} ${spot.file}:${spot.line}`),
    kubeVersion,
    distribution: base?.distribution,
    policyContext: findPolicyContext(
      manifests.map(({ object }) => object),
      items,
      base?.policyContext,
      defaultNamespace,
    ),
    root,
  };
}

/** Where a cluster's ClusterRoles or their bindings could not be read, the default ones are the best guess. */
function baseItems(base: ClusterState | undefined, version: KubeVersion): readonly InventoryItem[] {
  if (base?.unread.length === 0) return base.items;
  const defaults = defaultItems(version);
  return base ? [...defaults.filter(({ resource }) => base.unread.includes(resource)), ...base.items] : defaults;
}

/** The manifests may hold the role that the base lacked, and a flag may give the version. */
function isFoundAnew({ type }: BlindSpot, { kubeVersion }: BuildOptions): boolean {
  return type === "missing-role" || (type === "unknown-version" && kubeVersion !== undefined);
}

function typesDefinedBy({ resource, object }: InventoryItem): ResourceType[] {
  if (resource !== CRDS) return [];
  const crd = object as CustomResourceDefinition;
  const { served } = buildCustomKinds(crd, crd.spec.names, () => undefined);
  return Array.from(served.values(), ({ type }) => type).filter(
    ({ id }) => id === object.metadata.name && !isBuiltIn(id),
  );
}
