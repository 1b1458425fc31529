// The data that `kubevouch explore` embeds in its page.
import type { Container } from "../../model/types/pod.ts";
import { SETTING_VARIABLES } from "../../sources/inventory/controller-settings.ts";
import type { BlindSpot, FileLocation, Inventory, SourceProblem } from "../../sources/inventory/inventory.ts";
import type { AccessRules, CheckAnswer } from "../check/rules.ts";
import type { Overview } from "../overview/overview.ts";
import { objectText } from "../shared/rule-text.ts";
import { closestWord } from "../shared/spelling.ts";
import type { OfferedEdit } from "./offered-edits.ts";

/** The id of the element in which the page finds its data. */
export const DATA_ELEMENT = "kubevouch-data";

/** One cluster. The answers are computed from `inventory`, so that they reveal nothing more. */
export interface RootData {
  readonly inventory: Inventory;
  readonly overview: Overview;
  readonly check: CheckAnswer;
  readonly fixes: {
    readonly edits: readonly OfferedEdit[];
    /** How many violations the edits of the set end together. */
    readonly endedBySet: number;
    readonly timedOut: boolean;
  };
}

export interface PageRules extends AccessRules {
  readonly file: string;
  /** The entries that have ended, that nobody needs, or that match nothing. */
  readonly notices: readonly (FileLocation & { readonly message: string })[];
  /** A rule may match nothing, so there is no all-clear. */
  readonly isInDoubt: boolean;
}

/** All that the explorer's page is given. Whoever gets the page can read it. */
export interface PageData {
  /** At least one. */
  readonly roots: readonly RootData[];
  /** Absent where the built-in rules hold. */
  readonly rules?: PageRules;
  readonly apiAudiences: readonly string[];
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
/** Here a stray comma or a wrong indent turns a value, or a Secret's key, into the name of a field. */
const AMONG_VALUES = /\b(?:env|httpHeaders)\[\d+\]\./;
const FIELDS_AMONG_VALUES =
  `name value valueFrom secretKeyRef configMapKeyRef fieldRef fieldPath resourceFieldRef key optional
  data stringData type immutable metadata namespace labels annotations`.split(/\s+/);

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
  if (QUOTABLE_KIND.test(problem.kind) || isQuotableField(problem)) return problem;
  const message = `${REDACTED_MESSAGES[problem.problem]} ${WHERE_DETAILS_ARE}`;
  return { ...problem, field: undefined, message };
}

/** Among values, only a known field that is misspelt is surely no secret. */
function isQuotableField({ problem, kind, field }: SourceProblem): boolean {
  if (problem !== "dropped-field" || field === undefined) return false;
  const amongValues = kind === "Secret" ? field : field.split(AMONG_VALUES)[1];
  return amongValues?.split(".").every((key) => closestWord(key, FIELDS_AMONG_VALUES)) ?? true;
}

/** Of the environment variables, only a controller's settings and the references to objects bear on access. */
function withoutEnvValues(part: Part): Part {
  const copy = { ...part };
  for (const key of ["spec", "template", "jobTemplate"] as const)
    if (part[key]) copy[key] = withoutEnvValues(part[key]);
  for (const key of ["containers", "initContainers", "ephemeralContainers"] as const) {
    copy[key] &&= copy[key].map((each) => ({
      ...each,
      env: each.env?.flatMap((variable) => {
        const { name = "", valueFrom } = variable;
        return SETTING_VARIABLES.has(name) ? variable : valueFrom ? { valueFrom } : [];
      }),
    }));
  }
  return copy;
}
