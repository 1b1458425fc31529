// AlwaysDeny ahead of RBAC: it has no opinion, so later modes still decide.
import { ask, grant, user } from "./support/access.mjs";

export const prepare = async () => ({ flags: { "authorization-mode": "AlwaysDeny,RBAC" } });

export default async function (t) {
  await t.create(grant("default", "pods", user("alice"), "list pods"));
  for (const who of ["alice", "carol", "admin", "node-a"])
    await t.see(`${who} lists pods`, t.as(who).get("/api/v1/namespaces/default/pods"));
  for (const who of ["alice", "carol"]) await ask(t, who, who, "list pods in default");
  await ask(
    t,
    "a node without the Node mode",
    { user: "system:node:node-a", groups: ["system:nodes"] },
    "get nodes named node-a",
  );
  await t.see("anonymous GET /version", t.anonymous.get("/version"));
}
