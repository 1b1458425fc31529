// What is left out of an inventory before it goes into a page that others will read.

import type { Container } from "../../model/types/pod.ts";
import type { Inventory, SourceProblem } from "../../sources/inventory/inventory.ts";

/** A pod, a workload, or a part of one on the way to its containers. */
interface Part {
  spec?: Part;
  template?: Part;
  jobTemplate?: Part;
  containers?: Container[];
  initContainers?: Container[];
  ephemeralContainers?: Container[];
}

/** These have no field that holds a secret. */
const QUOTABLE_KIND = /^(?:(?:Cluster)?Role(?:Binding)?|ServiceAccount)$/;
const UNQUOTED: Record<SourceProblem["problem"], string> = {
  refused: "it is not valid",
  "dropped-field": "it has an unknown field, which is dropped",
  duplicate: "it, or one of its fields, is written twice",
};

/**
 * An inventory holds no values, but a slip can put a password elsewhere: into a variable's name, as `A=password`, or
 * into a problem, which quotes a key that is not valid or a value that YAML has read as a number.
 */
export function shareable(inventory: Inventory): Inventory {
  const items = inventory.items.map((item) => ({
    ...item,
    object: { ...item.object, ...withoutVariables(item.object as Part) },
  }));
  return { ...inventory, items, problems: inventory.problems.map(unquoted) };
}

function unquoted(problem: SourceProblem): SourceProblem {
  if (QUOTABLE_KIND.test(problem.kind)) return problem;
  const message = `${UNQUOTED[problem.problem]} ("kubevouch lint" gives the details, which could quote a secret)`;
  return { ...problem, field: undefined, message };
}

/** Of the variables, only the references to Secrets and ConfigMaps bear on access. */
function withoutVariables(part: Part): Part {
  const copy = { ...part };
  for (const key of ["spec", "template", "jobTemplate"] as const)
    if (part[key]) copy[key] = withoutVariables(part[key]);
  for (const key of ["containers", "initContainers", "ephemeralContainers"] as const) {
    copy[key] &&= copy[key].map((each) => ({
      ...each,
      env: each.env?.flatMap(({ valueFrom }) => (valueFrom ? { valueFrom } : [])),
    }));
  }
  return copy;
}
