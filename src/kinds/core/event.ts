// The strategy of core Events.
// Upstream: k8s.io/kubernetes/pkg/apis/core/validation/events.go.
import { type Causes, invalidValue } from "../../model/causes.ts";
import type { KubeObject } from "../../model/objects.ts";
import type { ObjectReference } from "../../model/types/core.ts";
import type { Strategy } from "../../registry/strategy.ts";

interface CoreEvent extends KubeObject {
  involvedObject?: ObjectReference;
  eventTime?: string | null;
}

export const coreEventStrategy: Strategy<CoreEvent> = {
  /** An Event must be in its object's namespace. For a cluster-scoped object, `default` stands in. */
  *validate({ metadata, involvedObject, eventTime }): Causes {
    const involvedNamespace = involvedObject?.namespace;
    const namespaces = eventTime
      ? involvedNamespace
        ? [metadata.namespace]
        : ["default", "kube-system"]
      : [involvedNamespace ?? "default"];
    if (!namespaces.includes(metadata.namespace))
      yield invalidValue(
        "involvedObject.namespace",
        involvedNamespace ?? "",
        "does not match the namespace of the Event",
      );
  },
};
