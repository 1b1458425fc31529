// The edits that `check --suggest` proposes, as plain data, and how they change an inventory. These types are printed as
// JSON, so their field names and values are a promise to users (docs/questions/check.md).
import { ENFORCE_LABEL } from "../../../admission/plugins/pod-security/labels.ts";
import type { ObjectName } from "../../../authz/evidence.ts";
import { ruleKey } from "../../../authz/rbac/aggregation.ts";
import { grouped } from "../../../base/collections.ts";
import { cloneJson } from "../../../base/json.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { NAMESPACES } from "../../../model/types/core.ts";
import { allContainers, type PodSpec } from "../../../model/types/pod.ts";
import type { PolicyRule, Role, RoleBinding } from "../../../model/types/rbac.ts";
import type { InventoryItem } from "../../../sources/inventory/inventory.ts";
import { AccessModel, nameOf } from "../../shared/access-model.ts";
import { objectText, ruleText } from "../../shared/rule-text.ts";
import { boundSubject, type Subject, subjectText } from "../../shared/subjects.ts";

/** Takes verbs and resources out of the rule at `index` of a role. `rule` is that rule as the sources have it. */
export interface RuleEdit {
  readonly kind: "narrow-rule";
  readonly object: ObjectName;
  readonly index: number;
  readonly rule: PolicyRule;
  readonly verbs: readonly string[];
  readonly resources: readonly string[];
}

export type HostNamespace = "hostPID" | "hostIPC" | "hostNetwork";

export type Edit =
  | RuleEdit
  | ({ readonly object: ObjectName } & (
      | { readonly kind: "remove-subject"; readonly subject: Subject }
      | { readonly kind: "label-namespace" }
      | { readonly kind: "drop-privileged"; readonly container: string }
      | { readonly kind: "drop-capability"; readonly container: string; readonly capability: string }
      | { readonly kind: "drop-host-namespace"; readonly field: HostNamespace }
      | { readonly kind: "drop-volume"; readonly volume: string }
      | { readonly kind: "drop-token" }
      | { readonly kind: "delete-token-secret" }
    ));

/** The lowest level that keeps a pod from its node. */
export const SUGGESTED_LEVEL = "baseline";

/** An instruction for people, such as `remove User eve from RoleBinding shop/readers`. */
export function editText(edit: Edit): string {
  const object = objectText(edit.object);
  switch (edit.kind) {
    case "narrow-rule": {
      const rule = `the rule (${ruleText(edit.rule)})`;
      if (isEmptyRule(narrowRule(edit.rule, edit))) return `remove ${rule} from ${object}`;
      return `drop ${[...edit.verbs, ...edit.resources].join(", ")} from ${rule} of ${object}`;
    }
    case "remove-subject":
      return `remove ${subjectText(edit.subject)} from ${object}`;
    case "label-namespace":
      return `label ${object} with ${ENFORCE_LABEL}=${SUGGESTED_LEVEL}`;
    case "drop-privileged":
      return `drop privileged from the container ${edit.container} of ${object}`;
    case "drop-capability":
      return `drop the capability ${edit.capability} from the container ${edit.container} of ${object}`;
    case "drop-host-namespace":
      return `drop ${edit.field} from ${object}`;
    case "drop-volume":
      return `drop the volume ${edit.volume} from ${object}`;
    case "drop-token":
      return `set automountServiceAccountToken: false in ${object}, if it needs no access to the API`;
    case "delete-token-secret":
      return `delete the token ${object}, if nothing logs in with it`;
  }
}

/**
 * A model of the same cluster with the edits made. A rule that is left with nothing stays in its place and matches no
 * request, so that every rule keeps its index.
 */
export function applyEdits(model: AccessModel, edits: readonly Edit[]): AccessModel {
  const byObject = grouped(edits, ({ object }) => objectText(object));
  const undeclared = edits.filter(({ kind, object }) => kind === "label-namespace" && !model.find(object));
  const items = [...model.inventory.items, ...undeclared.map(({ object }) => namespaceItem(object.name))].flatMap(
    (item) => {
      const own = byObject.get(objectText(nameOf(item.object)));
      if (own?.some(({ kind }) => kind === "delete-token-secret")) return [];
      const current = withoutStaleCopies(model, item, edits);
      if (!own) return current;
      const object = cloneJson(current.object);
      for (const edit of own) applyEdit(object, edit);
      return { ...item, object };
    },
  );
  return new AccessModel({ ...model.inventory, items });
}

