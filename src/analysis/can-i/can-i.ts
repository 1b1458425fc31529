// May this user make this request? The answer has the grant that allows it, or what almost does.
// Upstream: k8s.io/kubectl/pkg/cmd/auth/cani.go.
import type { Evidence } from "../../authz/evidence.ts";
import type { AccessRequest, Attributes } from "../../model/attributes.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";
import { nodeNameOf, type UserInfo } from "../../model/users.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { otherStreamVerb, streamNotes } from "../shared/equivalent-verbs.ts";
import { nodeRestrictionNote } from "../shared/node-paths.ts";
import { type Path, rulePath } from "../shared/paths.ts";
import { type Question, resolveQuestion } from "../shared/question.ts";
import { userWarnings } from "../shared/subjects.ts";
import { type NearMiss, nearMisses } from "./near-misses.ts";

export type CanIAnswer = AccessRequest & {
  /** What else decides whether a real request succeeds. */
  readonly notes: readonly string[];
  /** Where the question may not be the one that was meant. */
  readonly warnings: readonly string[];
} & (
    | { readonly allowed: true; readonly path: Path }
    | { readonly allowed: false; readonly nearMisses: readonly NearMiss[]; readonly smallestRule: PolicyRule }
  );

/** The authorizers' verdict on exactly this request. */
export function canI(model: AccessModel, user: UserInfo, question: Question): CanIAnswer {
  const { action, warnings } = resolveQuestion(model.types, question, model.version);
  const request = { user, action };
  const verdict = model.decide(request);
  const notes = verdict.decision === "allow" ? notesOnYes(model, request) : notesOnNo(model, request, question);
  const common = {
    ...request,
    notes: notes.filter((note) => typeof note === "string"),
    warnings: [...warnings, ...userWarnings(user)],
  };
  return verdict.decision === "allow"
    ? { allowed: true, ...common, path: pathOf(model, verdict.because) }
    : { allowed: false, ...common, nearMisses: nearMisses(model, request), smallestRule: smallestRule(action) };
}

/**
 * Like `canI`, but an exec, attach or port-forward is a yes by either verb that opens it, since a no would tell that
 * the user cannot get in. The path then has that verb.
 */
export function canIByEitherVerb(model: AccessModel, user: UserInfo, question: Question): CanIAnswer {
  const asked = canI(model, user, question);
  const verb = asked.allowed ? undefined : otherStreamVerb(model, asked.action);
  const other = verb === undefined ? undefined : canI(model, user, { ...question, verb });
  if (!other?.allowed) return asked;
  const { action, warnings } = asked;
  return { ...other, action, warnings, notes: streamNotes(model, action, verb), path: { ...other.path, verb } };
}

type Note = string | false | undefined;

function notesOnYes(model: AccessModel, { user, action }: AccessRequest): Note[] {
  if (action.path !== undefined) return [];
  const needsName = action.name !== "" && !isAllowed(model, user, { ...action, name: "" });
  return [
    ...streamNotes(model, action, undefined),
    nodeNameOf(user) !== undefined && nodeRestrictionNote(model, action),
    needsName && arrivesWithoutName(action) && `a plain ${action.verb} carries no name, and is refused`,
    needsName &&
      ["list", "watch"].includes(action.verb) &&
      `the request must select the name: --field-selector metadata.name=${action.name}`,
  ];
}

function notesOnNo(model: AccessModel, { user, action }: AccessRequest, { namespace }: Question): Note[] {
  if (action.path !== undefined) return [];
  const node = nodeNameOf(user);
  const fieldSelector = [{ key: "spec.nodeName", operator: "In", values: [node ?? ""] }];
  const verb = otherStreamVerb(model, action);
  return [
    ...(verb && isAllowed(model, user, { ...action, verb }) ? [`${verb} is allowed, and that alone opens it`] : []),
    isAllowed(model, user, { ...action, namespace }) &&
      `kubectl auth can-i says yes, because it asks in namespace ${namespace}; the real request is not made there`,
    isAllowed(model, user, { ...action, fieldSelector }) && `it is allowed with --field-selector spec.nodeName=${node}`,
  ];
}

function isAllowed(model: AccessModel, user: UserInfo, attributes: Attributes): boolean {
  return model.decide({ user, action: attributes }).decision === "allow";
}

function pathOf(model: AccessModel, evidence: Evidence): Path {
  if (evidence.by !== "rbac") return evidence;
  const { binding, subject, role, rule } = evidence;
  return rulePath(model, { binding, subject, role }, rule);
}

function smallestRule(attributes: Attributes): PolicyRule {
  if (attributes.path !== undefined) return { nonResourceURLs: [attributes.path], verbs: [attributes.verb] };
  const { verb, group, resource, subresource, name } = attributes;
  const resources = [subresource === "" ? resource : `${resource}/${subresource}`];
  const names = name === "" || arrivesWithoutName(attributes) ? {} : { resourceNames: [name] };
  return { apiGroups: [group], resources, ...names, verbs: [verb] };
}

function arrivesWithoutName({ verb, subresource }: { verb: string; subresource: string }): boolean {
  return verb === "create" && subresource === "";
}
