// The input that all of NodeRestriction's checks take.
import type { Authorizer } from "../../../authz/authorizer.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { internalError, notFound } from "../../../model/status.ts";
import type { ObjectReader } from "../../../store/cluster.ts";
import type { AdmissionRequest } from "../../plugin.ts";

/** A request from the node named `node`, with what the checks may consult. */
export interface NodeWrite {
  readonly node: string;
  readonly request: AdmissionRequest;
  readonly objects: ObjectReader;
  readonly authorizer: Authorizer;
}

export function sentObject<T extends KubeObject>({ object, resource }: AdmissionRequest): T {
  if (!object) throw internalError(`admission got no object for a write to ${resource}`);
  return object as T;
}

/**
 * Returns the revision that the write commits against. A fresh read could find a new object of the same name that
 * belongs to another node.
 */
export function storedObject<T extends KubeObject>({ oldObject, parent, resource, name }: AdmissionRequest): T {
  const stored = oldObject ?? parent;
  if (!stored) throw notFound(resource, name);
  return stored as T;
}
