// `x-kubernetes-validations`. What needs CEL is loaded by the first write that meets a rule, which waits for it.
import { type Causes, invalidValue } from "../../model/causes.ts";
import type { KubeObject } from "../../model/objects.ts";
import type { StatusCause } from "../../model/status.ts";
import type { DefinitionSpec, OpenApiSchema } from "../../model/types/crd.ts";
import { fieldsOf } from "../schema/structural.ts";
import { NO_FIELD } from "../schema/value-validation.ts";

/** Finds what is wrong with the rules of a structural schema. */
export type RuleChecker = (root: OpenApiSchema, at: string) => Causes;

/** After one of these, a value may not have the type or the size that its rules count on. */
const BLOCKING = ["NotSupported", "Required", "TooLong", "TooMany", "TypeInvalid"].map((name) => `FieldValue${name}`);

export function hasRules(schema: OpenApiSchema): boolean {
  return Boolean(schema["x-kubernetes-validations"]?.length) || [...fieldsOf(schema, "")].some(([at]) => hasRules(at));
}

export async function ruleCheckerFor({ versions }: DefinitionSpec): Promise<RuleChecker> {
  if (!versions?.some(({ schema }) => hasRules(schema?.openAPIV3Schema ?? {}))) return () => [];
  return (await import("./definition-causes.ts")).definedRuleCauses;
}

/** Adds the failures of the schema's rules to the `causes` that its other keywords gave. */
export async function withRuleCauses(
  causes: readonly StatusCause[],
  schema: OpenApiSchema,
  { object, old }: { object: KubeObject; old: KubeObject | undefined },
  warn: (text: string) => void,
): Promise<Causes> {
  if (causes.some(({ reason = "" }) => BLOCKING.includes(reason))) {
    return [...causes, invalidValue(NO_FIELD, undefined, "the rules will be checked once the other errors are mended")];
  }
  const { checkObject } = await import("./enforcement.ts");
  const found = checkObject(schema, object, old);
  for (const { field, message } of found.excused) warn(`${field}: ${message}`);
  return [...causes, ...found.causes];
}
