// An update that leaves the parameters alone: a binding's author must still be able to read them, a policy's need not.
import { namespace } from "../lib/objects.mjs";
import { grant, policy, user } from "./support/access.mjs";

export default async function (t) {
  const [maps, bound] = policy(
    "maps",
    { validations: [{ expression: "true" }], paramKind: { apiVersion: "v1", kind: "ConfigMap" } },
    { paramRef: { namespace: "lab", name: "a", parameterNotFoundAction: "Allow" } },
  );
  const writers = { kind: "Group", name: "system:authenticated" };
  await t.create(namespace("lab"), maps, bound, grant(null, "write", writers, "patch admissionregistration.k8s.io:*"));
  await t.create(grant("lab", "reader", user("alice"), "get configmaps named a"));

  for (const author of ["alice", "bob"]) {
    const patch = (object, body) => t.as(author).patch(`${t.path(object)}?dryRun=All`, body);
    const labelled = { metadata: { labels: { by: author } } };
    await t.see(`${author} labels the policy`, patch(maps, labelled));
    await t.see(`${author} labels the binding`, patch(bound, labelled));
    await t.see(`${author} changes nothing of the binding`, patch(bound, {}));
    await t.see(`${author} removes the reference`, patch(bound, { spec: { paramRef: null } }));
  }
}
