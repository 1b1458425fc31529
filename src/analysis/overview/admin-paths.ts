import { resourceAction } from "../../model/attributes.ts";
import { MASTERS } from "../../model/users.ts";
import type { AccessModel } from "../access-model.ts";
import { grantPaths, type Path } from "../paths.ts";
import { type Holder, userOf } from "../subjects.ts";

const ANYTHING = resourceAction("*", "*", { group: "*" });

/** What makes somebody cluster-admin: one rule of each such binding. */
export function adminPaths(model: AccessModel, holder: Holder): Path[] {
  const user = userOf(holder);
  const paths: Path[] = user.groups.includes(MASTERS) ? [{ by: "masters" }] : [];
  model.rbac.findGrant(user, "", (grant) => {
    const path = grantPaths(model, grant, ANYTHING).find(
      (each) => each.by === "rbac" && !each.rule.resourceNames?.length,
    );
    if (path) paths.push(path);
  });
  return paths;
}
