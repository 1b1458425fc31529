// Validates a CustomResourceDefinition. Its versions are validated in version-validation.ts.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation/validation.go.
import { equalJson } from "../base/json.ts";
import { type Causes, immutable, invalidValue, notSupported, required } from "../model/causes.ts";
import { dns1035Label, dnsSubdomain } from "../model/names.ts";
import { isConditionTrue } from "../model/types/core.ts";
import type { CrdNames, CrdSpec, CustomResourceDefinition } from "../model/types/crd.ts";
import { nameCause } from "../registry/metadata.ts";
import { validateApproval } from "./approval.ts";
import { validateConversion } from "./conversion/validation.ts";
import { withinBudget } from "./schema/budget.ts";
import { kindName } from "./schema/embedded.ts";
import type { RuleValidator } from "./validation-rules/index.ts";
import { validateVersions } from "./version-validation.ts";

const SCOPES = ["Cluster", "Namespaced"];

export function* validateCrd(
  crd: CustomResourceDefinition,
  old: CustomResourceDefinition | undefined,
  validateRules: RuleValidator,
): Causes {
  const { metadata, spec, status } = crd;
  if (metadata.name && metadata.name !== `${spec.names.plural}.${spec.group}`) {
    yield invalidValue("metadata.name", metadata.name, 'must be spec.names.plural+"."+spec.group');
  }
  if (!equalJson(spec, old?.spec)) yield* validateSpec(spec, validateRules);
  if (spec.conversion && !equalJson(spec.conversion, old?.spec.conversion))
    yield* validateConversion(spec.conversion, old);
  if (old) yield* validateUpdate(spec, old);
  yield* validateNames(status.acceptedNames, "status.acceptedNames");
  yield* validateStoredVersions(crd);
  yield* validateApproval(crd);
}

function* validateSpec(spec: CrdSpec, validateRules: RuleValidator): Causes {
  const { group, scope, names, versions, preserveUnknownFields } = spec;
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
  yield* validateNames(names, "spec.names");
  if (preserveUnknownFields) {
    yield invalidValue(
      "spec.preserveUnknownFields",
      true,
      "set x-kubernetes-preserve-unknown-fields in the schema instead",
    );
  }
  yield* withinBudget("spec.versions", (budget) => validateVersions(versions ?? [], budget, validateRules));
}

function* validateNames(names: CrdNames, path: string): Causes {
  for (const part of ["plural", "singular", "kind", "listKind"] as const) {
    const name = names[part];
    if (name)
      yield* nameCause(`${path}.${part}`, name, part === "kind" || part === "listKind" ? kindName : dns1035Label);
  }
  for (const part of ["shortNames", "categories"] as const) {
    for (const [index, name] of names[part]?.entries() ?? [])
      yield* nameCause(`${path}.${part}[${index}]`, name, dns1035Label);
  }
  if (names.kind && names.kind === names.listKind)
    yield invalidValue(`${path}.listKind`, names.kind, "must differ from kind");
}

/**
 * The scope is immutable even before the CRD is Established: objects may exist by then, and their keys depend on it.
 */
function* validateUpdate(spec: CrdSpec, old: CustomResourceDefinition): Causes {
  if (spec.scope !== old.spec.scope) yield immutable("spec.scope");
  if (isConditionTrue(old.status.conditions, "Established") && spec.names.kind !== old.spec.names.kind)
    yield immutable("spec.names.kind");
  if (spec.group !== old.spec.group) yield immutable("spec.group");
  if (spec.names.plural !== old.spec.names.plural) yield immutable("spec.names.plural");
}

function* validateStoredVersions({ spec, status: { storedVersions } }: CustomResourceDefinition): Causes {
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
