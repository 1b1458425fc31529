// A folder is read as if all in it were applied to one cluster. This finds the gains that such a reading would cover.
import type { AccessChange } from "../../../analysis/diff/change.ts";
import type { Comparison, InRoots, RootPair } from "../../../analysis/diff/comparison.ts";
import { diffAccess } from "../../../analysis/diff/diff.ts";
import { AccessModel } from "../../../analysis/shared/access-model.ts";
import { grouped } from "../../../base/collections.ts";
import { equalJson } from "../../../base/json.ts";
import type { KubeObject } from "../../../model/objects.ts";
import type { Inventory, SourceFolder } from "../../../sources/inventory/inventory.ts";
import { identityOf, liesBeside } from "../../../sources/repository/clusters.ts";

type RbacObject = KubeObject & {
  roleRef?: { kind: string; name: string };
  subjects?: { kind: string; name: string }[];
  aggregationRule?: unknown;
};
type Rbac = Map<string, RbacObject>;

const ANYONE = "";

/** A role or binding that only lay in the repository counts as new once a kustomization or a controller takes it up. */
export function withoutDormant(pair: RootPair): RootPair {
  const { before, after } = pair;
  const [olds, news] = [before.folders ?? [], after.folders ?? []];
  const twinIn = (folders: readonly SourceFolder[], { folder, type }: SourceFolder) =>
    folders.find((other) => other.folder === folder && other.type === type);
  const oldFiles = new Map(olds.flatMap(({ rbac }) => [...rbac]));
  const stayed = new Set(
    olds.flatMap((old) => [...(twinIn(news, old)?.rbac.keys() ?? [])].filter((it) => old.rbac.has(it))),
  );
  const grown = news.filter((now) => twinIn(olds, now)).flatMap(({ rbac }) => [...rbac]);
  const dormant = new Set(grown.filter(([it, file]) => !stayed.has(it) && oldFiles.get(it) === file).map(([it]) => it));
  if (dormant.size === 0) return pair;
  const items = before.items.filter(({ object }) => !dormant.has(identityOf(object) ?? ""));
  return { ...pair, before: { ...before, items } };
}

/** Of two namesakes that differ only the last is read. If the first is made like it, all that it grants may be new. */
export function withoutOverridden(pair: RootPair): RootPair {
  const { before, after } = pair;
  const keyOf = ({ kind, name, namespace }: { kind?: string; name?: string; namespace?: string }) =>
    JSON.stringify([kind, name, namespace ?? ""]);
  const differing = ({ blindSpots }: Inventory) =>
    new Set(blindSpots.flatMap(({ type, object }) => (type === "duplicate" && object ? keyOf(object) : [])));
  const [olds, news] = [differing(before), differing(after)];
  const twice = after.problems.filter(({ problem }) => problem === "duplicate").map(keyOf);
  const madeAlike = new Set(twice.filter((key) => olds.has(key) && !news.has(key)));
  if (madeAlike.size === 0) return pair;
  const items = before.items.filter(({ object }) => !madeAlike.has(keyOf({ ...object.metadata, kind: object.kind })));
  return { ...pair, before: { ...before, items } };
}

/** Adds what each changed folder gains without its neighbours' bindings, with that folder as its root. */
export function withCoveredGains(comparison: Comparison, pairs: readonly RootPair[]): Comparison {
  const covered = pairs.flatMap((pair, at) => coveredGains(pair, (comparison.roots?.[at] ?? comparison).gained));
  const distinct = new Map(covered.map((gain) => [JSON.stringify(gain), gain]));
  return { ...comparison, gained: [...comparison.gained, ...distinct.values()] };
}

function coveredGains(pair: RootPair, told: readonly AccessChange[]): InRoots<AccessChange>[] {
  const newHolders = holdersOf(pair.after);
  const toldGrants = new Set(told.map(grantKey));
  return foldersAlone(pair).flatMap(({ folder, before, after }) => {
    const isOwn = ({ because }: AccessChange) => {
      if (because.by !== "rbac") return false;
      const { kind, ...metadata } = because.binding;
      const binding = identityOf({ apiVersion: "rbac.authorization.k8s.io/v1", kind, metadata });
      return newHolders.get(binding ?? "")?.includes(folder);
    };
    const { gained } = diffAccess(rbacModel(before), rbacModel(after));
    return gained
      .filter((gain) => isOwn(gain) && !toldGrants.has(grantKey(gain)))
      .map((gain) => ({ ...gain, roots: [folder] }));
  });
}

