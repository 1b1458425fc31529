// Webhook configurations, and the ways of choosing requests that they share with policies.
// Upstream: k8s.io/api/admissionregistration/v1.
import type { KubeObject, ResourceId } from "../objects.ts";
import type { LabelSelector } from "../selectors.ts";

export const ADMISSION_GROUP = "admissionregistration.k8s.io";

export const MUTATING_WEBHOOKS: ResourceId<WebhookConfiguration> = `mutatingwebhookconfigurations.${ADMISSION_GROUP}`;
export const VALIDATING_WEBHOOKS: ResourceId<WebhookConfiguration> = `validatingwebhookconfigurations.${ADMISSION_GROUP}`;

export const DEFAULT_TIMEOUT_SECONDS = 10;
export const REVIEW_VERSIONS: readonly string[] = ["v1", "v1beta1"];

export interface AdmissionRule {
  operations?: string[];
  apiGroups?: string[];
  apiVersions?: string[];
  resources?: string[];
  scope?: string;
  /** Only a policy's or a binding's rule has it. */
  resourceNames?: string[];
}

/** What a webhook has in common with a policy's `matchConstraints` and a binding's `matchResources`. */
export interface MatchSelectors {
  matchPolicy?: string;
  namespaceSelector?: LabelSelector;
  objectSelector?: LabelSelector;
}

export interface MatchResources extends MatchSelectors {
  resourceRules?: AdmissionRule[];
  excludeResourceRules?: AdmissionRule[];
}

export interface MatchCondition {
  name: string;
  expression: string;
}

export interface ServiceReference {
  namespace: string;
  name: string;
  path?: string;
  port?: number;
}

export interface WebhookClientConfig {
  url?: string;
  service?: ServiceReference;
  /** PEM, in base64. */
  caBundle?: string;
}

export interface Webhook extends MatchSelectors {
  name: string;
  clientConfig: WebhookClientConfig;
  rules?: AdmissionRule[];
  matchConditions?: MatchCondition[];
  failurePolicy?: string;
  sideEffects?: string | null;
  timeoutSeconds?: number;
  admissionReviewVersions?: string[] | null;
  reinvocationPolicy?: string;
}

export interface WebhookConfiguration extends KubeObject {
  webhooks?: Webhook[];
}
