import { range } from "../../lists.mjs";
import { create, NAMESPACE, remove, removeAll } from "../requests.mjs";
import { configMap, ownedBy, owner } from "../shapes.mjs";
import { atOnce, dense, large, MAPS, storing } from "./steps.mjs";

const withDependents = (count, make, width) => async (tenant) => {
  const stored = await tenant.ask(create(configMap("owner")));
  await storing(count, (name) => ownedBy(make(name), stored), width)(tenant);
};
const removeOwner = (policy) => atOnce(1, () => remove(configMap("owner"), `propagationPolicy=${policy}`));

export const DELETE_LOADS = {
  "stale-owners": {
    prepare: storing(1, dense),
    work: storing(1, () =>
      configMap("dependent", { metadata: { ownerReferences: range(100, (i) => owner("o0", `u${i}`)) } }),
    ),
  },
  "delete-thousands": { prepare: storing(5000, configMap, 32), work: atOnce(1, () => removeAll(MAPS)) },
  "delete-large": { prepare: storing(150, large), work: atOnce(1, () => removeAll(MAPS)) },
  "many-dependents": { prepare: withDependents(4000, configMap, 32), work: removeOwner("Foreground") },
  "dense-orphans": { prepare: withDependents(6, dense), work: removeOwner("Orphan") },
  "delete-namespace": {
    prepare: storing(8, dense),
    work: (tenant, _, t) => tenant.send({ method: "DELETE", path: `/api/v1/namespaces/${NAMESPACE}`, as: t.admin }),
  },
};
