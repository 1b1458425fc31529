import type { JsonObject } from "../../base/json.ts";
import { equivalent } from "../../base/json.ts";
import type { PersistentVolumeClaim } from "../../model/types/storage.ts";
import { refusal } from "../refusal.ts";
import { type NodeWrite, sentObject, storedObject } from "./write.ts";

const RESIZE_FIELDS = ["capacity", "conditions", "allocatedResources", "allocatedResourceStatuses"];
const BOOKKEEPING_FIELDS = ["resourceVersion", "managedFields"];

/** A node reports how the resizing of a volume goes, and nothing else. */
export function admitClaim({ request }: NodeWrite): void {
  const isStatusUpdate = request.operation === "UPDATE" && request.subresource === "status";
  if (isStatusUpdate && equivalent(fixedPart(storedObject(request)), fixedPart(sentObject(request)))) return;
  throw refusal(request, `a node may change only these fields of a claim's status: ${RESIZE_FIELDS.join(", ")}`);
}

function fixedPart({ metadata, spec, status = {} }: PersistentVolumeClaim): JsonObject {
  return { metadata: without(metadata, BOOKKEEPING_FIELDS), spec, status: without(status, RESIZE_FIELDS) };
}

function without(object: object, fields: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([field]) => !fields.includes(field)));
}
