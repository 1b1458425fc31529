import { type Causes, invalidValue } from "../../model/causes.ts";
import type { KubeObject } from "../../model/objects.ts";
import type { ObjectReference } from "../../model/types/core.ts";
import type { Strategy } from "../../registry/strategy.ts";

interface CoreEvent extends KubeObject {
  involvedObject?: ObjectReference;
  eventTime?: string | null;
}

export const coreEventStrategy: Strategy<CoreEvent> = {
  /** An older Event lies with its object, or in `default` if that has no namespace. */
  *validate({ metadata, involvedObject, eventTime }): Causes {
    const about = involvedObject?.namespace;
    const places = eventTime ? (about ? [metadata.namespace] : ["default", "kube-system"]) : [about ?? "default"];
    if (!places.includes(metadata.namespace))
      yield invalidValue("involvedObject.namespace", about ?? "", "does not match the namespace of the Event");
  },
};
