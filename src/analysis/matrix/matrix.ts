// All that one subject may do, as resources by verbs: cluster-wide, and in each namespace where it has more.
import type { Attributes } from "../../model/attributes.ts";
import { builtInType } from "../../model/kinds.ts";
import { NAMESPACES } from "../../model/types/core.ts";
import { AUTHENTICATED } from "../../model/users.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { newCluster } from "../shared/new-cluster.ts";
import { type Access, accessOf, type Path } from "../shared/paths.ts";
import { isAskedInNamespace, REQUEST_VERBS } from "../shared/question.ts";
import { isNamespaced } from "../shared/resource-names.ts";
import { type Subject, userOf } from "../shared/subjects.ts";
import { Holdings } from "./holdings.ts";
import { actionOn, isWildcard, type RowTarget, SENSITIVE, targetKey, targetsOfRule, targetsOfType } from "./targets.ts";

export interface Cell extends Access {
  readonly action: Attributes;
  readonly extent: "all" | "names" | "none";
  /** Only rules with a star give it. */
  readonly starred: boolean;
  /** In a namespace: it is no more than the subject has cluster-wide. */
  readonly inherited: boolean;
  /** What it gives, where it is allowed and sensitive. */
  readonly sensitive?: string;
}

export interface Row {
  /** "" for what holds in the whole cluster. */
  readonly namespace: string;
  readonly target: RowTarget;
  /** One for each of the matrix's verbs. */
  readonly cells: readonly Cell[];
  readonly wildcard: boolean;
  readonly sensitive?: string;
  /** Every authenticated user has it, or every account or node, and so they do in a new cluster. */
  readonly common: boolean;
}

export interface Matrix {
  readonly verbs: readonly string[];
  /** By namespace. In each, the widest wildcards and what is sensitive come first, and URLs last. */
  readonly rows: readonly Row[];
}

interface Frame {
  readonly model: AccessModel;
  readonly holder: Subject;
  readonly holdings: Holdings;
  readonly verbs: readonly string[];
}

const EVERYBODY = [AUTHENTICATED, "system:serviceaccounts"];
const SENSITIVE_BY_KEY = new Map(SENSITIVE.map((each) => [targetKey(each.target), each]));

/** The rows are what rules name, and what is sensitive under their stars. `expanded` adds every known type under them. */
export function matrix(model: AccessModel, holder: Subject, expanded = false): Matrix {
  const holdings = new Holdings(model, userOf(holder));
  const frame = { model, holder, holdings, verbs: verbsOf(holdings) };
  return { verbs: frame.verbs, rows: holdings.namespaces().flatMap((namespace) => rowsIn(frame, namespace, expanded)) };
}

function verbsOf(holdings: Holdings): string[] {
  const further = holdings
    .namespaces()
    .flatMap((namespace) => [
      ...holdings.rulesIn(namespace).flatMap(({ verbs }) => verbs ?? []),
      ...SENSITIVE.flatMap(({ target, verbs }) =>
        verbs.filter((verb) => holdings.pathsTo(actionOn(target, verb, namespace)).length > 0),
      ),
    ]);
  return [...new Set([...REQUEST_VERBS, ...further.sort()])];
}

function rowsIn(frame: Frame, namespace: string, expanded: boolean): Row[] {
  const written = frame.holdings.rulesIn(namespace).flatMap(targetsOfRule);
  const covered = expanded && written.some(isWildcard) ? frame.model.types.flatMap(targetsOfType) : [];
  const wanted = [...written, ...covered, ...frame.holdings.nodeTargets, ...(namespace ? [] : ownNamespaces(frame))];
  const targets = new Map(wanted.map((target) => [targetKey(target), target]));
  const implied = SENSITIVE.map(({ target }) => target).filter((target) => !targets.has(targetKey(target)));
  const rows = [
    ...Array.from(targets.values(), (target) => rowOf(frame, target, namespace)),
    ...implied.map((target) => rowOf(frame, target, namespace)).filter((row) => expanded || row.sensitive),
  ];
  return rows
    .filter(({ cells }) => cells.some(({ extent, inherited }) => extent !== "none" && !inherited))
    .sort(byRank);
}

/** The rows on Namespace objects that RoleBindings add to. Those objects are cluster-scoped. */
function ownNamespaces({ holdings }: Frame): RowTarget[] {
  return targetsOfType(builtInType(NAMESPACES)).filter((target) =>
    ["get", "update", "patch", "delete"].some((verb) =>
      holdings.pathsTo(actionOn(target, verb, "")).some(({ names }) => names),
    ),
  );
}

function rowOf(frame: Frame, target: RowTarget, namespace: string): Row {
  const sensitivity = SENSITIVE_BY_KEY.get(targetKey(target));
  const cells = frame.verbs.map((verb) =>
    cellOf(frame, target, verb, namespace, sensitivity?.verbs.includes(verb) ? sensitivity.label : undefined),
  );
  const [wildcard, sensitive] = [isWildcard(target), cells.find((cell) => cell.sensitive)?.sensitive];
  const isOwn = frame.holder.kind === "Group" && EVERYBODY.includes(frame.holder.name);
  const common = !sensitive && !isOwn && cells.every((cell) => isCommon(frame.holder, cell));
  return { namespace, target, cells, wildcard, sensitive, common };
}

function cellOf({ model, holdings }: Frame, target: RowTarget, verb: string, namespace: string, label?: string): Cell {
  const wide = actionOn(target, verb, "");
  const isLocal =
    namespace !== "" &&
    wide.path === undefined &&
    isAskedInNamespace(wide, isNamespaced(model.types, wide.group, wide.resource));
  const action = isLocal ? { ...wide, namespace } : wide;
  const everywhere = accessOf(holdings.pathsTo(wide));
  const { names, paths } = isLocal ? accessOf(holdings.pathsTo(action)) : everywhere;
  if (paths.length === 0) return { action, paths, extent: "none", starred: false, inherited: false };
  const inherited = namespace !== "" && names?.length === everywhere.names?.length;
  const extent = names ? "names" : "all";
  // NodeRestriction lets a node create only mirror pods, which can name no account and no Secret.
  const isMirror = target.resource === "pods" && paths.every(({ by }) => by === "node-rule");
  const sensitive = isMirror ? undefined : label;
  return { action, names, paths, extent, starred: paths.every(isStarred), inherited, sensitive };
}

function isStarred(path: Path): boolean {
  if (path.by !== "rbac") return path.by === "masters";
  return Boolean(path.rule.verbs?.includes("*")) || targetsOfRule(path.rule).every(isWildcard);
}

/** What somebody has granted to everybody is a finding, and must not be folded away with the defaults. */
function isCommon(holder: Subject, { action, paths }: Cell): boolean {
  const bound = paths.filter(({ by }) => by !== "node-rule");
  if (bound.length === 0) return true;
  return bound.every(isEverybodys) && newCluster().decide({ user: userOf(holder), action }).decision === "allow";
}

function isEverybodys(path: Path): boolean {
  return path.by === "rbac" && path.subject.kind === "Group" && EVERYBODY.includes(path.subject.name ?? "");
}

function byRank(a: Row, b: Row): number {
  const rank = ({ target, wildcard, sensitive }: Row): number =>
    [wildcard && (target.group === "*" || target.group === ""), sensitive, target.url === undefined, true].findIndex(
      Boolean,
    );
  return rank(a) - rank(b) || (targetKey(a.target) < targetKey(b.target) ? -1 : 1);
}
