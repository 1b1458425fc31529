// Writes to each CRD's status the names and conditions that the catalog has derived.
// Upstream: k8s.io/apiextensions-apiserver/pkg/controller/status.
import { timestamp } from "../../base/clock.ts";
import { equalJson } from "../../base/json.ts";
import { approvalCondition } from "../../crd/approval.ts";
import { type CrdIndex, groupOfCrd, type IndexedCrd } from "../../crd/crd-index.ts";
import type { NamingResult } from "../../crd/naming.ts";
import type { Condition } from "../../model/types/core.ts";
import { withCondition } from "../../model/types/core.ts";
import { CRDS, type CustomResourceDefinition } from "../../model/types/crd.ts";
import type { ControllerContext } from "../controllers.ts";

export function crdStatusController({ store, clock, client, queue }: ControllerContext, crds: CrdIndex): void {
  // One write at a time in a group, so that two CRDs never both store the same accepted name.
  const groups = queue(async (group) => {
    for (const { crd } of crds.inGroup(group)) {
      const entry = crds.get(crd.metadata.name ?? "");
      if (!entry) continue;
      const status = buildStatus(entry, timestamp(clock.now()));
      if (equalJson(status, entry.crd.status)) continue;
      await client.update(CRDS, { ...entry.crd, status }, "status");
    }
  });
  store.follow(CRDS, ({ name }) => groups.add(groupOfCrd(name)));
}

function buildStatus({ crd, naming }: IndexedCrd, now: string): CustomResourceDefinition["status"] {
  let { conditions } = crd.status;
  for (const condition of [namesAccepted(naming), established(naming), approvalCondition(crd)]) {
    if (condition) conditions = withCondition(conditions, condition, now);
  }
  return { ...crd.status, conditions, acceptedNames: naming.accepted };
}

function namesAccepted({ conflict }: NamingResult): Condition {
  const outcome = conflict ?? { reason: "NoConflicts", message: "no conflicts found" };
  return { type: "NamesAccepted", status: conflict ? "False" : "True", ...outcome };
}

function established(naming: NamingResult): Condition {
  return naming.established
    ? { type: "Established", status: "True", reason: "InitialNamesAccepted", message: "the kind has its names" }
    : { type: "Established", status: "False", reason: "NotAccepted", message: "some of the names are in use" };
}
