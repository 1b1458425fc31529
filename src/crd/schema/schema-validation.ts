// Whether a definition's schema is one that objects can be pruned, defaulted and validated by.

import { cloneJson, own } from "../../base/json.ts";
import { type Causes, forbiddenField, invalidValue } from "../../model/causes.ts";
import type { OpenApiSchema } from "../../model/types/crd.ts";
import { pruned } from "../../wire/prune.ts";
import type { RuleChecker } from "../rules/index.ts";
import { ruleFieldCauses } from "../rules/rule-fields.ts";
import type { Budget } from "./budget.ts";
import { patternProblem } from "./patterns.ts";
import { keywordCauses } from "./schema-keywords.ts";
import { fieldsOf, junctorsOf, type Located, structuralCauses } from "./structural.ts";
import { valueCauses } from "./value-validation.ts";

/** The others would tie `status` to the rest of the object, which a write to the subresource does not check. */
const AT_ROOT_BESIDE_STATUS = new Set([
  ...["description", "type", "format", "title", "example", "externalDocs", "enum", "pattern", "multipleOf"],
  ...["maximum", "exclusiveMaximum", "minimum", "exclusiveMinimum", "maxLength", "minLength"],
  ...["items", "maxItems", "minItems", "uniqueItems", "properties", "required"],
  ...["x-kubernetes-preserve-unknown-fields", "x-kubernetes-validations"],
]);

/** Each stage relies on what the ones before it have established. */
export function* schemaCauses(
  root: OpenApiSchema,
  at: string,
  hasStatus: boolean,
  budget: Budget,
  checkRules: RuleChecker,
): Causes {
  const nodes = nodesOf([root, at], []);
  yield* rootCauses(root, at, hasStatus);
  for (const stage of [
    () => shapeCauses(nodes, budget),
    () => defaultCauses(root, at, budget),
    () => checkRules(root, at),
  ]) {
    let sound = true;
    for (const cause of stage()) {
      sound = false;
      yield cause;
    }
    if (!sound) return;
  }
}

function nodesOf(node: Located, found: Located[]): Located[] {
  found.push(node);
  for (const child of [...fieldsOf(...node), ...junctorsOf(...node)]) nodesOf(child, found);
  return found;
}

function* rootCauses(root: OpenApiSchema, at: string, hasStatus: boolean): Causes {
  if (root.nullable) yield forbiddenField(`${at}.nullable`, "the root cannot be null");
  const extra = hasStatus && Object.keys(root).find((keyword) => !AT_ROOT_BESIDE_STATUS.has(keyword));
  if (extra) yield invalidValue(at, extra, "not allowed at the root when there is a status subresource");
  for (const name of ["apiVersion", "kind", "metadata"]) {
    const field = own(root.properties, name);
    for (const [schema, where] of field ? nodesOf([field, `${at}.properties[${name}]`], []) : []) {
      if (schema.default !== undefined) yield forbiddenField(`${where}.default`, `an object's ${name} has no defaults`);
    }
  }
}

function* shapeCauses(nodes: readonly Located[], budget: Budget): Causes {
  const patterns = new Set<string>();
  for (const [schema, at] of nodes) {
    yield* keywordCauses(schema, at);
    yield* ruleFieldCauses(schema, at, budget);
    if (!schema.pattern || patterns.has(schema.pattern)) continue;
    const problem = patternProblem(schema.pattern, budget);
    if (problem) yield invalidValue(`${at}.pattern`, schema.pattern, problem);
    else patterns.add(schema.pattern);
  }
  yield* structuralCauses(...(nodes[0] as Located));
}

/** Inside metadata it is the built-in type that says which fields are known. */
function* defaultCauses(schema: OpenApiSchema, at: string, budget: Budget, inMetadata = false): Causes {
  if (schema.default !== undefined) {
    const walk = { path: [], unknownFields: [], typed: cloneJson };
    pruned(schema.default, schema, walk);
    if (walk.unknownFields.length > 0 && !inMetadata) {
      yield invalidValue(`${at}.default`, schema.default, `has the unknown field ${walk.unknownFields[0]}`);
    }
    for (const cause of valueCauses(schema.default, undefined, schema, ["default"], budget)) {
      yield { ...cause, field: `${at}.${cause.field?.startsWith("default") ? cause.field : "default"}` };
    }
  }
  const metadata = schema["x-kubernetes-embedded-resource"] && own(schema.properties, "metadata");
  for (const [field, where] of fieldsOf(schema, at)) {
    yield* defaultCauses(field, where, budget, inMetadata || field === metadata);
  }
}
