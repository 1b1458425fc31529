// The only way for a stored pod to get a node, and so for that node to reach what the pod refers to.
// Upstream: k8s.io/kubernetes/pkg/registry/core/pod/storage/storage.go.

import { timestamp } from "../../../base/clock.ts";
import { cloneJson } from "../../../base/json.ts";
import { type Causes, notSupported } from "../../../model/causes.ts";
import { dnsSubdomain } from "../../../model/names.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { badRequest, conflict, notFound, success } from "../../../model/status.ts";
import type { ObjectReference } from "../../../model/types/core.ts";
import { withCondition } from "../../../model/types/core.ts";
import { PODS, type Pod } from "../../../model/types/pod.ts";
import { admitUnstored } from "../../../registry/admission.ts";
import { metadataCauses } from "../../../registry/metadata.ts";
import type { CreateHandler, Registry } from "../../../registry/request-context.ts";
import { refuseIfInvalid } from "../../../registry/write/decode.ts";
import { CONFLICT, checkPreconditions, commit, withStored } from "../../../registry/write/steps.ts";
import { validateRequiredName } from "../../checks.ts";
import { validateImmutableAnnotations } from "./update.ts";

interface Binding extends KubeObject {
  target?: ObjectReference;
}

/** Serves `pods/binding`, and `bindings`, where the body alone names the pod. */
export function bindings(registry: Registry): CreateHandler<Binding> {
  return {
    create(ctx, sent) {
      const name = ctx.name || (sent.metadata.name ?? "");
      const onPod = { ...ctx, kind: registry.catalog.preferred(PODS), name };
      return withStored(registry, onPod, name, async (stored) => {
        const old = stored?.value as Pod | undefined;
        const binding = await admitUnstored(registry, ctx, cloneJson(sent), { parent: old });
        if (binding.metadata.name !== name) throw badRequest("the Binding must have the name of its pod");
        refuseIfInvalid(ctx, name, [...targetCauses(binding.target ?? {})]);
        if (!old) throw notFound(PODS, name);
        checkPreconditions(onPod, old, binding.metadata);
        checkUnbound(old, name);
        const pod = bindPod(old, binding, timestamp(registry.clock.now()));
        refuseIfInvalid(ctx, name, [
          ...metadataCauses(pod.metadata, dnsSubdomain),
          ...validateImmutableAnnotations(pod, old),
        ]);
        return (await commit(registry, onPod, old, pod)) ? success(undefined, 201) : CONFLICT;
      });
    },
  };
}

function* targetCauses({ kind, name }: ObjectReference): Causes {
  if (kind && kind !== "Node") yield notSupported("target.kind", kind, ["Node"]);
  yield* validateRequiredName("target.name", name, dnsSubdomain);
}

function checkUnbound({ metadata, spec }: Pod, name: string): void {
  if (metadata.deletionTimestamp) throw conflict(PODS, name, "the pod is being deleted");
  if (spec?.nodeName)
    throw conflict(PODS, name, `the pod is already assigned to node ${JSON.stringify(spec.nodeName)}`);
  if (spec?.schedulingGates?.length) throw conflict(PODS, name, "the pod still has scheduling gates");
}

function bindPod(
  { metadata, spec, status, ...rest }: Pod,
  { metadata: { annotations }, target }: Binding,
  now: string,
): Pod {
  const scheduled = { type: "PodScheduled", status: "True", lastProbeTime: null };
  return {
    ...rest,
    metadata: { ...metadata, ...(annotations && { annotations: { ...metadata.annotations, ...annotations } }) },
    spec: { ...spec, nodeName: target?.name },
    status: { ...status, conditions: withCondition(status?.conditions, scheduled, now) },
  };
}
