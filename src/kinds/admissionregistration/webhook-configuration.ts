// The strategies of mutating and validating webhook configurations.
// Upstream: k8s.io/kubernetes/pkg/apis/admissionregistration/validation.
import { type Causes, invalidValue, required } from "../../model/causes.ts";
import { dns1035Label, dnsSubdomain, type NameRule } from "../../model/names.ts";
import type { StatusCause } from "../../model/status.ts";
import {
  DEFAULT_TIMEOUT_SECONDS,
  REVIEW_VERSIONS,
  type ServiceReference,
  type Webhook,
  type WebhookClientConfig,
  type WebhookConfiguration,
} from "../../model/types/admission.ts";
import { nameCause } from "../../registry/metadata.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { validateEnum, validateRequiredName, validateUniqueName } from "../checks.ts";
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

function* validateReviewVersions(versions: readonly string[], field: string): Causes {
  const advice = `must include ${REVIEW_VERSIONS.join(" or ")}`;
  if (versions.length === 0) return yield required(field, advice);
  const seen = new Set<string>();
  for (const [i, version] of versions.entries()) {
    if (seen.has(version)) yield invalidValue(`${field}[${i}]`, version, "is listed twice");
    else yield* nameCause(`${field}[${i}]`, version, dns1035Label);
    seen.add(version);
  }
  if (!REVIEW_VERSIONS.some((version) => seen.has(version))) yield invalidValue(field, versions, advice);
}

function* validateClientConfig({ url, service }: WebhookClientConfig, field: string): Causes {
  if ((url === undefined) === (service === undefined)) yield required(field, "give either url or service");
  else if (service) yield* validateService(service, `${field}.service`);
  else {
    const problem = urlProblem(url ?? "");
    // The URL is not quoted, since it may hold a password.
    if (problem) yield invalidValue(`${field}.url`, undefined, problem);
  }
}

function urlProblem(text: string): string | undefined {
  if (!/^https:\/\/[^/]/i.test(text) || /[\\\p{Cc}]/u.test(text) || !URL.canParse(text))
    return "must have the form https://host[:port][/path]";
  const { username, password, search, hash } = new URL(text);
  return username || password || search || hash ? "may have no user, password, query or fragment" : undefined;
}

function* validateService({ namespace, name, port = 0, path = "" }: ServiceReference, field: string): Causes {
  yield* validateRequiredName(`${field}.name`, name);
  yield* validateRequiredName(`${field}.namespace`, namespace);
  if (port < 1 || port > 65535) yield invalidValue(`${field}.port`, port, "must be between 1 and 65535");
  if (path === "" || path === "/") return;
  if (!path.startsWith("/")) yield invalidValue(`${field}.path`, path, "must start with '/'");
  for (const segment of path.replace(/^\/|\/$/g, "").split("/")) {
    const problem = dnsSubdomain(segment);
    if (problem) return yield invalidValue(`${field}.path`, path, `each segment ${problem}`);
  }
}
