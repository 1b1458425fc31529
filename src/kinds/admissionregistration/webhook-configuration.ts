// The strategies of mutating and validating webhook configurations.
// Upstream: k8s.io/kubernetes/pkg/apis/admissionregistration/validation.
import { type Causes, invalidValue, required } from "../../model/causes.ts";
import { dnsSubdomain, type NameRule } from "../../model/names.ts";
import type { StatusCause } from "../../model/status.ts";
import { DEFAULT_TIMEOUT_SECONDS, type Webhook, type WebhookConfiguration } from "../../model/types/admission.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { validateClientConfig, validateReviewVersions } from "../../registry/webhook-validation.ts";
import { validateEnum, validateUniqueName } from "../checks.ts";
import { buildDefaulter, type Defaults } from "../defaults.ts";
import {
  FAILURE_POLICIES,
  ifAbsent,
  RULE_DEFAULTS,
  SELECTOR_DEFAULTS,
  validateMatchConditions,
  validateMatchSelectors,
  validateRules,
} from "./matching.ts";

const MAX_TIMEOUT_SECONDS = 30;

const WEBHOOK_DEFAULTS: Defaults = {
  ...SELECTOR_DEFAULTS,
  ...ifAbsent("failurePolicy", "Fail"),
  timeoutSeconds: DEFAULT_TIMEOUT_SECONDS,
  rules: RULE_DEFAULTS,
  clientConfig: { service: { port: 443 } },
};

export const validatingWebhookStrategy: Strategy<WebhookConfiguration> = {
  defaults: buildDefaulter({ webhooks: WEBHOOK_DEFAULTS }),
  validate,
};

export const mutatingWebhookStrategy: Strategy<WebhookConfiguration> = {
  defaults: buildDefaulter({ webhooks: { ...WEBHOOK_DEFAULTS, ...ifAbsent("reinvocationPolicy", "Never") } }),
  validate,
};

const webhookName: NameRule = (name) =>
  dnsSubdomain(name) ??
  (name.split(".").length < 3 ? "must have at least three parts, as a.example.com has" : undefined);

async function validate({ webhooks = [] }: WebhookConfiguration): Promise<Causes> {
  const causes: StatusCause[][] = [];
  const names = new Set<string>();
  for (const [i, hook] of webhooks.entries()) {
    const field = `webhooks[${i}]`;
    causes.push([
      ...validateUniqueName(`${field}.name`, hook.name, names, webhookName),
      ...validateWebhook(hook, field),
      ...(await validateMatchConditions(hook.matchConditions, `${field}.matchConditions`)),
    ]);
  }
  return causes.flat();
}

function* validateWebhook(hook: Webhook, field: string): Causes {
  const { sideEffects, timeoutSeconds: seconds = DEFAULT_TIMEOUT_SECONDS } = hook;
  yield* validateRules(hook.rules, `${field}.rules`);
  yield* validateMatchSelectors(hook, field);
  yield* validateEnum(`${field}.failurePolicy`, hook.failurePolicy, FAILURE_POLICIES);
  yield* validateEnum(`${field}.reinvocationPolicy`, hook.reinvocationPolicy, ["IfNeeded", "Never"]);
  if (typeof sideEffects !== "string") yield required(`${field}.sideEffects`, "give None or NoneOnDryRun");
  else yield* validateEnum(`${field}.sideEffects`, sideEffects, ["None", "NoneOnDryRun"]);
  if (seconds < 1 || seconds > MAX_TIMEOUT_SECONDS)
    yield invalidValue(`${field}.timeoutSeconds`, seconds, `must be between 1 and ${MAX_TIMEOUT_SECONDS}`);
  yield* validateClientConfig(hook.clientConfig, `${field}.clientConfig`);
  yield* validateReviewVersions(hook.admissionReviewVersions ?? [], `${field}.admissionReviewVersions`);
}
