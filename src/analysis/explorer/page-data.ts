// The data that `kubevouch explore` embeds in its page.
import type { Container } from "../../model/types/pod.ts";
import type { BlindSpot, Inventory, SourceProblem } from "../../sources/inventory/inventory.ts";
import type { Overview } from "../overview/overview.ts";
import { objectText } from "../shared/rule-text.ts";

/** The id of the element in which the page finds its data. */
export const DATA_ELEMENT = "kubevouch-data";

/** All that the explorer's page is given. Whoever gets the page can read it. */
export interface PageData {
  readonly inventory: Inventory;
  readonly apiAudiences: readonly string[];
  /** Computed from `inventory`, so that it reveals nothing more. */
  readonly overview: Overview;
  /** As the user typed them, so that the page reveals no other path of the machine. */
  readonly sources: readonly string[];
  /** When the sources were read, in RFC 3339. */
  readonly readAt: string;
}

// What is left out of an inventory before it goes into a page that others will read.

/** A pod, a workload, or one of the nested specs that lead to its containers. */
interface Part {
  spec?: Part;
  template?: Part;
  jobTemplate?: Part;
  containers?: Container[];
  initContainers?: Container[];
  ephemeralContainers?: Container[];
}

/** These kinds have no field that holds a secret, so their problems may be quoted. */
const QUOTABLE_KIND = /^(?:(?:Cluster)?Role(?:Binding)?|ServiceAccount)$/;
const REDACTED_MESSAGES: Record<SourceProblem["problem"], string> = {
  refused: "it is not valid",
  "dropped-field": "it has an unknown field, which is dropped",
  duplicate: "it, or one of its fields, is written twice",
};
/** What stands in for a message that could quote a value, a line of a file, or what kustomize or Helm printed. */
const REDACTED_BLIND_SPOTS: Record<BlindSpot["type"], string | undefined> = {
  unrendered: "could not be rendered",
  unreadable: "could not be read",
  "unfilled-variable": "has an unfilled variable",
  refused: "would be refused, and is left out",
  "unknown-kind": "carries or installs RBAC in a way that is not understood",
  "missing-role": undefined,
  duplicate: undefined,
  unread: undefined,
  "unknown-version": undefined,
};
const WHERE_DETAILS_ARE = '("kubevouch lint" gives the details, which could quote a secret)';

/**
 * Removes the places where a password can still hide. An inventory holds no values, but a mistake can put one into an
 * environment variable's name, as `A=password`, or into a problem, which quotes an invalid key or a value that YAML has
 * read as a number. A blind spot can quote the same, and its digest would confirm a guess at a secret.
 */
export function shareable(inventory: Inventory): Inventory {
  const items = inventory.items.map((item) => ({
    ...item,
    object: { ...item.object, ...withoutEnvValues(item.object as Part) },
  }));
  return {
    ...inventory,
    items,
    problems: inventory.problems.map(redactProblem),
    blindSpots: inventory.blindSpots.map(redactBlindSpot),
  };
}

function redactBlindSpot(spot: BlindSpot): BlindSpot {
  const { type, object } = spot;
  const redacted = REDACTED_BLIND_SPOTS[type];
  if (!redacted || QUOTABLE_KIND.test(object?.kind ?? "")) return { ...spot, digest: "" };
  const subject = object ? objectText({ namespace: "", ...object }) : "this";
  return { ...spot, digest: "", message: `${subject} ${redacted} ${WHERE_DETAILS_ARE}` };
}

function redactProblem(problem: SourceProblem): SourceProblem {
  if (QUOTABLE_KIND.test(problem.kind)) return problem;
  const message = `${REDACTED_MESSAGES[problem.problem]} ${WHERE_DETAILS_ARE}`;
  return { ...problem, field: undefined, message };
}

/** Of the environment variables, only the references to Secrets and ConfigMaps bear on access. */
function withoutEnvValues(part: Part): Part {
  const copy = { ...part };
  for (const key of ["spec", "template", "jobTemplate"] as const)
    if (part[key]) copy[key] = withoutEnvValues(part[key]);
  for (const key of ["containers", "initContainers", "ephemeralContainers"] as const) {
    copy[key] &&= copy[key].map((each) => ({
      ...each,
      env: each.env?.flatMap(({ valueFrom }) => (valueFrom ? { valueFrom } : [])),
    }));
  }
  return copy;
}
