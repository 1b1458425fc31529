// The edits that lie on the ways of some violations. Whether one ends a violation is for suggest.ts to prove.
import { levelVersionOf } from "../../../admission/plugins/pod-security/labels.ts";
import type { ObjectName, RbacEvidence } from "../../../authz/evidence.ts";
import { grouped, memoized } from "../../../base/collections.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { allContainers } from "../../../model/types/pod.ts";
import {
  CLUSTER_ROLE_BINDINGS,
  type PolicyRule,
  ROLE_BINDINGS,
  type Role,
  type RoleBinding,
} from "../../../model/types/rbac.ts";
import { READ_VERBS } from "../../reach/move.ts";
import type { Need, Step, StepKind } from "../../reach/steps.ts";
import { type AccessModel, nameOf, newCluster, roleOf } from "../../shared/access-model.ts";
import { objectText } from "../../shared/rule-text.ts";
import { boundSubject, type Subject, subjectOf, subjectText } from "../../shared/subjects.ts";
import type { Goal, Violation } from "../rules.ts";
import { type Edit, podSpecOf, type RuleEdit } from "./edits.ts";

export interface Candidate {
  readonly edit: Edit;
  /** About how many permissions it takes away, over all who hold them. */
  readonly size: number;
  /** It leaves ways that are much like the one that it cuts, as dropping `get` beside `list` does. */
  readonly isPartial: boolean;
  /** It takes a right only from identities that the ways pass through, and that break no rule themselves. */
  readonly hitsBystander: boolean;
  /** The keys of the violations on whose shortest way it lies. */
  readonly hits: ReadonlySet<string>;
}

type Proposal = Pick<Candidate, "edit" | "size"> & { readonly isPartial?: boolean };

/** What a grant is used for. */
interface Use {
  readonly verbs: readonly string[];
  /** Such as `pods/exec`. */
  readonly resources: readonly string[];
}

/** How many words a star or a group counts for. */
const WIDE = 20;
/** A workload usually needs what it asks for, so taking that away counts as more than a permission. */
const WORKLOAD_EDIT_SIZE = 10;
/** A host path can give what these gain at once, without root on the node. */
const HOST_STEPS: readonly StepKind[] = ["control-plane", "node-credential", "node-pod"];

/** `original` is the model of the sources, and `model` the same with the edits so far. */
export function findCandidates(
  original: AccessModel,
  model: AccessModel,
  violations: readonly Violation[],
): Candidate[] {
  const violators = new Set(violations.map(({ rule, subject }) => JSON.stringify([rule, subjectText(subject)])));
  const found = new Map<string, Proposal & { hitsBystander: boolean; hits: Set<string> }>();
  for (const { key, rule, subject, goal, steps, paths } of violations) {
    const add = (proposals: Iterable<Proposal>, holder: Subject): void => {
      const isViolator = violators.has(JSON.stringify([rule, subjectText(holder)]));
      for (const proposal of proposals) {
        const id = JSON.stringify(proposal.edit);
        const candidate = found.get(id) ?? { ...proposal, hitsBystander: true, hits: new Set<string>() };
        candidate.hitsBystander &&= !isViolator;
        found.set(id, candidate);
        candidate.hits.add(key);
      }
    };
    for (const step of steps) {
      add(escapeEdits(model, step, subject), subject);
      if (step.gain.kind === "identity") add(tokenEdits(model, step), step.gain.holder);
      for (const need of step.needs)
        if (need.evidence.by === "rbac") add(grantEdits(original, model, need.evidence, useOfNeed(need)), need.as);
    }
    const last = steps.at(-1)?.gain;
    for (const path of paths)
      if (path.by === "rbac")
        add(grantEdits(original, model, path, useOfGoal(goal)), last?.kind === "identity" ? last.holder : subject);
  }
  return Array.from(found.values(), (candidate) => ({ isPartial: false, ...candidate }));
}

function useOfNeed({ action: { verb, resource, subresource } }: Need): Use {
  return { verbs: [verb], resources: [subresource ? `${resource}/${subresource}` : resource] };
}

