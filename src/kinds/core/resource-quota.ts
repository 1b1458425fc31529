// The strategy of ResourceQuotas, and the names of resources that they share with LimitRanges.
// Upstream: k8s.io/kubernetes/pkg/registry/core/resourcequota.
import { type Causes, invalidValue, required } from "../../model/causes.ts";
import { type NameRule, qualifiedName } from "../../model/names.ts";
import type { StringMap } from "../../model/objects.ts";
import { BILLION, isExtendedResource, toQuantity } from "../../model/resource-list.ts";
import type { ResourceQuota, ScopeRequirement } from "../../model/types/resource-policy.ts";
import { atMost } from "../../registry/bounds.ts";
import { nameCause } from "../../registry/metadata.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { validateEnum } from "../checks.ts";

const COUNTS = [
  "pods",
  "services",
  "services.nodeports",
  "services.loadbalancers",
  "replicationcontrollers",
  "resourcequotas",
  "secrets",
  "configmaps",
  "persistentvolumeclaims",
];
const OF_PODS = /^(pods|((requests|limits)\.)?(cpu|memory))$/;
const STANDARD = /^(((requests|limits)\.)?(cpu|memory|ephemeral-storage)|requests\.storage|(requests\.)?hugepages-.*)$/;

/** The standard names that a quota with this scope can limit. */
const SCOPES = new Map([
  ["Terminating", OF_PODS],
  ["NotTerminating", OF_PODS],
  ["BestEffort", /^pods$/],
  ["NotBestEffort", OF_PODS],
  ["PriorityClass", OF_PODS],
  ["CrossNamespacePodAffinity", OF_PODS],
  ["VolumeAttributesClass", /^(persistentvolumeclaims|requests\.storage)$/],
]);
const SCOPES_WITH_VALUES = ["PriorityClass", "VolumeAttributesClass"];
const OPPOSITES = [
  ["BestEffort", "NotBestEffort"],
  ["Terminating", "NotTerminating"],
];

export const resourceQuotaStrategy: Strategy<ResourceQuota> = {
  bounds: [
    atMost(500, "resources", "spec.hard", ({ spec }) => Object.keys(spec?.hard ?? {}).length),
    atMost(500, "resources", "status.hard", ({ status }) => Object.keys(status?.hard ?? {}).length),
    atMost(500, "scopes and values", "spec.scopeSelector", ({ spec }) =>
      spec?.scopeSelector?.matchExpressions?.reduce((sum, { values = [] }) => sum + 1 + values.length, 0),
    ),
    atMost(500, "scopes", "spec.scopes", ({ spec }) => spec?.scopes?.length),
  ],

  *validate({ spec = {}, status }, old, subresource): Causes {
    if (subresource === "status") {
      // The controller copies the spec, which may have been stored with a fault.
      const inSpec = Object.keys(old?.spec?.hard ?? {});
      yield* validateAmounts("status.hard", status?.hard, inSpec);
      return yield* validateAmounts("status.used", status?.used, inSpec);
    }
    const { hard = {}, scopes = [], scopeSelector: { matchExpressions = [] } = {} } = spec;
    yield* validateAmounts("spec.hard", hard);
    yield* validateScopes("spec.scopes", scopes, hard);
    const selected = matchExpressions.map(({ scopeName = "" }) => scopeName);
    yield* validateScopes("spec.scopeSelector.matchExpressions", selected, hard);
    for (const each of matchExpressions) yield* validateRequirement("spec.scopeSelector.matchExpressions", each);
    const distinct = (list: readonly string[] = []): string => [...new Set(list)].sort().join();
    if (old && distinct(scopes) !== distinct(old.spec?.scopes))
      yield invalidValue("spec.scopes", scopes, "field is immutable");
  },
};

/** A name without a domain must be one of Kubernetes' own. */
export const resourceName: NameRule = (name) =>
  qualifiedName(name) ??
  (name.includes("/") || name === "storage" || isStandard(name)
    ? undefined
    : "must be a standard resource, or have a prefix such as count/ or example.com/");

function isStandard(name: string): boolean {
  return COUNTS.includes(name) || STANDARD.test(name);
}

function* validateAmounts(field: string, amounts: StringMap = {}, knownNames: readonly string[] = []): Causes {
  for (const [name, text] of Object.entries(amounts)) {
    const [at, { billionths }] = [`${field}[${name}]`, toQuantity(text)];
    if (!knownNames.includes(name))
      yield* nameCause(at, name, name === "storage" ? () => "must be requests.storage" : resourceName);
    if (billionths < 0n) yield invalidValue(at, text, "must be greater than or equal to 0");
    if ((COUNTS.includes(name) || isExtendedResource(name)) && billionths % BILLION !== 0n)
      yield invalidValue(at, text, "must be an integer");
  }
}

function* validateScopes(field: string, scopes: readonly string[], hard: StringMap): Causes {
  const standard = Object.keys(hard).filter(isStandard);
  for (const scope of new Set(scopes)) {
    const allowed = SCOPES.get(scope);
    const misfit = allowed && standard.find((name) => !allowed.test(name));
    if (!allowed) yield invalidValue(field, scope, `unsupported scope: give one of ${[...SCOPES.keys()].join(", ")}`);
    else if (misfit) yield invalidValue(field, scope, `unsupported scope applied to resource ${misfit}`);
  }
  for (const pair of OPPOSITES)
    if (pair.every((scope) => scopes.includes(scope))) yield invalidValue(field, pair, "conflicting scopes");
}

function* validateRequirement(field: string, { scopeName = "", operator = "", values = [] }: ScopeRequirement): Causes {
  const operators = SCOPES_WITH_VALUES.includes(scopeName) ? ["In", "NotIn", "Exists", "DoesNotExist"] : ["Exists"];
  yield* validateEnum(`${field}.operator`, operator, operators);
  const takesValues = operator === "In" || operator === "NotIn";
  if (takesValues && values.length === 0) yield required(`${field}.values`, `${operator} needs a value`);
  if (!takesValues && values.length > 0) yield invalidValue(`${field}.values`, values, `${operator} takes no value`);
}
