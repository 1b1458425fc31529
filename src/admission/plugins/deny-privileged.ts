// --allow-privileged=false: no pod or pod template may have a privileged container. Upstream checks this in validation,
// so the answer is a 422, and no namespace or user is exempt.
// Upstream: k8s.io/kubernetes/pkg/capabilities.
import { equalJson, valueAt } from "../../base/json.ts";
import { forbiddenField } from "../../model/causes.ts";
import { invalid, type StatusCause } from "../../model/status.ts";
import { CONTAINER_LISTS, type PodSpec, TEMPLATE_PATHS } from "../../model/types/pod.ts";
import { type AdmissionPlugin, type AdmissionRequest, whenLoaded } from "../plugin.ts";

/** An update that leaves the pod's spec as it is passes, so that what was stored earlier can lose its finalizers. */
export function denyPrivileged(): AdmissionPlugin {
  return {
    validate(request) {
      const template = request.resource === "pods" ? [] : TEMPLATE_PATHS.get(request.resource);
      if (!template || request.operation === "DELETE") return;
      const check = (): void => refusePrivileged(request, [...template, "spec"]);
      return whenLoaded(request, check);
    },
  };
}

function refusePrivileged(
  { kind: { kind, group }, object, oldObject }: AdmissionRequest,
  path: readonly string[],
): void {
  const spec = valueAt(object, path);
  if (!spec || equalJson(spec, valueAt(oldObject, path))) return;
  const causes = [...findPrivileged(spec as PodSpec, path.join("."))];
  if (causes.length > 0) throw invalid(group ? `${kind}.${group}` : kind, object?.metadata.name ?? "", causes);
}

function* findPrivileged(spec: PodSpec, field: string): Iterable<StatusCause> {
  let hasHostProcess = spec.securityContext?.windowsOptions?.hostProcess;
  for (const list of CONTAINER_LISTS) {
    for (const [index, { securityContext }] of (spec[list] ?? []).entries()) {
      hasHostProcess ||= securityContext?.windowsOptions?.hostProcess;
      if (securityContext?.privileged)
        yield forbiddenField(`${field}.${list}[${index}].securityContext.privileged`, "disallowed by cluster policy");
    }
  }
  if (hasHostProcess) yield forbiddenField(field, "hostProcess containers are disallowed by cluster policy");
}
