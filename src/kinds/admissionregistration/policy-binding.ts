import { type Causes, duplicate, forbiddenField, invalidValue, required } from "../../model/causes.ts";
import { dnsSubdomain, pathSegment } from "../../model/names.ts";
import { labelSelectorCauses } from "../../model/selector-causes.ts";
import type { ParamRef, PolicyBinding } from "../../model/types/admission-policy.ts";
import { nameCause } from "../../registry/metadata.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { choiceCauses, requiredName } from "../checks.ts";
import { filler } from "../defaults.ts";
import { MATCH_RESOURCES_DEFAULTS, matchResourcesCauses } from "./matching.ts";
import { guardParamRef, type ParameterSources } from "./policy-parameters.ts";

const ACTIONS = ["Audit", "Deny", "Warn"];

export function policyBindingStrategy(sources: ParameterSources): Strategy<PolicyBinding> {
  return {
    defaults: filler({ spec: { matchResources: MATCH_RESOURCES_DEFAULTS } }),
    authorizeWrite: (binding, old, call) => guardParamRef(sources, binding, old, call),
    *validate({ spec }) {
      yield* requiredName("spec.policyName", spec.policyName, dnsSubdomain);
      if (spec.paramRef) yield* paramRefCauses(spec.paramRef, "spec.paramRef");
      if (spec.matchResources) yield* matchResourcesCauses(spec.matchResources, "spec.matchResources");
      yield* actionCauses(spec.validationActions ?? [], "spec.validationActions");
    },
  };
}

function* paramRefCauses({ name, selector, parameterNotFoundAction: action }: ParamRef, at: string): Causes {
  if (name) yield* nameCause(`${at}.name`, name, pathSegment);
  if (selector) yield* labelSelectorCauses(selector, `${at}.selector`);
  if (!name && !selector) yield required(at, "give either name or selector");
  for (const field of name && selector ? ["name", "selector"] : []) {
    yield forbiddenField(`${at}.${field}`, "give either name or selector");
  }
  if (!action) yield required(`${at}.parameterNotFoundAction`, "give Allow or Deny");
  else yield* choiceCauses(`${at}.parameterNotFoundAction`, action, ["Allow", "Deny"]);
}

function* actionCauses(actions: readonly string[], field: string): Causes {
  const seen = new Set<string>();
  for (const [i, action] of actions.entries()) {
    yield* choiceCauses(`${field}[${i}]`, action, ACTIONS);
    if (seen.has(action)) yield duplicate(`${field}[${i}]`, action);
    seen.add(action);
  }
  if (seen.size === 0) yield required(field, `give at least one of ${ACTIONS.join(", ")}`);
  if (seen.has("Deny") && seen.has("Warn")) yield invalidValue(field, actions, "Deny and Warn cannot be used together");
}
