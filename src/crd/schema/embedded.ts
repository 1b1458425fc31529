import type { JsonObject } from "../../base/json.ts";
import { type Causes, invalidValue, required } from "../../model/causes.ts";
import { dnsLabel, dnsLabelFromLetter, type NameRule, pathSegment } from "../../model/names.ts";
import type { ObjectMeta } from "../../model/objects.ts";
import { objectMetaSchema } from "../../model/schema.ts";
import { hasReason } from "../../model/status.ts";
import { metadataCauses, nameCause } from "../../registry/metadata.ts";
import { coerceToSchema } from "../../wire/coerce.ts";

export const kindName: NameRule = (text) =>
  dnsLabelFromLetter(text.toLowerCase()) &&
  "must be at most 63 letters, digits and '-', from a letter to a letter or digit";

/** An object inside another needs its kind and version, and valid metadata, but no name. Fields are relative to it. */
export function* embeddedCauses({ apiVersion, kind, metadata }: JsonObject): Causes {
  yield* typeCauses("apiVersion", apiVersion, (text) => (/\/.*\//s.test(text) ? "must be GROUP/VERSION" : undefined));
  yield* typeCauses("kind", kind, kindName);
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

function* typeCauses(field: string, value: unknown, rule: NameRule): Causes {
  if (value === undefined) yield required(field);
  else if (typeof value !== "string" || value === "") yield invalidValue(field, value, "must be a non-empty string");
  else yield* nameCause(field, value, rule);
}