export function narrowRule(rule: PolicyRule, { verbs, resources }: RuleEdit): PolicyRule {
  return {
    ...rule,
    verbs: rule.verbs?.filter((verb) => !verbs.includes(verb)),
    resources: rule.resources?.filter((resource) => !resources.includes(resource)),
  };
}

function isEmptyRule({ verbs, resources, nonResourceURLs }: PolicyRule): boolean {
  return !verbs?.length || !(resources?.length || nonResourceURLs?.length);
}

/** Joins the edits of one rule into one. */
export function mergeEdits(edits: readonly Edit[]): Edit[] {
  const keyOf = (edit: Edit): string => JSON.stringify(edit.kind === "narrow-rule" ? [edit.object, edit.index] : edit);
  return Array.from(grouped(edits, keyOf).values(), (alike) => {
    const [first] = alike as [Edit];
    if (first.kind !== "narrow-rule") return first;
    const all = (field: "verbs" | "resources"): string[] => [
      ...new Set((alike as RuleEdit[]).flatMap((edit) => edit[field])),
    ];
    return { ...first, verbs: all("verbs"), resources: all("resources") };
  });
}

/** The spec of a pod, or of the pods of a workload. */
export function podSpecOf(object: KubeObject): PodSpec | undefined {
  type Workload = { spec?: { template?: { spec?: PodSpec }; jobTemplate?: Workload } };
  const { spec } = object as Workload;
  return object.kind === "Pod" ? (spec as PodSpec | undefined) : (spec?.jobTemplate?.spec ?? spec)?.template?.spec;
}

function applyEdit(object: KubeObject, edit: Edit): void {
  if (edit.kind === "narrow-rule") {
    const rules = (object as Role).rules ?? [];
    rules[edit.index] = narrowRule(rules[edit.index] ?? {}, edit);
  } else if (edit.kind === "remove-subject") {
    const binding: RoleBinding = object;
    const removed = subjectText(edit.subject);
    binding.subjects = binding.subjects?.filter((each) => subjectText(boundSubject(binding, each)) !== removed);
  } else if (edit.kind === "label-namespace") {
    object.metadata.labels = { ...object.metadata.labels, [ENFORCE_LABEL]: SUGGESTED_LEVEL };
  } else applyPodEdit(podSpecOf(object) ?? {}, edit);
}

function applyPodEdit(spec: PodSpec, edit: Edit): void {
  if (edit.kind === "drop-host-namespace") spec[edit.field] = false;
  if (edit.kind === "drop-volume") dropVolumes(spec, [edit.volume]);
  if (edit.kind === "drop-token") {
    spec.automountServiceAccountToken = false;
    // A pod that has been through admission has the token's volume already.
    const admitted = spec.volumes?.flatMap(({ name }) => (name?.startsWith("kube-api-access-") ? name : []));
    dropVolumes(spec, admitted ?? []);
  }
  if (!("container" in edit)) return;
  const context = allContainers(spec).find(({ name }) => name === edit.container)?.securityContext ?? {};
  if (edit.kind === "drop-privileged") context.privileged = false;
  else if (context.capabilities)
    context.capabilities.add = context.capabilities.add?.filter((each) => each !== edit.capability);
}

function dropVolumes(spec: PodSpec, names: readonly (string | undefined)[]): void {
  spec.volumes = spec.volumes?.filter(({ name }) => !names.includes(name));
  for (const container of allContainers(spec))
    container.volumeMounts = container.volumeMounts?.filter(({ name }) => !names.includes(name));
}

/** A cluster's controller has copied rules into the aggregating roles, and would change the copies after an edit. */
function withoutStaleCopies(model: AccessModel, item: InventoryItem, edits: readonly Edit[]): InventoryItem {
  const role: Role = item.object;
  if (!role.aggregationRule || !role.rules?.length) return item;
  const { origins = new Map<PolicyRule, string>() } = model.rbac.effectiveRules(nameOf(role)) ?? {};
  const sources = new Map(Array.from(origins, ([rule, source]) => [ruleKey(rule), source]));
  const isStale = (rule: PolicyRule): boolean => {
    const key = ruleKey(rule);
    return sources.has(key) && edits.some((edit) => edit.kind === "narrow-rule" && ruleKey(edit.rule) === key);
  };
  return { ...item, object: { ...role, rules: role.rules.map((rule) => (isStale(rule) ? {} : rule)) } as Role };
}

function namespaceItem(name: string): InventoryItem {
  const object = {
    apiVersion: "v1",
    kind: "Namespace",
    metadata: { name, labels: { "kubernetes.io/metadata.name": name } },
  };
  return { resource: NAMESPACES, object, origin: { from: "defaults" } };
}
