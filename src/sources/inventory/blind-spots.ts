// Makes the record of something that could bear on access and was not understood.
import { createHash } from "node:crypto";
import type { KubeObject } from "../../model/objects.ts";
import { sortedJson } from "../../wire/fields/field-set.ts";
import type { Manifest } from "../manifests/objects.ts";
import type { BlindSpot } from "./inventory.ts";

type Description = Pick<BlindSpot, "type" | "message" | "fix">;

/** `content` is what was not understood. It must not hold a line or a path that differs between two checkouts. */
export function blindSpot(spot: Omit<BlindSpot, "digest">, content: unknown): BlindSpot {
  return { ...spot, digest: createHash("sha256").update(sortedJson(content)).digest("hex").slice(0, 32) };
}

/** A blind spot at an object. Unless `content` says otherwise, any change of the object changes the blind spot. */
export function blindSpotAt({ object, file, line }: Manifest, what: Description, content: unknown = object): BlindSpot {
  const { namespace, name } = object.metadata;
  const named = {
    kind: object.kind ?? "",
    ...(namespace && { namespace: String(namespace) }),
    name: String(name ?? ""),
  };
  return blindSpot({ ...what, file, line, object: named }, content);
}

/** Such as `HelmRelease tools/vault`. */
export function describeObject({ kind, metadata: { namespace, name } }: KubeObject): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name ?? "(no name)"}`;
}
