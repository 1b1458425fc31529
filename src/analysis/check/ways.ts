// Everybody who reaches a goal, each with a shortest way.
//
// Two kinds of subject are left out, unless they also get there without what they share with others: the members of a
// group such as system:authenticated that gets there itself, and those that Kubernetes' own bindings take there.

import { grouped } from "../../base/collections.ts";
import { CLUSTER_ROLE_BINDINGS, ROLE_BINDINGS, type RoleBinding } from "../../model/types/rbac.ts";
import { AUTHENTICATED, MASTERS, SERVICE_ACCOUNTS_GROUP, UNAUTHENTICATED } from "../../model/users.ts";
import type { ClusterIndex } from "../reach/cluster-index.ts";
import { hostsOf } from "../reach/hosts.ts";
import { hasFoothold } from "../reach/moves/own-pods.ts";
import { indexCluster, type ReachOptions } from "../reach/reach.ts";
import { AccessModel, nameOf, roleOf } from "../shared/access-model.ts";
import { boundSubject, type Subject, subjectText, userOf } from "../shared/subjects.ts";
import { borrowersOf, isBuiltInGrant, isBuiltInWay } from "./built-in.ts";
import { type GoalTest, goalTest } from "./goals.ts";
import { groupsOf, isImpliedGroup } from "./patterns.ts";
import type { Goal, Way } from "./rules.ts";
import { WayFinder } from "./way-finder.ts";

/** Every user, group and ServiceAccount that the cluster names, and every node. */
export function allSubjects({ subjects, nodes }: ClusterIndex): Subject[] {
  const masters: Subject = { kind: "Group", name: MASTERS };
  const named = new Map(subjects).set(subjectText(masters), masters);
  return [...named.values(), ...nodes.map((name): Subject => ({ kind: "Node", name }))];
}

/** The way of each of these subjects that has one, with nobody left out. */
export function waysOf(finder: WayFinder, subjects: readonly Subject[], goal: GoalTest): Way[] {
  const direct = subjects.map((subject): Way => ({ subject, steps: [], paths: goal.pathsOf(userOf(subject)) }));
  const others = direct.filter(({ paths }) => paths.length === 0).map(({ subject }) => subject);
  const found = finder.find(others, goal.isGoal);
  return direct.flatMap((way) => {
    const steps = found.get(way.subject);
    const gain = steps?.at(-1)?.gain;
    if (!steps) return way.paths.length > 0 ? way : [];
    return { subject: way.subject, steps, paths: gain?.kind === "identity" ? goal.pathsOf(gain.user) : [] };
  });
}

/** Grants to leave out of a cluster. Subjects are given by `subjectText`. */
interface Without {
  readonly allGrantsOf: readonly string[];
  readonly builtInGrantsOf: readonly string[];
}

/** The subjects of one cluster. Questions about several goals share most of their searches. */
export class Everybody {
  readonly cluster: ClusterIndex;
  readonly subjects: readonly Subject[];
  /** Without Kubernetes' own subjects to which nothing was added. */
  readonly worthAsking: readonly Subject[];
  readonly #options: ReachOptions;
  readonly #finders = new Map<string, WayFinder>();

