// The default roles and bindings of a new store. They are constants and no webhook can exist yet, so they are stored
// without the write path, which would take a third of the start. A test compares them with what that path stores.
import { randomUUID } from "node:crypto";
import { type Clock, timestamp } from "../../base/clock.ts";
import type { JsonObject } from "../../base/json.ts";
import { DEFAULT_POLICY } from "../../model/default-policy.ts";
import type { KubeObject, ObjectMeta } from "../../model/objects.ts";
import type { Role } from "../../model/types/rbac.ts";
import type { Store } from "../../store/store.ts";
import { AGGREGATION_MANAGER } from "./aggregation.ts";
import { defaultPolicyIndex } from "./default-policy.ts";

type ManagedFields = NonNullable<ObjectMeta["managedFields"]>[number];

/** `manager` is the server's own name in `managedFields`. The namespaces must exist. */
export async function storeFirstPolicy(store: Store, clock: Clock, manager: string): Promise<void> {
  const time = timestamp(clock.now());
  const commits = DEFAULT_POLICY.map(({ resource, object }) => {
    const { namespace = "", name = "" } = object.metadata;
    return store.commit({ resource, namespace, name }, 0, buildStoredObject(object, manager, time));
  });
  await Promise.all(commits);
}

function buildStoredObject(object: Role, creator: string, time: string): KubeObject {
  const { apiVersion, metadata } = object;
  const entry = (manager: string, operation: string, fieldsV1: JsonObject): ManagedFields => {
    return { manager, operation, apiVersion, time, fieldsType: "FieldsV1", fieldsV1 };
  };
  const managedFields = [entry(creator, "Update", buildFieldsV1(object))];
  const stored = { ...object, metadata: { ...metadata, managedFields, uid: randomUUID(), creationTimestamp: time } };
  if (object.aggregationRule) {
    stored.rules = [...(defaultPolicyIndex().roleRules("ClusterRole", "", metadata.name ?? "") ?? [])];
    managedFields.unshift(entry(AGGREGATION_MANAGER, "Apply", { "f:rules": {} }));
  }
  return stored;
}

/** Rules, subjects and a `roleRef` are each owned as a whole. */
function buildFieldsV1({ apiVersion, kind, metadata, aggregationRule, ...atomicFields }: Role): JsonObject {
  const { labels = {}, annotations = {} } = metadata;
  const fields: JsonObject = {
    "f:metadata": { "f:labels": membersOf(labels), "f:annotations": membersOf(annotations) },
  };
  for (const [name, value] of Object.entries(atomicFields)) if (value) fields[`f:${name}`] = {};
  if (aggregationRule) fields["f:aggregationRule"] = membersOf(aggregationRule);
  return fields;
}

function membersOf(parent: object): JsonObject {
  return Object.fromEntries([...Object.keys(parent).map((name) => [`f:${name}`, {}]), [".", {}]]);
}
