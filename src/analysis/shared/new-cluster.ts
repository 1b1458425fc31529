import { DEFAULT_POLICY } from "../../model/default-policy.ts";
import { AccessModel } from "./access-model.ts";

let model: AccessModel | undefined;

/** What every Kubernetes has. Whatever a cluster allows beyond this, somebody has added. */
export function newCluster(): AccessModel {
  model ??= new AccessModel({
    items: DEFAULT_POLICY.map((each) => ({ ...each, origin: { from: "defaults" } })),
    extraTypes: [],
    problems: [],
  });
  return model;
}
