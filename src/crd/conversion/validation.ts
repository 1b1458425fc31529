// Validates a CRD's `spec.conversion`. Errors name its fields as upstream's internal type does.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation/validation.go.
import { X509Certificate } from "node:crypto";
import { type Causes, forbiddenField, invalidValue, notSupported, required } from "../../model/causes.ts";
import { isConditionTrue } from "../../model/types/core.ts";
import type { Conversion, CustomResourceDefinition } from "../../model/types/crd.ts";
import { validateClientConfig, validateReviewVersions } from "../../registry/webhook-validation.ts";

const STRATEGIES = ["None", "Webhook"];
const CLIENT_CONFIG = "spec.conversion.webhookClientConfig";
const REVIEW_VERSIONS = "spec.conversion.conversionReviewVersions";

export function* validateConversion(
  { strategy, webhook }: Conversion,
  old: CustomResourceDefinition | undefined,
): Causes {
  if (!strategy) yield required("spec.conversion.strategy");
  else if (!STRATEGIES.includes(strategy)) yield notSupported("spec.conversion.strategy", strategy, STRATEGIES);
  const { clientConfig, conversionReviewVersions: versions } = webhook ?? {};
  if (strategy !== "Webhook") {
    if (clientConfig) yield forbiddenField(CLIENT_CONFIG, "only the strategy Webhook has one");
    if (versions?.length) yield forbiddenField(REVIEW_VERSIONS, "only the strategy Webhook has them");
    return;
  }
  yield* validateClientConfig(clientConfig ?? {}, CLIENT_CONFIG);
  yield* validateReviewVersions(versions ?? [], REVIEW_VERSIONS);
  // Charts create a CRD with a placeholder, which is filled in later. Only a bundle that works must keep working.
  const wasUsable =
    old &&
    isConditionTrue(old.status.conditions, "Established") &&
    isUsable(old.spec.conversion?.webhook?.clientConfig?.caBundle);
  if (wasUsable && !isUsable(clientConfig?.caBundle))
    yield invalidValue(`${CLIENT_CONFIG}.caBundle`, undefined, "must hold a certificate in PEM form");
}

/** Without a bundle, the system's roots are trusted. */
function isUsable(caBundle = ""): boolean {
  const pem = Buffer.from(caBundle, "base64").toString();
  try {
    return pem.trim() === "" || Boolean(new X509Certificate(pem));
  } catch {
    return false;
  }
}
