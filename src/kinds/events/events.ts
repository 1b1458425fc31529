// The Events of events.k8s.io are core Events under other field names.
// Upstream: k8s.io/kubernetes/pkg/apis/events/v1/conversion.go.

import type { JsonObject } from "../../base/json.ts";
import { type Causes, notSupported, required } from "../../model/causes.ts";
import { dnsSubdomain } from "../../model/names.ts";
import type { KubeObject } from "../../model/objects.ts";
import { builtInSchema } from "../../registry/catalog.ts";
import { nameCause } from "../../registry/metadata.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { coerceToSchema } from "../../wire/coerce.ts";
import { validateImmutable } from "../checks.ts";

const CORE_NAMES = new Map([
  ["regarding", "involvedObject"],
  ["note", "message"],
  ["reportingController", "reportingComponent"],
  ["deprecatedSource", "source"],
  ["deprecatedFirstTimestamp", "firstTimestamp"],
  ["deprecatedLastTimestamp", "lastTimestamp"],
  ["deprecatedCount", "count"],
]);
const NEWER_NAMES = new Map([...CORE_NAMES].map(([newer, core]) => [core, newer]));
const REQUIRED = ["eventTime", "reportingController", "reportingInstance", "action", "reason"];
const TYPES = ["Normal", "Warning"];

export const eventStrategy: Strategy<KubeObject & JsonObject> = {
  storage: {
    resource: "events",
    read: (stored) => convertEvent(stored, NEWER_NAMES, "events.k8s.io"),
    write: (event) => convertEvent(event, CORE_NAMES, ""),
  },

  *validate(event, old): Causes {
    if (old)
      return yield* validateImmutable(event, old, ...new Set([...REQUIRED, ...CORE_NAMES.keys(), "related", "type"]));
    yield* nameCause("metadata.name", event.metadata.name ?? "", dnsSubdomain);
    for (const field of REQUIRED) if (!event[field]) yield required(field);
    if (!TYPES.includes(String(event.type))) yield notSupported("type", event.type, TYPES);
  },
};

function convertEvent(event: KubeObject, names: ReadonlyMap<string, string>, group: string): KubeObject {
  const renamed = Object.fromEntries(Object.entries(event).map(([key, value]) => [names.get(key) ?? key, value]));
  const schema = builtInSchema({ group, version: "v1", kind: "Event" });
  return coerceToSchema({ ...renamed, apiVersion: group ? `${group}/v1` : "v1" }, schema).value as KubeObject;
}
