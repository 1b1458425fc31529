// What each node's credential reaches, as counts.

import type { ClusterIndex } from "../reach/cluster-index.ts";
import { searchReach } from "../reach/reach.ts";
import type { Gain, Step } from "../reach/steps.ts";
import { subjectText } from "../shared/subjects.ts";
import { type AdminEscalation, type StepSummary, summarizePath } from "./escalations.ts";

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
  /** Leads to cluster-admin, or to a subject that can become it. Empty if the node is cluster-admin already. */
  readonly escalation?: readonly StepSummary[];
  readonly counts?: GainCounts;
  /** Only its first steps were followed. The counts are a lower bound, and it may still reach cluster-admin. */
  readonly cutShort?: true;
}

/**
 * When to cut searches short. With a DaemonSet that reaches most of a large cluster, searching every node to the end
 * would take many minutes.
 */
export interface SearchBudget {
  readonly maxLongSearches: number;
  readonly longSearchSteps: number;
}

const DEFAULT_BUDGET: SearchBudget = { maxLongSearches: 20, longSearchSteps: 2000 };

/**
 * A DaemonSet's ServiceAccount is on every node, so each search stops at a subject that is `known` to reach
 * cluster-admin.
 */
export function nodesByReach(
  cluster: ClusterIndex,
  known: readonly AdminEscalation[],
  budget: SearchBudget = DEFAULT_BUDGET,
): NodeReach[] {
  const escalating = new Set(known.map(({ subject }) => subjectText(subject)));
  const leadsToAdmin = (gain: Gain): boolean =>
    gain.kind === "identity" && !gain.impersonated && escalating.has(subjectText(gain.holder));
  let longSearches = 0;
  const nodes = cluster.nodes.map((name): NodeReach => {
    const cutShort = longSearches >= budget.maxLongSearches || undefined;
    const answer = searchReach(cluster, { kind: "Node", name }, { leadsToAdmin, maxDepth: cutShort && 1 });
    if (answer.steps.length >= budget.longSearchSteps) longSearches++;
    const [escalation, pods] = [summarizePath(answer), cluster.podsByNode.get(name)?.length ?? 0];
    return escalation ? { name, pods, escalation } : { name, pods, counts: countGains(answer.steps), cutShort };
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
