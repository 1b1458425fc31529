// Validates an object that a schema marks with `x-kubernetes-embedded-resource`.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta/validation.go.
import type { JsonObject } from "../../base/json.ts";
import { type Causes, invalidValue, required } from "../../model/causes.ts";
import { dns1035Label, dnsLabel, type NameRule, pathSegment } from "../../model/names.ts";
import type { ObjectMeta } from "../../model/objects.ts";
import { objectMetaSchema } from "../../model/schema.ts";
import { hasReason } from "../../model/status.ts";
import { metadataCauses, nameCause } from "../../registry/metadata.ts";
import { coerceToSchema } from "../../wire/coerce.ts";

export const kindName: NameRule = (text) =>
  dns1035Label(text.toLowerCase()) && "must be at most 63 letters, digits and '-', from a letter to a letter or digit";

/** An embedded resource needs a kind, an apiVersion and valid metadata, but no name. Paths are relative to it. */
export function* validateEmbeddedResource({ apiVersion, kind, metadata }: JsonObject): Causes {
  yield* validateTypeMetaField("apiVersion", apiVersion, (text) =>
    /\/.*\//s.test(text) ? "must be GROUP/VERSION" : undefined,
  );
  yield* validateTypeMetaField("kind", kind, kindName);
  try {
    // A default, or a value that was stored under an earlier schema, has not been decoded as metadata.
    const decoded = coerceToSchema(metadata, objectMetaSchema()).value as ObjectMeta;
    yield* metadataCauses({ name: "unnamed", ...decoded }, pathSegment);
    if (decoded.namespace) yield* nameCause("metadata.namespace", decoded.namespace, dnsLabel);
  } catch (thrown) {
    if (!hasReason(thrown, "BadRequest")) throw thrown;
    yield invalidValue("metadata", undefined, thrown.message);
  }
}

function* validateTypeMetaField(field: string, value: unknown, rule: NameRule): Causes {
  if (value === undefined) yield required(field);
  else if (typeof value !== "string" || value === "") yield invalidValue(field, value, "must be a non-empty string");
  else yield* nameCause(field, value, rule);
}
