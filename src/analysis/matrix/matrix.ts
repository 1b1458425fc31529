// All that one subject may do, as resources by verbs: cluster-wide, and in each namespace where it has more.
import type { Attributes } from "../../model/attributes.ts";
import { builtInType } from "../../model/kinds.ts";
import { NAMESPACES } from "../../model/types/core.ts";
import { AUTHENTICATED, SERVICE_ACCOUNTS_GROUP } from "../../model/users.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { newCluster } from "../shared/access-model.ts";
import { type Access, accessOf, type Path } from "../shared/paths.ts";
import { isAskedInNamespace, REQUEST_VERBS } from "../shared/question.ts";
import { isNamespaced } from "../shared/resource-names.ts";
import { type Subject, userOf } from "../shared/subjects.ts";
import { SubjectAccess } from "./subject-access.ts";
import {
  attributesFor,
  isWildcard,
  type RowTarget,
  SENSITIVE,
  targetKey,
  targetsOfRule,
  targetsOfType,
} from "./targets.ts";

export interface Cell extends Access {
  readonly action: Attributes;
  readonly extent: "all" | "names" | "none";
  /** Only wildcard rules allow it. */
  readonly starred: boolean;
  /** In a namespace: it is no more than the subject has cluster-wide. */
  readonly inherited: boolean;
  /** What it exposes, if it is allowed and sensitive. */
  readonly sensitive?: string;
}

export interface Row {
  /** The one that the cells are about, or "" for what holds in the whole cluster. */
  readonly namespace: string;
  /** All those in which the subject has the same rules, and so this row. */
  readonly namespaces: readonly string[];
  readonly target: RowTarget;
  /** One for each of the matrix's verbs. */
  readonly cells: readonly Cell[];
  readonly wildcard: boolean;
  readonly sensitive?: string;
  /** Every authenticated user, ServiceAccount or node has it, here and in a new cluster. */
  readonly common: boolean;
}

export interface Matrix {
  readonly verbs: readonly string[];
  /** By namespace. In each, the widest wildcards and what is sensitive come first, and URLs last. */
  readonly rows: readonly Row[];
  /** A row's cells in any of its namespaces, each of which has its own bindings. */
  cellsIn(row: Row, namespace: string): readonly Cell[];
}

/** A cell before any namespace adds to it. */
interface WideCell {
  readonly action: Attributes;
  readonly access: Access;
  /** Whether the request can be made in a namespace. */
  readonly isLocal: boolean;
  readonly label?: string;
}

interface MatrixContext {
  readonly model: AccessModel;
  readonly subject: Subject;
  readonly access: SubjectAccess;
  readonly verbs: readonly string[];
  /** By `targetKey`. */
  readonly wideCells: Map<string, readonly WideCell[]>;
}

const EVERYBODY = [AUTHENTICATED, SERVICE_ACCOUNTS_GROUP];
const SENSITIVE_BY_KEY = new Map(SENSITIVE.map((each) => [targetKey(each.target), each]));

/**
 * The rows are the resources that rules name, and the sensitive ones that their wildcards cover. `expanded` adds every
 * known type that they cover.
 */
export function matrix(model: AccessModel, subject: Subject, expanded = false): Matrix {
  const access = new SubjectAccess(model, userOf(subject));
  const scopes = access.scopes();
  const verbs = collectVerbs(
    access,
    scopes.map(([first]) => first),
  );
  const context = { model, subject, access, verbs, wideCells: new Map() };
  return {
    verbs,
    rows: scopes.flatMap((namespaces) => rowsIn(context, namespaces, expanded)),
    cellsIn: ({ target }, namespace) => buildRow(context, target, [namespace]).cells,
  };
}

function collectVerbs(access: SubjectAccess, namespaces: readonly string[]): string[] {
  const further = namespaces.flatMap((namespace) => [
    ...access.rulesIn(namespace).flatMap(({ verbs }) => verbs ?? []),
    ...SENSITIVE.flatMap(({ target, verbs }) =>
      verbs.filter(
        (verb) => !REQUEST_VERBS.includes(verb) && access.pathsTo(attributesFor(target, verb, namespace)).length > 0,
      ),
    ),
  ]);
  return [...new Set([...REQUEST_VERBS, ...further.sort()])];
}

