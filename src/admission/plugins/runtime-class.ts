// The RuntimeClass admission plug-in.
// Upstream: k8s.io/kubernetes/plugin/pkg/admission/runtimeclass.
import { cloneJson, equalJson, type JsonObject, own } from "../../base/json.ts";
import type { StringMap } from "../../model/objects.ts";
import { toResourceList } from "../../model/resource-list.ts";
import type { Pod, PodSpec } from "../../model/types/pod.ts";
import { RUNTIME_CLASSES, type RuntimeClass } from "../../model/types/resource-policy.ts";
import type { SharedReader } from "../../store/cluster.ts";
import { type AdmissionPlugin, type AdmissionRequest, createsPod, newForbidden } from "../plugin.ts";

/** Each toleration is compared with every other. A longer list keeps those that it does not need. */
const MAX_COMPARED_TOLERATIONS = 200;

/** Gives a new pod the overhead, node selector and tolerations of its RuntimeClass, which must exist. */
export function runtimeClass(objects: SharedReader): AdmissionPlugin {
  const classOf = (request: AdmissionRequest, { runtimeClassName: name }: PodSpec): RuntimeClass | undefined => {
    if (name === undefined) return undefined;
    const found = objects.get(RUNTIME_CLASSES, "", name);
    if (!found) throw newForbidden(request, `pod rejected: RuntimeClass ${JSON.stringify(name)} not found`);
    return found;
  };
  return {
    mutate(request: AdmissionRequest): void {
      const spec = createsPod(request) && (request.object as Pod).spec;
      const found = spec && classOf(request, spec);
      if (!found) return;
      if (found.overhead?.podFixed) spec.overhead ??= { ...found.overhead.podFixed };
      for (const [key, value] of Object.entries(found.scheduling?.nodeSelector ?? {}))
        if ((own(spec.nodeSelector, key) ?? value) !== value)
          throw newForbidden(
            request,
            `spec.nodeSelector[${key}] conflicts with the RuntimeClass, which has "${value}"`,
          );
      addScheduling(spec, found);
    },
    validate(request: AdmissionRequest): void {
      const spec = createsPod(request) && (request.object as Pod).spec;
      if (!spec) return;
      const overhead = classOf(request, spec)?.overhead?.podFixed;
      if ((overhead || spec.overhead) && !isSameAmounts(overhead, spec.overhead))
        throw newForbidden(request, "pod rejected: spec.overhead differs from that of its RuntimeClass: leave it out");
    },
  };
}

function isSameAmounts(a: StringMap | undefined, b: StringMap | undefined): boolean {
  const [first, second] = [toResourceList(a), toResourceList(b)];
  return (
    first.size === second.size && [...first].every(([name, each]) => each.billionths === second.get(name)?.billionths)
  );
}

/** Adds the class's node selector and tolerations to the pod's own. */
export function addScheduling(spec: PodSpec, { scheduling }: RuntimeClass): void {
  if (!scheduling) return;
  const { nodeSelector, tolerations = [] } = cloneJson(scheduling);
  if (nodeSelector) spec.nodeSelector = { ...nodeSelector, ...spec.nodeSelector };
  const all = [...(spec.tolerations ?? []), ...tolerations];
  if (all.length > 0) spec.tolerations = all.length > MAX_COMPARED_TOLERATIONS ? all : withoutCovered(all);
}

/** Of equal tolerations the first stays. */
function withoutCovered(all: readonly JsonObject[]): JsonObject[] {
  const kept: JsonObject[] = [];
  for (const [index, toleration] of all.entries()) {
    const later = all.slice(index + 1).filter((other) => !equalJson(other, toleration));
    if (![...kept, ...later].some((other) => covers(other, toleration))) kept.push(toleration);
  }
  return kept;
}

function covers(wide: JsonObject, narrow: JsonObject): boolean {
  if (equalJson(wide, narrow)) return true;
  const seconds = ({ tolerationSeconds }: JsonObject): number => Number(tolerationSeconds ?? Infinity);
  const anyValue = wide.operator === "Exists";
  return (
    (wide.key === narrow.key || (anyValue && !wide.key)) &&
    (!wide.effect || wide.effect === narrow.effect) &&
    (wide.effect !== "NoExecute" || seconds(wide) >= seconds(narrow)) &&
    (anyValue || (narrow.operator === "Equal" && wide.value === narrow.value))
  );
}
