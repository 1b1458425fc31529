// AlwaysAllow as the only mode.
import { role } from "../lib/objects.mjs";
import { ask, grants, rule } from "./support/access.mjs";

export const prepare = async () => ({ flags: { "authorization-mode": "AlwaysAllow" } });

export default async function (t) {
  const carol = t.as("carol");
  await t.see("any user lists secrets", carol.get("/api/v1/secrets"));
  await t.see("any user impersonates", carol.with({ "impersonate-user": "dan" }).get("/api/v1/secrets"));
  await t.see("anonymous is switched off", t.anonymous.get("/version"));
  await t.see("a bad token", t.bearer("nonsense").get("/version"));
  for (const asked of ["frobnicate widgets", "post /a"]) await ask(t, "review", "nobody", asked);
  const wide = role(null, "wide", [rule("* *:*")]);
  await t.see("any user may escalate", carol.post(t.collection(wide), wide));
  const rules = carol.post("/apis/authorization.k8s.io/v1/selfsubjectrulesreviews", { spec: { namespace: "default" } });
  await t.see("rules review", rules, ({ status }) => [
    grants(status.resourceRules),
    grants(status.nonResourceRules),
    status.incomplete,
  ]);
}
