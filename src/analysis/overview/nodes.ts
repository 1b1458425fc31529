// What each node's credential gets, in figures.
import { reachAmong } from "../reach/reach.ts";
import type { Gain, Step } from "../reach/steps.ts";
import type { Targets } from "../reach/targets.ts";
import { subjectText } from "../shared/subjects.ts";
import { type Hop, type WayToAdmin, wayOf } from "./ways.ts";

export interface Haul {
  readonly accounts: number;
  /** Those that are reached by name, outside `namespaces`. */
  readonly secrets: number;
  /** The namespaces of which every Secret is reached. */
  readonly namespaces: number | "all";
}

/** One that ends at cluster-admin has a way and no haul, since it gets everything. */
export interface NodeReach {
  readonly name: string;
  readonly pods: number;
  /** To cluster-admin, or to somebody who can become so. Empty if the node is cluster-admin already. */
  readonly way?: readonly Hop[];
  readonly haul?: Haul;
  /** Only its first steps were followed. The haul is the least that it gets, and it may yet end at cluster-admin. */
  readonly cutShort?: true;
}

/** With a DaemonSet that reaches most of a large cluster, searching every node to the end would take many minutes. */
export interface Patience {
  readonly longSearches: number;
  readonly stepsOfALongOne: number;
}

const PATIENCE: Patience = { longSearches: 20, stepsOfALongOne: 2000 };

/** A DaemonSet's account is on every node, so a search stops at whoever is known to get there. */
export function nodesByReach(
  targets: Targets,
  known: readonly WayToAdmin[],
  patience: Patience = PATIENCE,
): NodeReach[] {
  const climbers = new Set(known.map(({ holder }) => subjectText(holder)));
  const leadsOn = (gain: Gain): boolean =>
    gain.kind === "identity" && !gain.impersonated && climbers.has(subjectText(gain.holder));
  let longSearches = 0;
  const nodes = targets.nodes.map((name): NodeReach => {
    const cutShort = longSearches >= patience.longSearches || undefined;
    const answer = reachAmong(targets, { kind: "Node", name }, { leadsOn, mostDepth: cutShort && 1 });
    if (answer.steps.length >= patience.stepsOfALongOne) longSearches++;
    const [way, pods] = [wayOf(answer), targets.podsByNode.get(name)?.length ?? 0];
    return way ? { name, pods, way } : { name, pods, haul: haulOf(answer.steps), cutShort };
  });
  return nodes.sort(byReach);
}

function haulOf(steps: readonly Step[]): Haul {
  const gains = steps.map(({ gain }) => gain);
  const holders = gains.flatMap((gain) => (gain.kind === "identity" ? gain.holder : []));
  const accounts = new Set(holders.filter(({ kind }) => kind === "ServiceAccount").map(subjectText)).size;
  const secrets = gains.filter((gain) => gain.kind === "secrets");
  const whole = new Set(secrets.filter(({ name }) => name === undefined).map(({ namespace }) => namespace));
  if (whole.has("")) return { accounts, secrets: 0, namespaces: "all" };
  return { accounts, secrets: secrets.filter(({ namespace }) => !whole.has(namespace)).length, namespaces: whole.size };
}

function byReach({ haul: a }: NodeReach, { haul: b }: NodeReach): number {
  if (!a || !b) return Number(!b) - Number(!a);
  const breadth = ({ namespaces }: Haul): number => (namespaces === "all" ? Number.MAX_SAFE_INTEGER : namespaces);
  return breadth(b) - breadth(a) || b.accounts + b.secrets - (a.accounts + a.secrets);
}
