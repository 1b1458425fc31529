// Validates a CRD's schema, so that it is safe to prune, default and validate custom resources with it.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation/validation.go.

import { cloneJson, own } from "../../base/json.ts";
import { type Causes, forbiddenField, invalidValue } from "../../model/causes.ts";
import type { OpenApiSchema } from "../../model/types/crd.ts";
import { pruneValue } from "../../wire/prune.ts";
import type { RuleValidator } from "../validation-rules/index.ts";
import { validateRuleFields } from "../validation-rules/rule-fields.ts";
import type { StepBudget } from "./budget.ts";
import { validatePattern } from "./patterns.ts";
import { validateKeywords } from "./schema-keywords.ts";
import { childSchemasOf, junctorsOf, type LocatedSchema, validateStructural } from "./structural.ts";
import { validateValue } from "./value-validation.ts";

/**
 * The root keywords that a CRD with a status subresource may use. Any other could relate `status` to the rest of the
 * object, which a write to the subresource does not validate.
 */
const ROOT_KEYWORDS_WITH_STATUS = new Set([
  ...["description", "type", "format", "title", "example", "externalDocs", "enum", "pattern", "multipleOf"],
  ...["maximum", "exclusiveMaximum", "minimum", "exclusiveMinimum", "maxLength", "minLength"],
  ...["items", "maxItems", "minItems", "uniqueItems", "properties", "required"],
  ...["x-kubernetes-preserve-unknown-fields", "x-kubernetes-validations"],
]);

/** Stops after the first stage that finds an error, because each stage assumes that the earlier ones passed. */
export function* validateSchema(
  root: OpenApiSchema,
  path: string,
  hasStatus: boolean,
  budget: StepBudget,
  validateRules: RuleValidator,
): Causes {
  const nodes = collectNodes([root, path], []);
  yield* validateRoot(root, path, hasStatus);
  for (const stage of [
    () => validateNodes(nodes, budget),
    () => validateDefaults(root, path, budget),
    () => validateRules(root, path),
  ]) {
    let isValid = true;
    for (const cause of stage()) {
      isValid = false;
      yield cause;
    }
    if (!isValid) return;
  }
}

function collectNodes(node: LocatedSchema, found: LocatedSchema[]): LocatedSchema[] {
  found.push(node);
  for (const child of [...childSchemasOf(...node), ...junctorsOf(...node)]) collectNodes(child, found);
  return found;
}

function* validateRoot(root: OpenApiSchema, path: string, hasStatus: boolean): Causes {
  if (root.nullable) yield forbiddenField(`${path}.nullable`, "the root cannot be null");
  const extra = hasStatus && Object.keys(root).find((keyword) => !ROOT_KEYWORDS_WITH_STATUS.has(keyword));
  if (extra) yield invalidValue(path, extra, "not allowed at the root when there is a status subresource");
  for (const name of ["apiVersion", "kind", "metadata"]) {
    const field = own(root.properties, name);
    for (const [schema, childPath] of field ? collectNodes([field, `${path}.properties[${name}]`], []) : []) {
      if (schema.default !== undefined)
        yield forbiddenField(`${childPath}.default`, `an object's ${name} has no defaults`);
    }
  }
}

function* validateNodes(nodes: readonly LocatedSchema[], budget: StepBudget): Causes {
  const patterns = new Set<string>();
  for (const [schema, path] of nodes) {
    yield* validateKeywords(schema, path);
    yield* validateRuleFields(schema, path, budget);
    if (!schema.pattern || patterns.has(schema.pattern)) continue;
    const problem = validatePattern(schema.pattern, budget);
    if (problem) yield invalidValue(`${path}.pattern`, schema.pattern, problem);
    else patterns.add(schema.pattern);
  }
  yield* validateStructural(...(nodes[0] as LocatedSchema));
}

/** Inside metadata it is the built-in type that says which fields are known. */
function* validateDefaults(schema: OpenApiSchema, path: string, budget: StepBudget, inMetadata = false): Causes {
  if (schema.default !== undefined) {
    const walk = { path: [], unknownFields: [], typed: cloneJson };
    pruneValue(schema.default, schema, walk);
    if (walk.unknownFields.length > 0 && !inMetadata) {
      yield invalidValue(`${path}.default`, schema.default, `has the unknown field ${walk.unknownFields[0]}`);
    }
    for (const cause of validateValue(schema.default, undefined, schema, ["default"], budget)) {
      yield { ...cause, field: `${path}.${cause.field?.startsWith("default") ? cause.field : "default"}` };
    }
  }
  const metadata = schema["x-kubernetes-embedded-resource"] && own(schema.properties, "metadata");
  for (const [field, childPath] of childSchemasOf(schema, path)) {
    yield* validateDefaults(field, childPath, budget, inMetadata || field === metadata);
  }
}
