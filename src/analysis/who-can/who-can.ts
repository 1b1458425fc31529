// Who may make this request? The answer lists every subject, with all the grants that allow it.
import type { Grant } from "../../authz/rbac/grants.ts";
import type { Attributes, ResourceAttributes } from "../../model/attributes.ts";
import { MASTERS } from "../../model/users.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { otherStreamVerb, readsSecrets, SECRET_READING_VERBS, streamNotes } from "../shared/equivalent-verbs.ts";
import { nodePaths, nodeRestrictionNote } from "../shared/node-paths.ts";
import { type Access, accessOf, grantPaths, grantPathsByEither, type Path, sortedGroups } from "../shared/paths.ts";
import { type Question, resolveQuestion } from "../shared/question.ts";
import { type Subject, subjectOf, subjectText } from "../shared/subjects.ts";

export type SubjectAccess = Access & { readonly subject: Subject };

export interface WhoCanAnswer {
  readonly action: Attributes;
  /** A group stands for all its members, and the Node `*` for every node. */
  readonly subjects: readonly SubjectAccess[];
  /** For a read of Secrets, if they were asked for: who gets more of their data than `subjects` says, by other verbs. */
  readonly otherReaders?: readonly SubjectAccess[];
  /** The other namespaces in which a RoleBinding allows somebody the same request. */
  readonly otherNamespaces: readonly string[];
  readonly notes: readonly string[];
  readonly warnings: readonly string[];
}

interface SubjectPath {
  readonly subject: Subject;
  readonly path: Path;
}

/** For exec, attach and port-forward it counts both verbs that open them. */
export function whoCan(model: AccessModel, question: Question): WhoCanAnswer {
  const { action, namespaced, warnings } = resolveQuestion(model.types, question, model.version);
  const grants = model.rbac.allGrants();
  const nodes = nodePaths(model, action);
  const otherVerb = otherStreamVerb(model, action);
  const held: SubjectPath[] = [
    { subject: { kind: "Group", name: MASTERS }, path: { by: "masters" } },
    ...grants.flatMap((grant) =>
      grantPathsByEither(model, grant, action, otherVerb).map((path) => ({ subject: subjectOf(grant.subject), path })),
    ),
    ...nodes.map(({ node, path }) => ({ subject: { kind: "Node", name: node } as const, path })),
  ];
  const otherNamespaces = namespaced && action.path === undefined ? grantedElsewhere(model, grants, action) : [];
  const note = nodes.length > 0 && nodeRestrictionNote(model, action);
  const notes = [...(note ? [note] : []), ...streamNotes(model, action, otherVerb)];
  return { action, subjects: bySubject(held), otherNamespaces, notes, warnings };
}

/** Adds to an answer about reading Secrets which other verbs return their data, and who has those. */
export function withOtherReaders(model: AccessModel, answer: WhoCanAnswer): WhoCanAnswer {
  const { action } = answer;
  if (action.path !== undefined || !readsSecrets(action)) return answer;
  const verbs = SECRET_READING_VERBS.filter((verb) => verb !== action.verb);
  const listed = new Map(answer.subjects.map((access) => [subjectText(access.subject), access]));
  const isNew = ({ subject, path }: SubjectPath): boolean => {
    const known = listed.get(subjectText(subject));
    return !known || (known.names !== undefined && !path.names?.every((name) => known.names?.includes(name)));
  };
  const grants = model.rbac.allGrants();
  const held = verbs.flatMap((verb): SubjectPath[] => {
    // A deletecollection has no name, so a rule with names never allows it.
    const isWhole = verb === "deletecollection";
    const asked = { ...action, verb, name: isWhole ? "" : action.name };
    const nodes = nodePaths(model, asked).map(({ node, path }) => ({
      subject: { kind: "Node", name: node } as const,
      path,
    }));
    const bound = grants.flatMap((grant) =>
      grantPaths(model, grant, asked).map((path) => ({ subject: subjectOf(grant.subject), path })),
    );
    return [...bound, ...nodes]
      .filter((each) => !(isWhole && each.path.names) && isNew(each))
      .map(({ subject, path }) => ({ subject, path: { ...path, verb } }));
  });
  const note = `these verbs return a Secret's data too: ${verbs.join(", ")}. Those that write do so even as a dry run`;
  return { ...answer, otherReaders: bySubject(held), notes: [...answer.notes, note] };
}

function bySubject(held: readonly SubjectPath[]): SubjectAccess[] {
  return sortedGroups(held, ({ subject }) => subjectText(subject)).map(([, group]) => ({
    subject: group[0].subject,
    ...accessOf(group.map(({ path }) => path)),
  }));
}

function grantedElsewhere(model: AccessModel, grants: readonly Grant[], attributes: ResourceAttributes): string[] {
  const found = new Set<string>();
  const otherVerb = otherStreamVerb(model, attributes);
  for (const grant of grants) {
    const { namespace } = grant.binding;
    if (namespace === "" || namespace === attributes.namespace || found.has(namespace)) continue;
    if (grantPathsByEither(model, grant, { ...attributes, namespace }, otherVerb).length > 0) found.add(namespace);
  }
  return [...found].sort();
}
