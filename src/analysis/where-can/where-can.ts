// In which namespaces may this user make this request?
import type { Attributes } from "../../model/attributes.ts";
import { NODE_LEASE_NAMESPACE } from "../../model/types/storage.ts";
import { MASTERS, nodeNameOf, type UserInfo } from "../../model/users.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { otherStreamVerb, streamNotes } from "../shared/equivalent-verbs.ts";
import { nodeEdgesTo, nodePaths, nodeRestrictionNote, pathsAmong } from "../shared/node-paths.ts";
import { type Access, accessOf, grantPathsByEither, grantsOfUser, type Path, sortedGroups } from "../shared/paths.ts";
import { type Question, resolveQuestion } from "../shared/question.ts";
import { userWarnings } from "../shared/subjects.ts";

export interface WhereCanAnswer {
  readonly user: UserInfo;
  readonly action: Attributes;
  /** False for a URL and for a cluster-scoped type, which only `everywhere` can allow. */
  readonly namespaced: boolean;
  /** What is allowed in all namespaces, including those that are created later. */
  readonly everywhere: Access | null;
  /** What single namespaces add to that. */
  readonly namespaces: readonly (Access & { readonly namespace: string })[];
  readonly notes: readonly string[];
  readonly warnings: readonly string[];
}

/** The namespace "" stands for all. */
interface NamespacedPath {
  readonly namespace: string;
  readonly path: Path;
}

export function whereCan(model: AccessModel, user: UserInfo, question: Omit<Question, "namespace">): WhereCanAnswer {
  const { action, namespaced, warnings } = resolveQuestion(model.types, { ...question, namespace: "" }, model.version);
  const node = nodeNameOf(user);
  const otherVerb = otherStreamVerb(model, action);
  const paths: NamespacedPath[] = [
    ...(user.groups.includes(MASTERS) ? [{ namespace: "", path: { by: "masters" } } as const] : []),
    ...(node ? pathsForNode(model, node, action, namespaced) : []),
    ...grantsOfUser(model, user).flatMap((grant) => {
      const namespace = namespaced ? grant.binding.namespace : "";
      const asked = namespaced && action.path === undefined ? { ...action, namespace } : action;
      return grantPathsByEither(model, grant, asked, otherVerb).map((path) => ({ namespace, path }));
    }),
  ];
  const groups = new Map(sortedGroups(paths, ({ namespace }) => namespace));
  const accessIn = (namespace: string): Access => accessOf(groups.get(namespace)?.map(({ path }) => path) ?? []);
  const everywhere = groups.has("") ? accessIn("") : null;
  const single = everywhere && !everywhere.names ? [] : [...groups.keys()].filter(Boolean);
  const namespaces = single.map((namespace) => ({ namespace, ...accessIn(namespace) }));
  const note = node !== undefined && paths.length > 0 && nodeRestrictionNote(model, action);
  const counted = paths.some(({ path }) => path.verb) ? otherVerb : undefined;
  const notes = [...(note ? [note] : []), ...streamNotes(model, action, counted)];
  return { user, action, namespaced, everywhere, namespaces, notes, warnings: [...warnings, ...userWarnings(user)] };
}

function pathsForNode(model: AccessModel, node: string, attributes: Attributes, namespaced: boolean): NamespacedPath[] {
  const everywhere = nodePaths(model, attributes, node).map(({ path }) => ({ namespace: "", path }));
  if (!namespaced || attributes.path !== undefined) return everywhere;
  const edges = new Map(sortedGroups(nodeEdgesTo(model, attributes, node), ({ namespace }) => namespace));
  const single = [...new Set([...edges.keys(), NODE_LEASE_NAMESPACE])].flatMap((namespace) =>
    pathsAmong(model, { ...attributes, namespace }, node, edges.get(namespace) ?? []).map(({ path }) => ({
      namespace,
      path,
    })),
  );
  return [...everywhere, ...single];
}
