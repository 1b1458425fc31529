// Who may make this request? The answer lists every subject, with all the grants that allow it.
import type { Grant } from "../../authz/rbac/grants.ts";
import type { Attributes, ResourceAttributes } from "../../model/attributes.ts";
import { MASTERS } from "../../model/users.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { nodePaths, nodeRestrictionNote } from "../shared/node-paths.ts";
import { type Access, accessOf, grantPaths, type Path, sortedGroups } from "../shared/paths.ts";
import { type Question, resolveQuestion } from "../shared/question.ts";
import { type Subject, subjectOf, subjectText } from "../shared/subjects.ts";

export interface WhoCanAnswer {
  readonly action: Attributes;
  /** A group stands for all its members, and the Node `*` for every node. */
  readonly subjects: readonly (Access & { readonly subject: Subject })[];
  /** The other namespaces in which a RoleBinding allows somebody the same request. */
  readonly otherNamespaces: readonly string[];
  readonly notes: readonly string[];
  readonly warnings: readonly string[];
}

export function whoCan(model: AccessModel, question: Question): WhoCanAnswer {
  const { action, namespaced, warnings } = resolveQuestion(model.types, question, model.version);
  const grants = model.rbac.allGrants();
  const nodes = nodePaths(model, action);
  const held: { subject: Subject; path: Path }[] = [
    { subject: { kind: "Group", name: MASTERS }, path: { by: "masters" } },
    ...grants.flatMap((grant) =>
      grantPaths(model, grant, action).map((path) => ({ subject: subjectOf(grant.subject), path })),
    ),
    ...nodes.map(({ node, path }) => ({ subject: { kind: "Node", name: node } as const, path })),
  ];
  const subjects = sortedGroups(held, ({ subject }) => subjectText(subject)).map(([, group]) => ({
    subject: group[0].subject,
    ...accessOf(group.map(({ path }) => path)),
  }));
  const otherNamespaces = namespaced && action.path === undefined ? grantedElsewhere(model, grants, action) : [];
  const note = nodes.length > 0 && nodeRestrictionNote(model, action);
  return { action, subjects, otherNamespaces, notes: note ? [note] : [], warnings };
}

function grantedElsewhere(model: AccessModel, grants: readonly Grant[], attributes: ResourceAttributes): string[] {
  const found = new Set<string>();
  for (const grant of grants) {
    const { namespace } = grant.binding;
    if (namespace === "" || namespace === attributes.namespace || found.has(namespace)) continue;
    if (grantPaths(model, grant, { ...attributes, namespace }).length > 0) found.add(namespace);
  }
  return [...found].sort();
}
