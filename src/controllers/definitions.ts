// Stores in each definition's status what the catalog has already derived from it.
import { timestamp } from "../model/clock.ts";
import { withCondition } from "../model/conditions.ts";
import { equalJson } from "../model/json.ts";
import type { Condition } from "../model/types/core.ts";
import { DEFINITIONS, type Definition } from "../model/types/definitions.ts";
import { approvalCondition } from "../registry/custom/approval.ts";
import { type Defined, groupOf } from "../registry/custom/definition-index.ts";
import type { Naming } from "../registry/custom/naming.ts";
import type { ControllerContext } from "./controllers.ts";

export function definitionStatus({ store, catalog, clock, client, queue }: ControllerContext): void {
  // One write at a time in a group, so that two definitions never store a claim to the same name.
  const groups = queue(async (group) => {
    for (const { definition } of catalog.definitions.inGroup(group)) {
      const defined = catalog.definitions.get(definition.metadata.name ?? "");
      if (!defined) continue;
      const status = wantedStatus(defined, timestamp(clock.now()));
      if (equalJson(status, defined.definition.status)) continue;
      await client.update(DEFINITIONS, { ...defined.definition, status }, "status");
    }
  });
  store.follow(DEFINITIONS, ({ name }) => groups.add(groupOf(name)));
}

function wantedStatus({ definition, naming }: Defined, now: string): Definition["status"] {
  let { conditions } = definition.status;
  for (const condition of [namesAccepted(naming), established(naming), approvalCondition(definition)]) {
    if (condition) conditions = withCondition(conditions, condition, now);
  }
  return { ...definition.status, conditions, acceptedNames: naming.accepted };
}

function namesAccepted({ conflict }: Naming): Condition {
  const outcome = conflict ?? { reason: "NoConflicts", message: "no conflicts found" };
  return { type: "NamesAccepted", status: conflict ? "False" : "True", ...outcome };
}

function established(naming: Naming): Condition {
  return naming.established
    ? { type: "Established", status: "True", reason: "InitialNamesAccepted", message: "the kind has its names" }
    : { type: "Established", status: "False", reason: "NotAccepted", message: "some of the names are in use" };
}
