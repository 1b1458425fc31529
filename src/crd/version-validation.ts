// The versions of a definition, and what each of them declares.

import { equalJson } from "../base/json.ts";
import { type Causes, duplicate, invalidValue, required } from "../model/causes.ts";
import { memberSchema } from "../model/custom-schema.ts";
import { dnsLabelFromLetter } from "../model/names.ts";
import type { DefinitionVersion, OpenApiSchema, PrinterColumn, ScalePaths } from "../model/types/crd.ts";
import { nameCause } from "../registry/metadata.ts";
import type { RuleChecker } from "./rules/index.ts";
import type { Budget } from "./schema/budget.ts";
import { schemaCauses } from "./schema/schema-validation.ts";

const COLUMN_TYPES = ["boolean", "date", "integer", "number", "string"];
const COLUMN_FORMATS = ["byte", "date", "date-time", "double", "float", "int32", "int64", "password"];
const SELECTABLE_TYPES = ["boolean", "integer", "string"];
const MOST_SELECTABLE_FIELDS = 8;
/** A table has a cell for each column of each object, whoever lists them. */
const MOST_COLUMNS = 100;
const MOST_VERSIONS = 100;
const LONGEST_WARNING = 256;

export function* versionsCauses(
  versions: readonly DefinitionVersion[],
  budget: Budget,
  checkRules: RuleChecker,
): Causes {
  const names = versions.map(({ name }) => name);
  if (names.length > MOST_VERSIONS)
    return yield invalidValue("spec.versions", undefined, `at most ${MOST_VERSIONS} are allowed`);
  if (new Set(names).size < names.length) yield invalidValue("spec.versions", names, "must name each version once");
  if (versions.filter(({ storage }) => storage).length !== 1) {
    yield invalidValue("spec.versions", names, "exactly one version must be marked as the storage version");
  }
  for (const [index, version] of versions.entries()) yield* versionCauses(version, `spec.versions[${index}]`);
  for (const [{ schema, subresources }, at, shared] of places(versions, "schema", "validation")) {
    const hasStatus = shared ? versions.some((each) => each.subresources?.status) : Boolean(subresources?.status);
    if (schema?.openAPIV3Schema)
      yield* schemaCauses(schema.openAPIV3Schema, `${at}.openAPIV3Schema`, hasStatus, budget, checkRules);
  }
  for (const [{ subresources }, at] of places(versions, "subresources")) {
    if (subresources?.scale) yield* scaleCauses(subresources.scale, `${at}.scale`);
  }
  for (const [{ additionalPrinterColumns: columns = [] }, at] of places(versions, "additionalPrinterColumns")) {
    if (columns.length > MOST_COLUMNS) yield invalidValue(at, undefined, `at most ${MOST_COLUMNS} are allowed`);
    else for (const [index, column] of columns.entries()) yield* columnCauses(column, `${at}[${index}]`);
  }
  for (const [version, at] of places(versions, "selectableFields")) yield* selectableCauses(version, at);
}

/** What all versions have in common is checked once, and upstream reports it under `spec` itself. */
function places(
  versions: readonly DefinitionVersion[],
  part: keyof DefinitionVersion,
  sharedName: string = part,
): [DefinitionVersion, string, boolean][] {
  const [first] = versions;
  if (first && versions.every((each) => equalJson(each[part], first[part])))
    return [[first, `spec.${sharedName}`, true]];
  return versions.map((version, index) => [version, `spec.versions[${index}].${part}`, false]);
}

function* versionCauses(
  { name, schema, deprecated, deprecationWarning: warning }: DefinitionVersion,
  at: string,
): Causes {
  yield* nameCause(`${at}.name`, name, dnsLabelFromLetter);
  if (!schema?.openAPIV3Schema) yield required(`${at}.schema.openAPIV3Schema`, "every version needs a schema");
  if (warning === undefined) return;
  const field = `${at}.deprecationWarning`;
  if (!deprecated) yield invalidValue(field, warning, "only a deprecated version can have one");
  else if (!warning || Buffer.byteLength(warning) > LONGEST_WARNING || /[\p{C}\p{Zl}\p{Zp}]/u.test(warning)) {
    yield invalidValue(field, warning, `must be 1 to ${LONGEST_WARNING} bytes of printable text`);
  }
}

function* scaleCauses({ specReplicasPath, statusReplicasPath, labelSelectorPath }: ScalePaths, at: string): Causes {
  yield* pathCauses(`${at}.specReplicasPath`, specReplicasPath, [".spec."]);
  yield* pathCauses(`${at}.statusReplicasPath`, statusReplicasPath, [".status."]);
  if (labelSelectorPath) yield* pathCauses(`${at}.labelSelectorPath`, labelSelectorPath, [".spec.", ".status."]);
}

function* pathCauses(field: string, path: string, starts: readonly string[]): Causes {
  if (!path) yield required(field);
  else if (!starts.some((start) => path.startsWith(start))) {
    yield invalidValue(field, path, `must be a JSON path that starts with "${starts.join('" or "')}"`);
  }
}

function* columnCauses({ name, type, format, jsonPath }: PrinterColumn, at: string): Causes {
  if (!name) yield required(`${at}.name`);
  if (!type) yield required(`${at}.type`);
  else if (!COLUMN_TYPES.includes(type))
    yield invalidValue(`${at}.type`, type, `must be one of ${COLUMN_TYPES.join(", ")}`);
  if (format && !COLUMN_FORMATS.includes(format)) {
    yield invalidValue(`${at}.format`, format, `must be one of ${COLUMN_FORMATS.join(", ")}`);
  }
  yield* pathCauses(`${at}.JSONPath`, jsonPath, ["."]);
}

function* selectableCauses({ selectableFields = [], schema }: DefinitionVersion, at: string): Causes {
  const seen = new Set<string>();
  for (const [index, { jsonPath }] of selectableFields.entries()) {
    const field = `${at}[${index}].jsonPath`;
    if (!jsonPath) yield required(field);
    else if (seen.has(jsonPath)) yield duplicate(field, jsonPath);
    else yield* nameCause(field, jsonPath, (path) => selectableProblem(path, schema?.openAPIV3Schema));
    seen.add(jsonPath);
  }
  if (seen.size <= MOST_SELECTABLE_FIELDS) return;
  yield { reason: "FieldValueTooMany", field: at, message: `Too many: the limit is ${MOST_SELECTABLE_FIELDS}` };
}

function selectableProblem(path: string, root: OpenApiSchema | undefined): string | undefined {
  const [start, ...steps] = path.split(".");
  if (start !== "" || /[[\]]/.test(path)) return "must be a path such as .spec.color";
  if (steps[0] === "metadata") return "must not lead into metadata";
  const schema = steps.reduce((parent, key) => parent && memberSchema(parent, key), root);
  if (!schema) return "must name a field of the schema";
  return SELECTABLE_TYPES.includes(schema.type ?? "") ? undefined : "must name a string, a boolean or an integer";
}
