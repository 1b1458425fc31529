import { MASTERS, type UserInfo } from "../../model/users.ts";
import { coversEverything } from "../reach/moves/bind.ts";
import type { AccessModel } from "./access-model.ts";
import { type Path, rulePath, rulesOfGrant } from "./paths.ts";

/** What makes somebody cluster-admin: the masters' group, and one rule of each such binding. */
export function adminPaths(model: AccessModel, user: UserInfo): Path[] {
  const paths: Path[] = user.groups.includes(MASTERS) ? [{ by: "masters" }] : [];
  model.rbac.findGrant(user, "", (grant) => {
    const rule = rulesOfGrant(model, grant).find((each) => coversEverything([each]));
    if (rule) paths.push(rulePath(model, grant, rule));
  });
  return paths;
}
