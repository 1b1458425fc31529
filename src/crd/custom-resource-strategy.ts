// The strategy for the custom resources of one version of a CRD.
// Upstream: k8s.io/apiextensions-apiserver/pkg/registry/customresource/strategy.go.

import { cloneJson, equalJson, own } from "../base/json.ts";
import { type Causes, invalidValue } from "../model/causes.ts";
import type { KubeObject } from "../model/objects.ts";
import { tooLarge } from "../model/status.ts";
import type { OpenApiSchema, ScalePaths } from "../model/types/crd.ts";
import { valueAtPath } from "../registry/field-paths.ts";
import type { Strategy } from "../registry/strategy.ts";
import { type StepBudget, withinBudget } from "./schema/budget.ts";
import { applyDefaults, MAX_DEFAULTED_CHARACTERS } from "./schema/defaults.ts";
import { validateValue } from "./schema/value-validation.ts";
import type { CustomVersion } from "./storage.ts";
import { hasRules, withRuleCauses } from "./validation-rules/index.ts";

export function customResourceStrategy({ version, openApi }: CustomVersion): Strategy {
  const paths = (version.selectableFields ?? []).map(({ jsonPath }) => jsonPath);
  let hasValidationRules: boolean | undefined;
  return {
    isCustom: true,
    tracksGeneration: true,
    updateNeedsVersion: true,
    fields: Object.fromEntries(paths.map((path) => [path.slice(1), (object) => fieldText(valueAtPath(object, path))])),
    defaults(object) {
      if (applyDefaults(object, openApi)) return;
      throw tooLarge(`the schema's defaults would add more than ${MAX_DEFAULTED_CHARACTERS} characters to this object`);
    },
    prepare(object, old, { subresource }) {
      if (!old) return;
      if (subresource === "status") keepAllMetadata(object, old);
      else if (changesContent(object, old)) object.metadata.generation = (old.metadata.generation ?? 0) + 1;
    },
    validate(object, old, subresource, warn, mustBeQuick = false) {
      const causes = [...validateAgainstSchema(openApi, object, old, subresource, mustBeQuick)];
      if (version.subresources?.scale) causes.push(...validateScaleFields(object, version.subresources.scale));
      hasValidationRules ??= hasRules(openApi);
      return hasValidationRules ? withRuleCauses(causes, openApi, { object, old, mustBeQuick }, warn) : causes;
    },
  };
}

function validateAgainstSchema(
  root: OpenApiSchema,
  object: KubeObject,
  old: KubeObject | undefined,
  subresource: string,
  mustBeQuick: boolean,
): Causes {
  const check = (budget: StepBudget): Causes => {
    if (subresource !== "status") return validateValue(object, old, root, [], budget);
    const schema = own(root.properties, "status");
    return schema && object.status !== undefined
      ? validateValue(object.status, old?.status, schema, ["status"], budget)
      : [];
  };
  return withinBudget(subresource || "spec", check, mustBeQuick);
}

function* validateScaleFields(object: KubeObject, paths: ScalePaths): Causes {
  for (const path of [paths.specReplicasPath, paths.statusReplicasPath]) {
    const count = valueAtPath(object, path);
    if (count === undefined || (typeof count === "number" && count >= 0 && (count | 0) === count)) continue;
    yield invalidValue(path, count, "must be a whole number from 0 to 2147483647");
  }
  const selector = paths.labelSelectorPath && valueAtPath(object, paths.labelSelectorPath);
  if (selector !== undefined && typeof selector !== "string") {
    yield invalidValue(paths.labelSelectorPath ?? "", selector, "must be a label selector, as a string");
  }
}

/** A write to the status of a CRD or of a custom resource cannot change labels, finalizers or owners. */
export function keepAllMetadata(object: KubeObject, old: KubeObject): void {
  object.metadata = { ...cloneJson(old.metadata), managedFields: object.metadata.managedFields };
}

/** Unlike in a built-in kind, an empty value differs from an absent one. */
function changesContent(object: KubeObject, old: KubeObject): boolean {
  return !equalJson({ ...object, metadata: undefined }, { ...old, metadata: undefined });
}

function fieldText(value: unknown): string {
  return value === undefined || typeof value === "object" ? "" : String(value);
}
