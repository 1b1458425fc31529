// Validates a CRD's versions: their schemas, subresources, printer columns and selectable fields.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation/validation.go.

import { equalJson } from "../base/json.ts";
import { type Causes, duplicate, invalidValue, required } from "../model/causes.ts";
import { memberSchema } from "../model/custom-schema.ts";
import { dns1035Label } from "../model/names.ts";
import type { CrdVersion, OpenApiSchema, PrinterColumn, ScalePaths } from "../model/types/crd.ts";
import { nameCause } from "../registry/metadata.ts";
import type { StepBudget } from "./schema/budget.ts";
import { validateSchema } from "./schema/schema-validation.ts";
import type { RuleValidator } from "./validation-rules/index.ts";

const COLUMN_TYPES = ["boolean", "date", "integer", "number", "string"];
const COLUMN_FORMATS = ["byte", "date", "date-time", "double", "float", "int32", "int64", "password"];
const SELECTABLE_TYPES = ["boolean", "integer", "string"];
const MAX_SELECTABLE_FIELDS = 8;
/** Bounds the cost of a list as a Table, which has a cell for each column of each object. */
const MAX_PRINTER_COLUMNS = 100;
const MAX_VERSIONS = 100;
const MAX_WARNING_BYTES = 256;

export function* validateVersions(
  versions: readonly CrdVersion[],
  budget: StepBudget,
  validateRules: RuleValidator,
): Causes {
  const names = versions.map(({ name }) => name);
  if (names.length > MAX_VERSIONS)
    return yield invalidValue("spec.versions", undefined, `at most ${MAX_VERSIONS} are allowed`);
  if (new Set(names).size < names.length) yield invalidValue("spec.versions", names, "must name each version once");
  if (versions.filter(({ storage }) => storage).length !== 1) {
    yield invalidValue("spec.versions", names, "exactly one version must be marked as the storage version");
  }
  for (const [index, version] of versions.entries()) yield* validateVersion(version, `spec.versions[${index}]`);
  for (const [{ schema, subresources }, at, shared] of locatePart(versions, "schema", "validation")) {
    const hasStatus = shared ? versions.some((each) => each.subresources?.status) : Boolean(subresources?.status);
    if (schema?.openAPIV3Schema)
      yield* validateSchema(schema.openAPIV3Schema, `${at}.openAPIV3Schema`, hasStatus, budget, validateRules);
  }
  for (const [{ subresources }, at] of locatePart(versions, "subresources")) {
    if (subresources?.scale) yield* validateScale(subresources.scale, `${at}.scale`);
  }
  for (const [{ additionalPrinterColumns: columns = [] }, at] of locatePart(versions, "additionalPrinterColumns")) {
    if (columns.length > MAX_PRINTER_COLUMNS)
      yield invalidValue(at, undefined, `at most ${MAX_PRINTER_COLUMNS} are allowed`);
    else for (const [index, column] of columns.entries()) yield* validatePrinterColumn(column, `${at}[${index}]`);
  }
  for (const [version, at] of locatePart(versions, "selectableFields")) yield* validateSelectableFields(version, at);
}

/**
 * Returns each version with the path of its `part`, and whether all versions share that part. A shared part is returned
 * once, under `spec` itself, where upstream reports it.
 */
function locatePart(
  versions: readonly CrdVersion[],
  part: keyof CrdVersion,
  sharedName: string = part,
): [CrdVersion, string, boolean][] {
  const [first] = versions;
  if (first && versions.every((each) => equalJson(each[part], first[part])))
    return [[first, `spec.${sharedName}`, true]];
  return versions.map((version, index) => [version, `spec.versions[${index}].${part}`, false]);
}

function* validateVersion({ name, schema, deprecated, deprecationWarning: warning }: CrdVersion, at: string): Causes {
  yield* nameCause(`${at}.name`, name, dns1035Label);
  if (!schema?.openAPIV3Schema) yield required(`${at}.schema.openAPIV3Schema`, "every version needs a schema");
  if (warning === undefined) return;
  const field = `${at}.deprecationWarning`;
  if (!deprecated) yield invalidValue(field, warning, "only a deprecated version can have one");
  else if (!warning || Buffer.byteLength(warning) > MAX_WARNING_BYTES || /[\p{C}\p{Zl}\p{Zp}]/u.test(warning)) {
    yield invalidValue(field, warning, `must be 1 to ${MAX_WARNING_BYTES} bytes of printable text`);
  }
}

function* validateScale({ specReplicasPath, statusReplicasPath, labelSelectorPath }: ScalePaths, at: string): Causes {
  yield* validateJsonPath(`${at}.specReplicasPath`, specReplicasPath, [".spec."]);
  yield* validateJsonPath(`${at}.statusReplicasPath`, statusReplicasPath, [".status."]);
  if (labelSelectorPath) yield* validateJsonPath(`${at}.labelSelectorPath`, labelSelectorPath, [".spec.", ".status."]);
}

function* validateJsonPath(field: string, path: string, prefixes: readonly string[]): Causes {
  if (!path) yield required(field);
  else if (!prefixes.some((start) => path.startsWith(start))) {
    yield invalidValue(field, path, `must be a JSON path that starts with "${prefixes.join('" or "')}"`);
  }
}

function* validatePrinterColumn({ name, type, format, jsonPath }: PrinterColumn, at: string): Causes {
  if (!name) yield required(`${at}.name`);
  if (!type) yield required(`${at}.type`);
  else if (!COLUMN_TYPES.includes(type))
    yield invalidValue(`${at}.type`, type, `must be one of ${COLUMN_TYPES.join(", ")}`);
  if (format && !COLUMN_FORMATS.includes(format)) {
    yield invalidValue(`${at}.format`, format, `must be one of ${COLUMN_FORMATS.join(", ")}`);
  }
  yield* validateJsonPath(`${at}.JSONPath`, jsonPath, ["."]);
}

function* validateSelectableFields({ selectableFields = [], schema }: CrdVersion, at: string): Causes {
  const seen = new Set<string>();
  for (const [index, { jsonPath }] of selectableFields.entries()) {
    const field = `${at}[${index}].jsonPath`;
    if (!jsonPath) yield required(field);
    else if (seen.has(jsonPath)) yield duplicate(field, jsonPath);
    else yield* nameCause(field, jsonPath, (path) => checkSelectablePath(path, schema?.openAPIV3Schema));
    seen.add(jsonPath);
  }
  if (seen.size <= MAX_SELECTABLE_FIELDS) return;
  yield { reason: "FieldValueTooMany", field: at, message: `Too many: the limit is ${MAX_SELECTABLE_FIELDS}` };
}

function checkSelectablePath(path: string, root: OpenApiSchema | undefined): string | undefined {
  const [start, ...steps] = path.split(".");
  if (start !== "" || /[[\]]/.test(path)) return "must be a path such as .spec.color";
  if (steps[0] === "metadata") return "must not lead into metadata";
  const schema = steps.reduce((parent, key) => parent && memberSchema(parent, key), root);
  if (!schema) return "must name a field of the schema";
  return SELECTABLE_TYPES.includes(schema.type ?? "") ? undefined : "must name a string, a boolean or an integer";
}
