import { equalJson } from "../base/json.ts";
import { type Causes, forbiddenField, immutable, invalidValue, notSupported, required } from "../model/causes.ts";
import { isTrue } from "../model/conditions.ts";
import { dnsLabelFromLetter, dnsSubdomain } from "../model/names.ts";
import type { Conversion, CustomResourceDefinition, DefinitionNames, DefinitionSpec } from "../model/types/crd.ts";
import { nameCause } from "../registry/metadata.ts";
import { approvalCauses } from "./approval.ts";
import type { RuleChecker } from "./rules/index.ts";
import { withinBudget } from "./schema/budget.ts";
import { kindName } from "./schema/embedded.ts";
import { versionsCauses } from "./version-validation.ts";

const SCOPES = ["Cluster", "Namespaced"];
const STRATEGIES = ["None", "Webhook"];

export function* definitionCauses(
  definition: CustomResourceDefinition,
  old: CustomResourceDefinition | undefined,
  checkRules: RuleChecker,
): Causes {
  const { metadata, spec, status } = definition;
  if (metadata.name && metadata.name !== `${spec.names.plural}.${spec.group}`) {
    yield invalidValue("metadata.name", metadata.name, 'must be spec.names.plural+"."+spec.group');
  }
  if (!equalJson(spec, old?.spec)) yield* specCauses(spec, checkRules);
  if (old) yield* changeCauses(spec, old);
  yield* namesCauses(status.acceptedNames, "status.acceptedNames");
  yield* storedVersionCauses(definition);
  yield* approvalCauses(definition);
}

function* specCauses(spec: DefinitionSpec, checkRules: RuleChecker): Causes {
  const { group, scope, names, versions, conversion, preserveUnknownFields } = spec;
  if (!group) yield required("spec.group");
  else
    yield* nameCause(
      "spec.group",
      group,
      (text) => dnsSubdomain(text) ?? (text.includes(".") ? undefined : "must have a dot"),
    );
  if (!scope) yield required("spec.scope");
  else if (!SCOPES.includes(scope)) yield notSupported("spec.scope", scope, SCOPES);
  for (const part of ["plural", "singular", "kind", "listKind"] as const)
    if (!names[part]) yield required(`spec.names.${part}`);
  yield* namesCauses(names, "spec.names");
  if (preserveUnknownFields) {
    yield invalidValue(
      "spec.preserveUnknownFields",
      true,
      "set x-kubernetes-preserve-unknown-fields in the schema instead",
    );
  }
  yield* withinBudget("spec.versions", (budget) => versionsCauses(versions ?? [], budget, checkRules));
  if (conversion) yield* conversionCauses(conversion);
}

function* namesCauses(names: DefinitionNames, at: string): Causes {
  for (const part of ["plural", "singular", "kind", "listKind"] as const) {
    const name = names[part];
    if (name)
      yield* nameCause(`${at}.${part}`, name, part === "kind" || part === "listKind" ? kindName : dnsLabelFromLetter);
  }
  for (const part of ["shortNames", "categories"] as const) {
    for (const [index, name] of names[part]?.entries() ?? [])
      yield* nameCause(`${at}.${part}[${index}]`, name, dnsLabelFromLetter);
  }
  if (names.kind && names.kind === names.listKind)
    yield invalidValue(`${at}.listKind`, names.kind, "must differ from kind");
}

function* conversionCauses({ strategy, webhook }: Conversion): Causes {
  const at = "spec.conversion";
  if (!strategy) yield required(`${at}.strategy`);
  else if (!STRATEGIES.includes(strategy)) yield notSupported(`${at}.strategy`, strategy, STRATEGIES);
  const { clientConfig, conversionReviewVersions: versions } = webhook ?? {};
  if (strategy !== "Webhook") {
    if (clientConfig) yield forbiddenField(`${at}.webhookClientConfig`, "only the strategy Webhook has one");
    if (versions) yield forbiddenField(`${at}.conversionReviewVersions`, "only the strategy Webhook has them");
    return;
  }
  if ((clientConfig?.url === undefined) === (clientConfig?.service === undefined)) {
    yield required(`${at}.webhookClientConfig`, "give either a url or a service");
  } else if (clientConfig?.url !== undefined && !/^https:\/\/[^/@?#]+(\/[^?#]*)?$/.test(clientConfig.url)) {
    yield invalidValue(`${at}.webhookClientConfig.url`, undefined, "must be https, without a user, query or fragment");
  }
  if (!versions) yield required(`${at}.conversionReviewVersions`);
  else if (!versions.includes("v1") && !versions.includes("v1beta1")) {
    yield invalidValue(`${at}.conversionReviewVersions`, versions, "must include v1 or v1beta1");
  }
}

/** Objects can exist before the status says Established, and their keys depend on the scope: so that never changes. */
function* changeCauses(spec: DefinitionSpec, old: CustomResourceDefinition): Causes {
  if (spec.scope !== old.spec.scope) yield immutable("spec.scope");
  if (isTrue(old.status.conditions, "Established") && spec.names.kind !== old.spec.names.kind)
    yield immutable("spec.names.kind");
  if (spec.group !== old.spec.group) yield immutable("spec.group");
  if (spec.names.plural !== old.spec.names.plural) yield immutable("spec.names.plural");
}

function* storedVersionCauses({ spec, status: { storedVersions } }: CustomResourceDefinition): Causes {
  const field = "status.storedVersions";
  if (!storedVersions) return yield invalidValue(field, [], "must have at least one version");
  const storage = spec.versions?.findLast((version) => version.storage && !storedVersions.includes(version.name));
  if (storage) yield invalidValue(field, storedVersions, `must have the storage version ${storage.name}`);
  const declared = new Set(spec.versions?.map(({ name }) => name));
  for (const [index, name] of storedVersions.entries()) {
    if (declared.has(name)) continue;
    yield invalidValue(
      `${field}[${index}]`,
      name,
      "objects may be stored in this version, so it must stay in spec.versions",
    );
  }
}
