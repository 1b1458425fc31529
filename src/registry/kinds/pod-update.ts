// A node reaches what its pods refer to, so an update must not add a reference or move a pod.
import { type Causes, forbiddenField } from "../../model/causes.ts";
import { equivalent, own } from "../../model/json.ts";
import { type Container, MIRROR_ANNOTATION, type Pod } from "../../model/types/pod.ts";

export function* podUpdateCauses(pod: Pod, old: Pod): Causes {
  if (own(pod.metadata.annotations, MIRROR_ANNOTATION) !== own(old.metadata.annotations, MIRROR_ANNOTATION)) {
    yield forbiddenField(`metadata.annotations[${MIRROR_ANNOTATION}]`, "cannot be added, changed or removed");
  }
  if (!equivalent(fixedPart(pod), fixedPart(old))) {
    yield forbiddenField("spec", "only images and activeDeadlineSeconds of a pod can change");
  }
}

function fixedPart({ spec = {} }: Pod): unknown {
  const withoutImage = (container: Container): Container => ({ ...container, image: undefined });
  return {
    ...spec,
    containers: spec.containers?.map(withoutImage),
    initContainers: spec.initContainers?.map(withoutImage),
    activeDeadlineSeconds: undefined,
  };
}