function useOfGoal(goal: Goal): Use {
  if (typeof goal !== "string") return goal;
  return { verbs: ["*"], resources: [goal === "read-secrets" ? "secrets" : "*"] };
}

function* grantEdits(original: AccessModel, model: AccessModel, evidence: RbacEvidence, use: Use): Iterable<Proposal> {
  const { binding, role, rule, aggregatedFrom } = evidence;
  const subject = subjectOf(evidence.subject);
  if (!isDefaultSubject(model, binding, subject)) {
    const size = (model.rbac.effectiveRules(role)?.rules ?? []).reduce((sum, each) => sum + sizeOfRule(each), 0);
    yield { edit: { kind: "remove-subject", object: binding, subject }, size: size * weightOf(subject) };
  }
  const object = aggregatedFrom === undefined ? role : { ...role, name: aggregatedFrom };
  // The API server puts back what is taken from a default role.
  if (newCluster(model.version).find(object)) return;
  const index = (model.find(object)?.object as Role | undefined)?.rules?.indexOf(rule) ?? -1;
  const written = (original.find(object)?.object as Role | undefined)?.rules?.[index];
  if (!written) return;
  const base: RuleEdit = { kind: "narrow-rule", object, index, rule: written, verbs: [], resources: [] };
  const holders = Math.max(...[role, object].map((each) => holdersByRole(model).get(objectText(each)) ?? 1));
  const resources = used(rule.resources, use.resources);
  if (resources.length > 0) yield { edit: { ...base, resources }, size: holders * sizeOfRule({ ...rule, resources }) };
  const exact = used(rule.verbs, use.verbs);
  const alike = rule.verbs?.filter((verb) => exact.some((each) => areAlike(each, verb, use))) ?? [];
  for (const verbs of alike.length > exact.length ? [exact, alike] : [exact]) {
    // Without any verb the rule is gone, as it is without its only resource.
    if (verbs.length === rule.verbs?.length && resources.length === rule.resources?.length) continue;
    const size = holders * sizeOfRule({ ...rule, verbs });
    if (verbs.length > 0) yield { edit: { ...base, verbs }, size, isPartial: verbs.length < alike.length };
  }
}