function rowsIn(context: MatrixContext, namespaces: readonly string[], expanded: boolean): Row[] {
  const [namespace = ""] = namespaces;
  const written = context.access.rulesIn(namespace).flatMap(targetsOfRule);
  const covered = expanded && written.some(isWildcard) ? context.model.types.flatMap(targetsOfType) : [];
  const wanted = [...written, ...covered, ...context.access.nodeTargets, ...(namespace ? [] : ownNamespaces(context))];
  const targets = new Map(wanted.map((target) => [targetKey(target), target]));
  const implied = SENSITIVE.filter(({ feature }) => !feature || context.model.hasFeature(feature))
    .map(({ target }) => target)
    .filter((target) => !targets.has(targetKey(target)));
  const rows = [
    ...Array.from(targets.values(), (target) => buildRow(context, target, namespaces)),
    ...implied.map((target) => buildRow(context, target, namespaces)).filter((row) => expanded || row.sensitive),
  ];
  return rows
    .filter(({ cells }) => cells.some(({ extent, inherited }) => extent !== "none" && !inherited))
    .sort(byRank);
}

/** The rows on Namespace objects that RoleBindings add to. Those objects are cluster-scoped. */
function ownNamespaces({ access }: MatrixContext): RowTarget[] {
  return targetsOfType(builtInType(NAMESPACES)).filter((target) =>
    ["get", "update", "patch", "delete"].some((verb) =>
      access.pathsTo(attributesFor(target, verb, "")).some(({ names }) => names),
    ),
  );
}

function buildRow(context: MatrixContext, target: RowTarget, namespaces: readonly string[]): Row {
  const [namespace = ""] = namespaces;
  const cells = wideCellsOf(context, target).map((wide) => buildCell(context.access, target, wide, namespace));
  const [wildcard, sensitive] = [isWildcard(target), cells.find((cell) => cell.sensitive)?.sensitive];
  const isOwn = context.subject.kind === "Group" && EVERYBODY.includes(context.subject.name);
  const common = !sensitive && !isOwn && cells.every((cell) => isCommon(context.model, context.subject, cell));
  return { namespace, namespaces, target, cells, wildcard, sensitive, common };
}

function wideCellsOf({ model, access, verbs, wideCells }: MatrixContext, target: RowTarget): readonly WideCell[] {
  const key = targetKey(target);
  const sensitivity = SENSITIVE_BY_KEY.get(key);
  const build = (verb: string): WideCell => {
    const action = attributesFor(target, verb, "");
    const isLocal =
      action.path === undefined && isAskedInNamespace(action, isNamespaced(model.types, action.group, action.resource));
    const label = sensitivity?.verbs.includes(verb) ? sensitivity.label : undefined;
    return { action, access: accessOf(access.pathsTo(action)), isLocal, label };
  };
  const cells = wideCells.get(key) ?? verbs.map(build);
  wideCells.set(key, cells);
  return cells;
}

function buildCell(access: SubjectAccess, target: RowTarget, wide: WideCell, namespace: string): Cell {
  const { action, access: everywhere, label } = wide;
  const isLocal = namespace !== "" && wide.isLocal;
  const attributes = isLocal ? { ...action, namespace } : action;
  const { names, paths } = isLocal ? accessOf(access.pathsTo(attributes)) : everywhere;
  if (paths.length === 0) return { action: attributes, paths, extent: "none", starred: false, inherited: false };
  const inherited = namespace !== "" && names?.length === everywhere.names?.length;
  const extent = names ? "names" : "all";
  // NodeRestriction lets a node create only mirror pods, which can name no ServiceAccount and no Secret.
  const isMirror = target.resource === "pods" && paths.every(({ by }) => by === "node-rule");
  const sensitive = isMirror ? undefined : label;
  return { action: attributes, names, paths, extent, starred: paths.every(isStarred), inherited, sensitive };
}

function isStarred(path: Path): boolean {
  if (path.by !== "rbac") return path.by === "masters";
  return Boolean(path.rule.verbs?.includes("*")) || targetsOfRule(path.rule).every(isWildcard);
}

/** What somebody has granted to everybody is a finding, and must not be folded away with the defaults. */
function isCommon(model: AccessModel, subject: Subject, { action, paths }: Cell): boolean {
  const bound = paths.filter(({ by }) => by !== "node-rule");
  if (bound.length === 0) return true;
  return (
    bound.every(isGrantedToEverybody) &&
    newCluster(model.version).decide({ user: userOf(subject), action }).decision === "allow"
  );
}

function isGrantedToEverybody(path: Path): boolean {
  return path.by === "rbac" && path.subject.kind === "Group" && EVERYBODY.includes(path.subject.name ?? "");
}

function byRank(a: Row, b: Row): number {
  const rank = ({ target, wildcard, sensitive }: Row): number =>
    [wildcard && (target.group === "*" || target.group === ""), sensitive, target.url === undefined, true].findIndex(
      Boolean,
    );
  return rank(a) - rank(b) || (targetKey(a.target) < targetKey(b.target) ? -1 : 1);
}
