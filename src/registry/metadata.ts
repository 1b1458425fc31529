// Validates the metadata of every kind.
// Upstream: k8s.io/apimachinery/pkg/api/validation/objectmeta.go.
import { type Causes, forbiddenField, immutable, invalidValue, NO_CAUSES, required, tooLong } from "../model/causes.ts";
import { labelValue, type NameRule, pathSegment, qualifiedName } from "../model/names.ts";
import { type ObjectMeta, type OwnerReference, parseApiVersion, type StringMap } from "../model/objects.ts";

export const ORPHAN = "orphan";
export const FOREGROUND = "foregroundDeletion";

const STANDARD_FINALIZERS = ["kubernetes", ORPHAN, FOREGROUND];
export const MAX_ANNOTATION_BYTES = 256 * 1024;
const FIXED_FIELDS = ["name", "namespace", "uid", "deletionTimestamp", "deletionGracePeriodSeconds"] as const;

export function* metadataCauses(metadata: ObjectMeta, nameRule: NameRule): Causes {
  yield* nameCauses(metadata, nameRule);
  yield* labelCauses(metadata.labels, "metadata.labels");
  yield* annotationCauses(metadata.annotations, "metadata.annotations");
  yield* ownerCauses(metadata.ownerReferences ?? []);
  yield* finalizerCauses(metadata.finalizers ?? [], "metadata.finalizers");
}

export function* metadataUpdateCauses(metadata: ObjectMeta, old: ObjectMeta): Causes {
  for (const field of FIXED_FIELDS) if (metadata[field] !== old[field]) yield immutable(`metadata.${field}`);
  const known = new Set(old.finalizers);
  if (old.deletionTimestamp && metadata.finalizers?.some((finalizer) => !known.has(finalizer))) {
    yield forbiddenField("metadata.finalizers", "no finalizer can be added to an object that is being deleted");
  }
}

export function nameCause(field: string, text: string, rule: NameRule): Causes {
  const problem = rule(text);
  return problem ? [invalidValue(field, text, problem)] : NO_CAUSES;
}

function* nameCauses({ name, generateName }: ObjectMeta, rule: NameRule): Causes {
  const prefixProblem = generateName && rule(generateName.replace(/(?<=.)-$/, "a"));
  if (prefixProblem) yield invalidValue("metadata.generateName", generateName, prefixProblem);
  if (!name) yield required("metadata.name", "give a name or a generateName");
  else yield* nameCause("metadata.name", name, (text) => rule(text) ?? storable(text));
}

/** A name is part of a key, which is kept as UTF-8. */
function storable(name: string): string | undefined {
  return pathSegment(name) ?? (/\p{Surrogate}/u.test(name) ? "must be valid Unicode" : undefined);
}

export function* labelCauses(labels: StringMap | undefined, field: string): Causes {
  for (const [key, value] of Object.entries(labels ?? {})) {
    yield* nameCause(field, key, qualifiedName);
    yield* nameCause(field, value, labelValue);
  }
}

export function* annotationCauses(annotations: StringMap | undefined, field: string): Causes {
  let bytes = 0;
  for (const [key, value] of Object.entries(annotations ?? {})) {
    yield* nameCause(field, key, (text) => qualifiedName(text.toLowerCase()));
    bytes += Buffer.byteLength(key) + Buffer.byteLength(value);
  }
  if (bytes > MAX_ANNOTATION_BYTES) yield tooLong(field, MAX_ANNOTATION_BYTES);
}

function* ownerCauses(owners: readonly OwnerReference[]): Causes {
  const field = "metadata.ownerReferences";
  for (const owner of owners) {
    const { group, version } = parseApiVersion(owner.apiVersion ?? "");
    if (!version || version.includes("/"))
      yield invalidValue(`${field}.apiVersion`, owner.apiVersion ?? "", "must name a version");
    for (const part of ["kind", "name", "uid"] as const) {
      if (!owner[part]) yield invalidValue(`${field}.${part}`, "", "must not be empty");
    }
    if (group === "" && owner.kind === "Event") yield invalidValue(field, owner.kind, "an Event cannot be an owner");
  }
  if (owners.filter((owner) => owner.controller).length > 1) {
    yield invalidValue(field, undefined, "only one owner can be the controller");
  }
}

function* finalizerCauses(finalizers: readonly string[], field: string): Causes {
  for (const finalizer of finalizers) yield* nameCause(field, finalizer, qualifiedName);
  if (finalizers.includes(ORPHAN) && finalizers.includes(FOREGROUND)) {
    yield invalidValue(field, finalizers, `cannot hold both ${ORPHAN} and ${FOREGROUND}`);
  }
}

/** Most built-in kinds also want a domain on each finalizer that is not Kubernetes' own. */
export function* finalizerDomainCauses(finalizers: readonly string[] | undefined, field: string): Causes {
  for (const [index, finalizer] of (finalizers ?? []).entries()) {
    if (finalizer.includes("/") || STANDARD_FINALIZERS.includes(finalizer)) continue;
    yield invalidValue(`${field}[${index}]`, finalizer, "must start with a domain, as in example.com/name");
  }
}