/** The entries of a rule's list that allow one of the words. */
function used(entries: readonly string[] | null | undefined, words: readonly string[]): string[] {
  const allows = (entry: string, word: string): boolean =>
    entry === word || entry === "*" || word === "*" || entry === word.replace(/^[^/]*\//, "*/");
  return (entries ?? []).filter((entry) => words.some((word) => allows(entry, word)));
}

/** Reads are alike, and so are writes. But `get` opens a stream as `create` does, and most writes return a Secret. */
function areAlike(verb: string, other: string, { resources }: Use): boolean {
  const isAnyVerb = resources.some((resource) => /^secrets$|\/(?:exec|attach|proxy)$/.test(resource));
  return isAnyVerb || READ_VERBS.includes(verb) === READ_VERBS.includes(other);
}

/** The API server puts such a subject back. One that was added to a default binding can be removed. */
function isDefaultSubject(model: AccessModel, name: ObjectName, subject: Subject): boolean {
  const binding: RoleBinding | undefined = newCluster(model.version).find(name)?.object;
  return binding?.subjects?.some((each) => subjectText(boundSubject(binding, each)) === subjectText(subject)) ?? false;
}

function sizeOfRule({ verbs, apiGroups, resources }: PolicyRule): number {
  const count = (words: readonly string[] | null | undefined): number =>
    words?.includes("*") ? WIDE : (words?.length ?? 1);
  return count(verbs) * count(apiGroups) * count(resources);
}

function weightOf({ kind }: { kind?: string }): number {
  return kind === "Group" ? WIDE : 1;
}

const holdersByRole = memoized((model: AccessModel) => {
  const counts = new Map<string, number>();
  for (const binding of [...model.all(CLUSTER_ROLE_BINDINGS), ...model.all(ROLE_BINDINGS)]) {
    const role = objectText(roleOf(binding));
    for (const subject of binding.subjects ?? []) counts.set(role, (counts.get(role) ?? 0) + weightOf(subject));
  }
  return counts;
});

/** The edits that keep a container from its node. */
function* escapeEdits(model: AccessModel, step: Step, subject: Subject): Iterable<Proposal> {
  if (step.gain.kind !== "node" && !HOST_STEPS.includes(step.kind)) return;
  if (step.kind !== "relabel-namespace") yield* labelEdits(model, step.needs);
  for (const pod of enteredPods(model, step, subject)) for (const edit of hostEdits(pod)) yield ofWorkload(edit, step);
}

/** The edits that take away the token which a step finds. */
function* tokenEdits(model: AccessModel, step: Step): Iterable<Proposal> {
  const { kind, through } = step;
  const object = through && model.find(through)?.object;
  if (!object || kind === "node-credential") return;
  if (kind === "use-token-secret") yield ofWorkload({ kind: "delete-token-secret", object: through }, step);
  const spec = podSpecOf(object);
  if (spec && spec.automountServiceAccountToken !== false)
    yield ofWorkload({ kind: "drop-token", object: through }, step);
}

/** The permissions that enter one pod usually enter its neighbours too. */
function ofWorkload(edit: Edit, { needs }: Step): Proposal {
  return { edit, size: WORKLOAD_EDIT_SIZE, isPartial: needs.length > 0 };
}

/** A step that takes what is on a node may name only what it takes. Its permissions then tell where it starts. */
function enteredPods(model: AccessModel, { kind, through, needs, after }: Step, subject: Subject): KubeObject[] {
  const named = through && model.find(through)?.object;
  if (named && podSpecOf(named) && kind !== "node-pod") return [named];
  const podsIn = (namespace: string): KubeObject[] => podsByNamespace(model).get(namespace) ?? [];
  if (needs.length > 0)
    return needs.flatMap(({ action: { namespace, name } }) =>
      podsIn(namespace).filter(({ metadata }) => name === "" || metadata.name === name),
    );
  if (subject.kind !== "ServiceAccount" || after.length > 0) return [];
  return podsIn(subject.namespace).filter((pod) => (podSpecOf(pod)?.serviceAccountName || "default") === subject.name);
}

const podsByNamespace = memoized(({ inventory }: AccessModel) =>
  grouped(inventory.items.map(({ object }) => object).filter(podSpecOf), ({ metadata }) => metadata.namespace),
);

function* hostEdits(pod: KubeObject): Iterable<Edit> {
  const [object, spec] = [nameOf(pod), podSpecOf(pod) ?? {}];
  for (const { name: container = "", securityContext } of allContainers(spec)) {
    if (securityContext?.privileged) yield { kind: "drop-privileged", object, container };
    for (const capability of securityContext?.capabilities?.add ?? [])
      yield { kind: "drop-capability", object, container, capability };
  }
  for (const field of ["hostPID", "hostIPC", "hostNetwork"] as const)
    if (spec[field]) yield { kind: "drop-host-namespace", object, field };
  // A claim can stand for a host path.
  for (const { name: volume = "", hostPath, persistentVolumeClaim } of spec.volumes ?? [])
    if (hostPath || persistentVolumeClaim) yield { kind: "drop-volume", object, volume };
}

/** A label on one namespace does not stop whoever may write pods in all of them. */
function* labelEdits(model: AccessModel, needs: readonly Need[]): Iterable<Proposal> {
  for (const { action, evidence } of needs) {
    if (evidence.by !== "rbac" || evidence.binding.namespace === "" || action.namespace === "kube-system") continue;
    const object = { kind: "Namespace", namespace: "", name: action.namespace };
    const { level } = levelVersionOf(model.find(object)?.object.metadata.labels, "enforce");
    const writesPod = !["exec", "attach"].includes(action.subresource);
    if (level === "privileged" && writesPod) yield { edit: { kind: "label-namespace", object }, size: 0 };
  }
}
