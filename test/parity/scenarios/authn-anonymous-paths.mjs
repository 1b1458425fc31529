// Anonymous access for listed paths only, through --authentication-config.
import { binding, role } from "../lib/objects.mjs";
import { authenticationConfig } from "./support/credentials.mjs";

const OPEN = ["/readyz", "/api/v1/namespaces/kube-public/configmaps", "/apis", "/livez/*"];
export const prepare = async (space) => ({
  flags: {
    "authentication-config": authenticationConfig(space, {
      anonymous: { enabled: true, conditions: OPEN.map((path) => ({ path })) },
    }),
  },
});

export default async function (t) {
  const paths = [
    "/readyz",
    "/readyz?verbose",
    "/readyz/",
    "/readyz/ping",
    "/READYZ",
    "/%72eadyz",
    "/livez",
    "/livez/ping",
    "/version",
    "/apis",
    "/api",
    "/api/v1/namespaces/kube-public/configmaps",
    "/api/v1/namespaces/kube-public/configmaps/cluster-info",
  ];
  for (const path of paths) await t.see(`default roles: ${path}`, t.anonymous.get(path));
  await t.create(
    binding(null, "open", role(null, "cluster-admin"), [{ kind: "Group", name: "system:unauthenticated" }]),
  );
  for (const path of paths.slice(-6)) await t.see(`everything granted: ${path}`, t.anonymous.get(path));
  await t.see("unknown token on a listed path", t.bearer("nonsense").get("/readyz"));
  await t.see("a user on an unlisted path", t.as("carol").get("/version"));
}
