// The DefaultStorageClass and DefaultIngressClass admission plug-ins.
// Upstream: k8s.io/kubernetes/plugin/pkg/admission/storage/storageclass/setdefault.
import { type JsonObject, own } from "../../base/json.ts";
import type { KubeObject, ResourceId } from "../../model/objects.ts";
import { INGRESS_CLASSES, STORAGE_CLASSES } from "../../model/types/resource-policy.ts";
import { PERSISTENT_VOLUME_CLAIMS, STORAGE_CLASS_ANNOTATION } from "../../model/types/storage.ts";
import type { Feed } from "../../store/cluster.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../plugin.ts";

interface ClassUse {
  readonly classes: ResourceId;
  /** A class is a default if one of these annotations is "true". */
  readonly marks: readonly string[];
  readonly users: ResourceId;
  /** The field of a user's spec that names its class, and the annotation that did so before there was a field. */
  readonly field: string;
  readonly annotation: string;
}

export function defaultStorageClass(feed: Feed): AdmissionPlugin {
  return defaultClass(feed, {
    classes: STORAGE_CLASSES,
    marks: ["storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class"],
    users: PERSISTENT_VOLUME_CLAIMS,
    field: "storageClassName",
    annotation: STORAGE_CLASS_ANNOTATION,
  });
}

export function defaultIngressClass(feed: Feed): AdmissionPlugin {
  return defaultClass(feed, {
    classes: INGRESS_CLASSES,
    marks: ["ingressclass.kubernetes.io/is-default-class"],
    users: "ingresses.networking.k8s.io",
    field: "ingressClassName",
    annotation: "kubernetes.io/ingress.class",
  });
}

/** Gives a new object that names no class the newest default one. An empty name asks for none. */
function defaultClass(feed: Feed, { classes, marks, users, field, annotation }: ClassUse): AdmissionPlugin {
  const createdAt = new Map<string, number>();
  feed.follow(classes, ({ name, after }) => {
    const { annotations, creationTimestamp } = after?.metadata ?? {};
    if (marks.some((mark) => own(annotations, mark) === "true"))
      createdAt.set(name, Date.parse(creationTimestamp ?? ""));
    else createdAt.delete(name);
  });
  return {
    mutate(request: AdmissionRequest): void {
      if (request.resource !== users || request.operation !== "CREATE" || createdAt.size === 0) return;
      const object = request.object as KubeObject & { spec?: JsonObject };
      if (object.spec?.[field] !== undefined || own(object.metadata.annotations, annotation) !== undefined) return;
      const [newest] = [...createdAt].sort(([a, timeOfA], [b, timeOfB]) => timeOfB - timeOfA || (a < b ? -1 : 1));
      object.spec = { ...object.spec, [field]: newest?.[0] };
    },
  };
}