/** Both sides without the bindings of a changed folder's neighbours, for each folder whose gains those could cover. */
export function foldersAlone({
  before,
  after,
}: Pick<RootPair, "before" | "after">): { folder: string; before: Inventory; after: Inventory }[] {
  const [oldHolders, newHolders] = [holdersOf(before), holdersOf(after)];
  const [olds, news] = [rbacOf(before), rbacOf(after)];
  const oldSubjects = new Map(Array.from(olds, ([binding, object]) => [binding, subjectNames(object)]));
  return changedFolders(after, olds, news, oldHolders).flatMap((folder) => {
    const own = [...newHolders].filter(([, holders]) => holders.includes(folder));
    const subjects = new Set(own.flatMap(([binding]) => subjectNames(news.get(binding))));
    const mayCover = (binding: string) =>
      oldSubjects.get(binding)?.some((name) => name === ANYONE || subjects.has(name));
    const isNeighbours = (holders: readonly string[] = []) =>
      holders.length > 0 && holders.every((other) => liesBeside(folder, other));
    // A binding that has left its folder may have moved here, which is no gain.
    const hasStayed = (binding: string) => oldHolders.get(binding)?.some((it) => newHolders.get(binding)?.includes(it));
    const covering = [...oldHolders.keys()].filter((it) => mayCover(it) && isNeighbours(oldHolders.get(it)));
    const leftOut = new Set(covering.filter(hasStayed));
    if (leftOut.size === 0) return [];
    return {
      folder,
      before: without(before, (binding) => leftOut.has(binding)),
      after: without(after, (binding) => isNeighbours(newHolders.get(binding))),
    };
  });
}

/** Those with a binding that is new there or has changed, or whose role may have. */
function changedFolders(after: Inventory, olds: Rbac, news: Rbac, oldHolders: Map<string, string[]>): string[] {
  const changed = [...news].filter(([identity, object]) => !equalJson(object, olds.get(identity)));
  const roles = changed.map(([, object]) => object).filter(({ roleRef }) => !roleRef);
  const mayAggregate = roles.some(({ kind, metadata }) => kind === "ClusterRole" && metadata.labels);
  const aggregating = mayAggregate ? [...news.values()].filter((role) => role.aggregationRule) : [];
  const roleNames = new Set([...roles, ...aggregating].map(({ metadata }) => metadata.name));
  const identities = new Set(changed.map(([identity]) => identity));
  const folders = (after.folders ?? []).filter(({ folder, rbac }) =>
    [...rbac.keys()]
      .filter(isBinding)
      .some(
        (it) =>
          identities.has(it) || !oldHolders.get(it)?.includes(folder) || roleNames.has(news.get(it)?.roleRef?.name),
      ),
  );
  return [...new Set(folders.map(({ folder }) => folder))];
}

/** Loose enough for an account to match the User of its name, and for a built-in group to match all. */
function subjectNames({ subjects = [] }: Partial<RbacObject> = {}): string[] {
  return subjects.map(({ kind, name }) =>
    kind === "Group" && name.startsWith("system:") ? ANYONE : name.replace(/.*:/s, ""),
  );
}

function holdersOf({ folders = [] }: Inventory): Map<string, string[]> {
  const held = folders.flatMap(({ folder, rbac }) =>
    [...rbac.keys()].filter(isBinding).map((binding) => ({ folder, binding })),
  );
  const byBinding = grouped(held, ({ binding }) => binding);
  return new Map(Array.from(byBinding, ([binding, all]) => [binding, all.map(({ folder }) => folder)]));
}

function isBinding(identity: string): boolean {
  return /^[^/]*\/\w*RoleBinding\//.test(identity);
}

function rbacOf({ items }: Inventory): Rbac {
  return new Map(items.filter(isRbac).map(({ object }) => [identityOf(object) ?? "", object]));
}

function isRbac({ object }: { object: KubeObject }): boolean {
  return object.apiVersion === "rbac.authorization.k8s.io/v1";
}

function without(inventory: Inventory, isLeftOut: (binding: string) => boolean): Inventory {
  const items = inventory.items.filter((item) => !isRbac(item) || !isLeftOut(identityOf(item.object) ?? ""));
  return { ...inventory, items };
}

function rbacModel(inventory: Inventory): AccessModel {
  return new AccessModel({ ...inventory, items: inventory.items.filter(isRbac) });
}

function grantKey({ subject, because }: AccessChange): string {
  return JSON.stringify([subject, because.by === "rbac" && because.binding]);
}
