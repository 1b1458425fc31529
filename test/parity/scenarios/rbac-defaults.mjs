// The roles and bindings that a new cluster has, and what they let everyone do.
import { binding, role } from "../lib/objects.mjs";
import { ask, grants, RBAC, user } from "./support/access.mjs";

export default async function (t) {
  // view feeds edit, which feeds admin.
  await t.until(async () => {
    const held = grants((await t.admin.get(t.path(role(null, "admin")))).body.rules);
    return ["get pods", "get secrets", `get ${RBAC}:roles`].every((line) => held.includes(line));
  });
  for (const resource of ["clusterroles", "roles", "clusterrolebindings", "rolebindings"]) {
    const { items } = await t.must(t.admin.get(`/apis/${RBAC}/v1/${resource}`));
    const key = ({ metadata }) => [metadata.namespace, metadata.name].filter(Boolean).join("/");
    await t.see(`names of the ${resource}`, items.map(key).sort());
    for (const item of items) {
      const {
        metadata: { labels, annotations },
        rules,
        aggregationRule,
        roleRef,
        subjects = [],
      } = item;
      const content = roleRef
        ? {
            role: `${roleRef.kind} ${roleRef.name}`,
            subjects: subjects
              .map(({ kind, namespace, name }) => `${kind} ${namespace ? `${namespace}/` : ""}${name}`)
              .sort(),
          }
        : { grants: grants(rules), aggregationRule };
      await t.see(`${resource} ${key(item)}`, { ...content, labels, annotations });
    }
  }

  for (const path of [
    "/healthz",
    "/livez",
    "/readyz",
    "/version",
    "/api",
    "/apis",
    `/apis/${RBAC}/v1`,
    "/metrics",
    "/readyz/ping",
    "/.well-known/openid-configuration",
    "/api/v1/namespaces",
  ]) {
    await t.see(`anonymous GET ${path}`, t.anonymous.get(path));
    await t.see(`any user GET ${path}`, t.as("carol").get(path));
  }
  for (const name of ["view", "edit", "admin", "cluster-admin"]) {
    await t.create(binding("default", name, role(null, name), [user(name)]));
    for (const asked of [
      "list pods",
      "get secrets",
      "create pods/exec",
      "create serviceaccounts/token",
      "impersonate serviceaccounts",
      `create ${RBAC}:rolebindings`,
      "update resourcequotas",
      "delete namespaces",
    ]) {
      await ask(t, `${name} in a namespace`, name, `${asked} in default`);
    }
  }
}
