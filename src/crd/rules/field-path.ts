// A rule's `fieldPath`, such as `.limits['a.b']`: the field below the rule's own that a failure is reported at.
import { memberSchema } from "../../model/custom-schema.ts";
import type { OpenApiSchema } from "../../model/types/crd.ts";

const STEP = /\.([^.[\]']+)|\['((?:[^'\\]|\\[\\'])*)'\]/y;

/** How a member follows its parent in the field of a cause. */
export function memberStep({ properties }: OpenApiSchema, key: string): string {
  return properties ? `.${key}` : `[${key}]`;
}

/** The path as the field of a cause has it. Undefined unless it is well formed and names a field of the schema. */
export function resolveFieldPath(fieldPath: string, schema: OpenApiSchema): string | undefined {
  let [parent, resolved] = [schema, ""];
  for (STEP.lastIndex = 0; STEP.lastIndex < fieldPath.length; ) {
    const [, plain, quoted] = STEP.exec(fieldPath) ?? [];
    const key = plain ?? quoted?.replace(/\\(.)/g, "$1");
    const member = key !== undefined && memberSchema(parent, key);
    if (!member) return undefined;
    resolved += memberStep(parent, key);
    parent = member;
  }
  return resolved;
}