  constructor(model: AccessModel, options: ReachOptions) {
    this.cluster = indexCluster(model, options);
    this.subjects = allSubjects(this.cluster);
    this.#options = options;
    // Kubernetes' controllers have the widest searches of all, and with nothing added to them the result is not needed.
    this.worthAsking = this.subjects.filter((subject) => isImpliedGroup(subject) || this.#hasAnythingAdded(subject));
  }

  /** Searches the cluster with all of its grants. */
  get finder(): WayFinder {
    return this.#finderWithout({ allGrantsOf: [], builtInGrantsOf: [] });
  }

  /** In no particular order. */
  waysTo(goal: Goal, namespaces?: readonly string[]): Way[] {
    const tests = new Map<WayFinder, GoalTest>();
    const ask = (subjects: readonly Subject[], without: Without): Way[] => {
      if (subjects.length === 0) return [];
      const finder = this.#finderWithout(without);
      const test = tests.get(finder) ?? goalTest(finder.cluster.model, goal, namespaces);
      tests.set(finder, test);
      return waysOf(finder, subjects, test);
    };
    const reaching = new Set<string>();
    const ways: Way[][] = [];
    for (const [, tier] of [...grouped(this.worthAsking, tierOf)].sort(([a], [b]) => a - b)) {
      const allGrantsOf = [...reaching].map((name) => subjectText({ kind: "Group", name }));
      const isMember = (subject: Subject): boolean =>
        reaching.size > 0 && groupsOf(subject).some((name) => reaching.has(name));
      for (const [member, subjects] of grouped(tier, isMember)) {
        const without = { allGrantsOf: member ? allGrantsOf : [], builtInGrantsOf: [] };
        const found = grouped(ask(subjects, without), (way) => this.isKubernetesOwn(way));
        const [own, added] = [found.get(true) ?? [], found.get(false) ?? []];
        const changed = own
          .map(({ subject }) => subject)
          .filter((subject) => subject.kind !== "Node" && this.#gotMore(subject));
        ways.push(added, ask(changed, { ...without, builtInGrantsOf: changed.map(subjectText) }));
        for (const { subject } of [...own, ...added]) if (isImpliedGroup(subject)) reaching.add(subject.name);
      }
    }
    return ways.flat();
  }

  /** A node of the control plane holds the cluster's keys by design. */
  isKubernetesOwn(way: Way): boolean {
    const { subject } = way;
    return (
      (subject.kind === "Node" && hostsOf(this.cluster).controlPlane.has(subject.name)) ||
      (isBuiltInWay(this.cluster.model, way) && borrowersOf(this.cluster, subject).length === 0)
    );
  }

  #hasAnythingAdded(subject: Subject): boolean {
    const groups = groupsOf(subject).map((name): Subject => ({ kind: "Group", name }));
    return subject.kind === "Node" || [subject, ...groups].some((each) => this.#gotMore(each));
  }

  /**
   * Whether somebody has bound the subject, or runs a pod as it that gets at its node or has a controller's rights.
   * Nothing adds to system:masters.
   */
  #gotMore(subject: Subject): boolean {
    const { model, bindings } = this.cluster;
    if (subject.kind === "Group" && subject.name === MASTERS) return false;
    return (
      hasFoothold(this.cluster, subject) ||
      borrowersOf(this.cluster, subject).length > 0 ||
      (bindings.get(subjectText(subject)) ?? []).some(
        (binding) => !isBuiltInGrant(model, nameOf(binding), roleOf(binding), subject),
      )
    );
  }

  #finderWithout(without: Without): WayFinder {
    const key = JSON.stringify(without);
    let finder = this.#finders.get(key);
    if (!finder) {
      const isWhole = without.allGrantsOf.length + without.builtInGrantsOf.length === 0;
      finder = new WayFinder(
        isWhole ? this.cluster : indexCluster(modelWithout(this.cluster.model, without), this.#options),
      );
      this.#finders.set(key, finder);
    }
    return finder;
  }
}

/** A group is asked about before its members are. */
function tierOf(subject: Subject): number {
  if (!isImpliedGroup(subject)) return 3;
  if (subject.name === AUTHENTICATED || subject.name === UNAUTHENTICATED) return 0;
  return subject.name.startsWith(`${SERVICE_ACCOUNTS_GROUP}:`) ? 2 : 1;
}

function modelWithout(model: AccessModel, { allGrantsOf, builtInGrantsOf }: Without): AccessModel {
  const [all, builtIn] = [new Set(allGrantsOf), new Set(builtInGrantsOf)];
  const items = model.inventory.items.map((item) => {
    if (item.resource !== ROLE_BINDINGS && item.resource !== CLUSTER_ROLE_BINDINGS) return item;
    const binding = item.object as RoleBinding;
    const subjects = binding.subjects?.filter((written) => {
      const subject = boundSubject(binding, written);
      const text = subjectText(subject);
      return !all.has(text) && !(builtIn.has(text) && isBuiltInGrant(model, nameOf(binding), roleOf(binding), subject));
    });
    return { ...item, object: { ...binding, subjects } };
  });
  return new AccessModel({ ...model.inventory, items });
}
