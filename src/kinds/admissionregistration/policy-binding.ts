// The strategy of ValidatingAdmissionPolicyBindings.
// Upstream: k8s.io/kubernetes/pkg/registry/admissionregistration/validatingadmissionpolicybinding.
import { type Causes, duplicate, forbiddenField, invalidValue, required } from "../../model/causes.ts";
import { dnsSubdomain, pathSegment } from "../../model/names.ts";
import { validateLabelSelector } from "../../model/selector-validation.ts";
import type { ParamRef, PolicyBinding } from "../../model/types/admission-policy.ts";
import { nameCause } from "../../registry/metadata.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { validateEnum, validateRequiredName } from "../checks.ts";
import { buildDefaulter } from "../defaults.ts";
import { MATCH_RESOURCES_DEFAULTS, validateMatchResources } from "./matching.ts";
import { authorizeParamRef, type ParamDeps } from "./policy-parameters.ts";

const ACTIONS = ["Audit", "Deny", "Warn"];

export const setPolicyBindingDefaults = buildDefaulter({ spec: { matchResources: MATCH_RESOURCES_DEFAULTS } });

export function policyBindingStrategy(sources: ParamDeps): Strategy<PolicyBinding> {
  return {
    defaults: setPolicyBindingDefaults,
    authorizeWrite: (binding, _old, ctx) => authorizeParamRef(sources, binding, ctx),
    validate: validatePolicyBinding,
  };
}

export function* validatePolicyBinding({ spec }: PolicyBinding): Causes {
  yield* validateRequiredName("spec.policyName", spec.policyName, dnsSubdomain);
  if (spec.paramRef) yield* validateParamRef(spec.paramRef, "spec.paramRef");
  if (spec.matchResources) yield* validateMatchResources(spec.matchResources, "spec.matchResources");
  yield* validateActions(spec.validationActions ?? [], "spec.validationActions");
}

function* validateParamRef({ name, selector, parameterNotFoundAction: action }: ParamRef, at: string): Causes {
  if (name) yield* nameCause(`${at}.name`, name, pathSegment);
  if (selector) yield* validateLabelSelector(selector, `${at}.selector`);
  if (!name && !selector) yield required(at, "give either name or selector");
  for (const field of name && selector ? ["name", "selector"] : []) {
    yield forbiddenField(`${at}.${field}`, "give either name or selector");
  }
  if (!action) yield required(`${at}.parameterNotFoundAction`, "give Allow or Deny");
  else yield* validateEnum(`${at}.parameterNotFoundAction`, action, ["Allow", "Deny"]);
}

function* validateActions(actions: readonly string[], field: string): Causes {
  const seen = new Set<string>();
  for (const [i, action] of actions.entries()) {
    yield* validateEnum(`${field}[${i}]`, action, ACTIONS);
    if (seen.has(action)) yield duplicate(`${field}[${i}]`, action);
    seen.add(action);
  }
  if (seen.size === 0) yield required(field, `give at least one of ${ACTIONS.join(", ")}`);
  if (seen.has("Deny") && seen.has("Warn")) yield invalidValue(field, actions, "Deny and Warn cannot be used together");
}
