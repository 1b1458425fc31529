// What each node's credential reaches, as counts.

import type { WayFinder } from "../check/way-finder.ts";
import { Search, startAs } from "../reach/search.ts";
import type { Step } from "../reach/steps.ts";
import { type Subject, subjectText } from "../shared/subjects.ts";
import { escalationsOf, type StepSummary } from "./escalations.ts";

export interface GainCounts {
  readonly serviceAccounts: number;
  /** The Secrets that are reached by name, outside `namespaces`. */
  readonly secrets: number;
  /** The namespaces of which every Secret is reached. */
  readonly namespaces: number | "all";
}

/** A node that reaches cluster-admin has an `escalation` and no `counts`, since it gets everything. */
export interface NodeReach {
  readonly name: string;
  readonly pods: number;
  /** A shortest way to cluster-admin. Empty if the node is cluster-admin already. */
  readonly escalation?: readonly StepSummary[];
  readonly counts?: GainCounts;
}

export function nodesByReach(finder: WayFinder): NodeReach[] {
  const { cluster } = finder;
  const subjects = cluster.nodes.map((name): Subject => ({ kind: "Node", name }));
  const escalations = new Map(escalationsOf(finder, subjects).map(({ subject, escalation }) => [subject, escalation]));
  const nodes = subjects.map((subject): NodeReach => {
    const node = { name: subject.name, pods: cluster.podsByNode.get(subject.name)?.length ?? 0 };
    const escalation = escalations.get(subject);
    if (escalation) return { ...node, escalation };
    const { steps, finished } = finder.probe(subject);
    if (finished) return { ...node, counts: countGains(steps) };
    return {
      ...node,
      counts: countGains(new Search(cluster, startAs([subject]), { isGoal: () => false }).run().steps),
    };
  });
  return nodes.sort(byReach);
}

function countGains(steps: readonly Step[]): GainCounts {
  const gains = steps.map(({ gain }) => gain);
  const identities = gains.flatMap((gain) => (gain.kind === "identity" ? gain.holder : []));
  const serviceAccounts = new Set(identities.filter(({ kind }) => kind === "ServiceAccount").map(subjectText)).size;
  const secrets = gains.filter((gain) => gain.kind === "secrets");
  const whole = new Set(secrets.filter(({ name }) => name === undefined).map(({ namespace }) => namespace));
  if (whole.has("")) return { serviceAccounts, secrets: 0, namespaces: "all" };
  return {
    serviceAccounts,
    secrets: secrets.filter(({ namespace }) => !whole.has(namespace)).length,
    namespaces: whole.size,
  };
}

function byReach({ counts: a }: NodeReach, { counts: b }: NodeReach): number {
  if (!a || !b) return Number(!b) - Number(!a);
  const breadth = ({ namespaces }: GainCounts): number => (namespaces === "all" ? Number.MAX_SAFE_INTEGER : namespaces);
  return breadth(b) - breadth(a) || b.serviceAccounts + b.secrets - (a.serviceAccounts + a.secrets);
}
