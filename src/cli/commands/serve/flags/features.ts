// The flags of `kubevouch serve` that choose features, APIs and controllers.
// Upstream: k8s.io/apiserver/pkg/server/resourceconfig/helpers.go.
import { InvalidArgumentError } from "commander";
import { DEFAULT_FEATURE_GATES, type FeatureGates } from "../../../../model/feature-gates.ts";
import { BUILT_IN_TYPES } from "../../../../model/kinds.ts";
import { apiVersionOf } from "../../../../model/objects.ts";
import { CONTROLLER_NAMES } from "../../../../server/config/controllers.ts";
import { commaList, type FlagGroups, parseBoolean } from "../../../shared/flag-values.ts";

export const FEATURE_FLAGS: FlagGroups = {
  Features: [
    [
      "--controllers <names>",
      `* for all, NAME for one, -NAME to leave one out: ${CONTROLLER_NAMES.join(", ")}`,
      commaList,
    ],
    [
      "--feature-gates <gates>",
      `NAME=true or NAME=false for each of: ${Object.keys(DEFAULT_FEATURE_GATES).join(", ")}`,
      parseFeatureGates,
    ],
    [
      "--runtime-config <settings>",
      "GROUP/VERSION=true or =false; the start fails unless that is what kubevouch serves",
      checkRuntimeConfig,
    ],
  ],
};

/** Upstream's gates for which kubevouch has only one of the two behaviours. Asking for that one is no mistake. */
const FIXED_GATES = new Map([
  ...[
    "AllAlpha",
    "CBORServingAndStorage",
    "ClusterTrustBundle",
    "CoordinatedLeaderElection",
    "MutatingAdmissionPolicy",
    "PodCertificateRequest",
    "StorageVersionAPI",
    "StorageVersionMigrator",
  ].map((name) => [name, false] as const),
  ...[
    "AnonymousAuthConfigurableEndpoints",
    "AuthorizeNodeWithSelectors",
    "AuthorizeWithSelectors",
    "CRDValidationRatcheting",
    "CustomResourceFieldSelectors",
    "ServiceAccountTokenJTI",
    "ServiceAccountTokenNodeBinding",
    "ServiceAccountTokenNodeBindingValidation",
    "ServiceAccountTokenPodNodeInfo",
    "StructuredAuthenticationConfiguration",
    "StructuredAuthorizationConfiguration",
    "WatchList",
  ].map((name) => [name, true] as const),
]);

function parseFeatureGates(text: string, earlier: FeatureGates = DEFAULT_FEATURE_GATES): FeatureGates {
  const gates = { ...earlier };
  for (const [name, value] of parseSettings(text)) {
    const fixed = FIXED_GATES.get(name);
    if (Object.hasOwn(gates, name)) gates[name as keyof FeatureGates] = parseBoolean(value);
    else if (fixed === undefined)
      throw new InvalidArgumentError(
        `kubevouch has no ${JSON.stringify(name)}; it has ${Object.keys(gates).join(", ")}.`,
      );
    else if (fixed !== parseBoolean(value))
      throw new InvalidArgumentError(`In kubevouch ${name} is always ${fixed ? "on" : "off"}.`);
  }
  return gates;
}

/** The keys that stand for many versions, with the versions that each one means. */
const VERSION_PATTERNS = new Map([
  ["api/all", /^/],
  ["api/ga", /^v\d+$/],
  ["api/beta", /^v\d+beta\d+$/],
  ["api/alpha", /^v\d+alpha\d+$/],
]);

/** Every built-in API is always served, so a setting either holds already or cannot be met. */
function checkRuntimeConfig(text: string, earlier: readonly string[] = []): string[] {
  for (const [key, value] of parseSettings(text)) {
    if (!key.includes("/") && key !== "v1")
      throw new InvalidArgumentError(`${JSON.stringify(key)} is not GROUP/VERSION or GROUP/VERSION/RESOURCE.`);
    const wanted = parseBoolean(value || "true");
    if (wanted !== isServed(key))
      throw new InvalidArgumentError(`kubevouch ${wanted ? "does not serve" : "cannot turn off"} ${key}.`);
  }
  return commaList(text, earlier);
}

function isServed(key: string): boolean {
  const pattern = VERSION_PATTERNS.get(key);
  if (pattern) return BUILT_IN_TYPES.some(({ version }) => pattern.test(version));
  const path = key.replace(/^(api)?\//, "");
  return BUILT_IN_TYPES.some((type) => [apiVersionOf(type), `${apiVersionOf(type)}/${type.plural}`].includes(path));
}

function parseSettings(text: string): [name: string, value: string][] {
  return commaList(text).map((setting) => {
    const [name = "", ...value] = setting.split("=");
    return [name.trim(), value.join("=").trim()];
  });
}
