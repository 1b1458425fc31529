// The entry points for validation rules (`x-kubernetes-validations`). CEL is loaded by the first write that meets a
// rule, and that write waits for it.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel.
import { type Causes, invalidValue } from "../../model/causes.ts";
import type { KubeObject } from "../../model/objects.ts";
import type { StatusCause } from "../../model/status.ts";
import type { CrdSpec, OpenApiSchema } from "../../model/types/crd.ts";
import { childSchemasOf } from "../schema/structural.ts";
import { NO_FIELD } from "../schema/value-validation.ts";

/** Validates the rules of a structural schema. */
export type RuleValidator = (root: OpenApiSchema, at: string) => Causes;

/** After one of these errors, a value may lack the type or the size that its rules assume, so no rule is run. */
const BLOCKING_REASONS = ["NotSupported", "Required", "TooLong", "TooMany", "TypeInvalid"].map(
  (name) => `FieldValue${name}`,
);

export function hasRules(schema: OpenApiSchema): boolean {
  return (
    Boolean(schema["x-kubernetes-validations"]?.length) || [...childSchemasOf(schema, "")].some(([at]) => hasRules(at))
  );
}

export async function loadRuleValidator({ versions }: CrdSpec, old: CrdSpec | undefined): Promise<RuleValidator> {
  if (!versions?.some(({ schema }) => hasRules(schema?.openAPIV3Schema ?? {}))) return () => [];
  const { validateSchemaRules } = await import("./rule-validation.ts");
  const stored = old?.versions?.map(({ schema }) => schema?.openAPIV3Schema ?? {}) ?? [];
  return (root, at) => validateSchemaRules(root, at, stored);
}

/** Adds the failures of the schema's rules to the `causes` that its other keywords gave. */
export async function withRuleCauses(
  causes: readonly StatusCause[],
  schema: OpenApiSchema,
  { object, old, mustBeQuick }: { object: KubeObject; old: KubeObject | undefined; mustBeQuick: boolean },
  warn: (text: string) => void,
): Promise<Causes> {
  if (causes.some(({ reason = "" }) => BLOCKING_REASONS.includes(reason))) {
    return [...causes, invalidValue(NO_FIELD, undefined, "the rules will be checked once the other errors are fixed")];
  }
  const { evaluateObjectRules } = await import("./evaluation.ts");
  const results = evaluateObjectRules(schema, object, old, mustBeQuick);
  for (const { field, message } of results.ratcheted) warn(`${field}: ${message}`);
  return [...causes, ...results.causes];
}
