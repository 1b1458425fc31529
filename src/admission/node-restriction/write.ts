import type { Authorizer } from "../../authz/authorizer.ts";
import type { KubeObject } from "../../model/objects.ts";
import { internalError, notFound } from "../../model/status.ts";
import type { ObjectReader } from "../../store/cluster.ts";
import type { AdmissionRequest } from "../plugin.ts";

/** A write whose caller is the node named `node`, with what the rules may consult. */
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

/** The revision against which the write commits. A fresh read could find a namesake on another node. */
export function storedObject<T extends KubeObject>({ oldObject, parent, resource, name }: AdmissionRequest): T {
  const stored = oldObject ?? parent;
  if (!stored) throw notFound(resource, name);
  return stored as T;
}
