// A file that stands for a whole cluster. Its objects are under `objects`, not `items`, so that nothing applies them.

import type { JsonObject } from "../../base/json.ts";
import { isJsonObject } from "../../base/json.ts";
import { parseKubeVersion } from "../../model/kube-version.ts";
import { type KubeObject, parseApiVersion } from "../../model/objects.ts";
import { badRequest, StatusError } from "../../model/status.ts";
import { RBAC_GROUP } from "../../model/types/rbac.ts";
import { problemAt } from "../manifests/document.ts";
import type { Manifest } from "../manifests/objects.ts";
import { offlineContext, validateExported } from "./as-stored.ts";
import { blindSpot } from "./blind-spots.ts";
import { controllerKindOf, filterControllerObject } from "./controller-objects.ts";
import {
  BLIND_SPOT_TYPES,
  type BlindSpot,
  type ClusterState,
  DISTRIBUTIONS,
  type InventoryItem,
  type Origin,
} from "./inventory.ts";
import { filterStoredObject, keptKindOf } from "./kept-kinds.ts";
import { isPolicyContext } from "./policy-context.ts";

const SNAPSHOT = "Snapshot";
const GROUP = "snapshot.kubevouch.io";
const API_VERSION = `${GROUP}/v1`;
/** Rises when a snapshot holds more of a cluster. 1, or none, lacks capabilities, host volumes, CSIDrivers and policies. */
const CONTENT = 2;

/** JSON with one object on each line, sorted, so that two snapshots can be compared as text. */
export function formatSnapshot({
  items,
  unread,
  blindSpots,
  kubeVersion,
  distribution,
  policyContext,
}: ClusterState): string {
  const keyed = items.map(({ resource, object, origin }) => ({
    key: `${resource}/${object.metadata.namespace ?? ""}/${object.metadata.name}`,
    line: JSON.stringify({ object, origin }),
  }));
  const lines = keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ line }) => line);
  const heading = JSON.stringify({
    apiVersion: API_VERSION,
    kind: SNAPSHOT,
    content: CONTENT,
    kubeVersion,
    distribution,
    unread,
    blindSpots,
    policyContext,
  });
  return `${heading.slice(0, -1)},"objects":[\n${lines.join(",\n")}\n]}\n`;
}

export function isSnapshot({ object }: Manifest): boolean {
  return parseApiVersion(object.apiVersion ?? "").group === GROUP;
}

export function readSnapshot({ object, file, line }: Manifest): ClusterState {
  const {
    apiVersion,
    content = 1,
    objects,
    unread,
    blindSpots = [],
    kubeVersion,
    distribution,
    policyContext,
  } = object as unknown as JsonObject;
  if (apiVersion !== API_VERSION)
    throw problemAt(file, line, `this kubevouch reads snapshots of ${API_VERSION} only; upgrade it, or take a new one`);
  const damaged = (why: string): Error => problemAt(file, line, `this snapshot is damaged, so take a new one: ${why}`);
  if (!Array.isArray(objects) || !Array.isArray(unread)) throw damaged("it lacks `objects` or `unread`");
  const items = objects.map((entry, index) => {
    try {
      return parseItem(entry);
    } catch (thrown) {
      throw thrown instanceof StatusError ? damaged(`objects[${index}]: ${thrown.message}`) : thrown;
    }
  });
  if (!Array.isArray(blindSpots) || !blindSpots.every(isBlindSpot)) throw damaged("its `blindSpots` are malformed");
  if (policyContext !== undefined && !isPolicyContext(policyContext)) throw damaged("its `policyContext` is malformed");
  return {
    items,
    unread: unread.map(String),
    blindSpots: Number(content) < CONTENT ? [...blindSpots, describeOlderContent(file)] : blindSpots,
    kubeVersion: parseKubeVersion(String(kubeVersion)),
    distribution: DISTRIBUTIONS.find((name) => name === distribution),
    policyContext,
  };
}

function describeOlderContent(file: string): BlindSpot {
  const message = "this snapshot is of a release that did not save capabilities, host volumes or CSIDrivers";
  return blindSpot({ type: "unread", file, line: 1, message, fix: "take a new one" }, message);
}

function isBlindSpot(value: unknown): value is BlindSpot {
  if (!isJsonObject(value)) return false;
  const { type, message, fix, digest, file = "", line = 1, object = { kind: "", name: "" } } = value;
  if (!isJsonObject(object) || !BLIND_SPOT_TYPES.some((known) => known === type) || typeof line !== "number")
    return false;
  return [message, fix, digest, file, object.kind, object.name, object.namespace ?? ""].every(
    (text) => typeof text === "string",
  );
}

function parseItem(entry: unknown): InventoryItem {
  const { object: given, origin } = isJsonObject(entry) ? entry : ({} as JsonObject);
  const controllerKind = isJsonObject(given) && controllerKindOf(given as unknown as KubeObject);
  if (controllerKind) {
    const object = filterControllerObject(controllerKind, given as unknown as KubeObject, "");
    if (!object.metadata.namespace) throw badRequest("it lacks its name or namespace");
    return { resource: controllerKind.resource, object, origin: parseOrigin(origin) };
  }
  const kind = isJsonObject(given) && isJsonObject(given.metadata) && keptKindOf(given as unknown as KubeObject);
  if (!kind) throw badRequest("this is no object that a snapshot holds");
  const object = filterStoredObject(kind, given as unknown as KubeObject);
  const { name, namespace = "" } = object.metadata;
  if (!name || kind.type.namespaced !== Boolean(namespace)) throw badRequest("it lacks its name or namespace");
  // Only roles and bindings are kept whole enough to be validated again.
  if (kind.type.group === RBAC_GROUP) validateExported(offlineContext(kind, namespace), object);
  return { resource: kind.type.id, object, origin: parseOrigin(origin) };
}

function parseOrigin(origin: unknown): Origin {
  const { from, file, line, ruleLines } = isJsonObject(origin) ? origin : ({} as JsonObject);
  if (from === "cluster" || from === "defaults") return { from };
  if (from !== "file" || typeof file !== "string" || typeof line !== "number") throw badRequest("it lacks its origin");
  return { from, file, line, ...(Array.isArray(ruleLines) && { ruleLines: ruleLines.map(Number) }) };
}
