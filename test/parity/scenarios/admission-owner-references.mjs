// OwnerReferencesPermissionEnforcement: the rights that it takes to set an owner, and to block its deletion.
import { binding, configMap, role } from "../lib/objects.mjs";
import { merge, tryOut } from "./support/resources.mjs";

export const prepare = async () => ({
  flags: { "enable-admission-plugins": "NodeRestriction,OwnerReferencesPermissionEnforcement" },
  controllerFlags: { controllers: "serviceaccount" },
});

export default async function (t) {
  const grant = async (ns, name, rule) => {
    const granted = role(ns, name, [{ apiGroups: [""], ...rule }]);
    await t.create(granted, binding(ns, name, granted, [{ kind: "User", name: "alice" }]));
  };
  const alice = t.as("alice");
  const owner = (name, blockOwnerDeletion, rest) => ({
    apiVersion: "v1",
    kind: "Secret",
    name,
    uid: name,
    blockOwnerDeletion,
    ...rest,
  });
  const owned = (...ownerReferences) => ({ metadata: { ownerReferences } });
  const create = (...owners) => tryOut(t, configMap("default", "new", owned(...owners)), alice);
  const stored = await t.create(configMap("default", "stored", owned(owner("old", true))));
  const update = (patch) => merge(alice, `${t.path(stored)}?dryRun=All`, patch);
  const unknown = owner("a", true, { apiVersion: "example.test/v1", kind: "Widget" });

  await grant("default", "write", { resources: ["configmaps"], verbs: ["create", "patch"] });
  await t.see("create with an owner", create(owner("a", false)));
  await t.see("create with a blocking owner", create(owner("a", true)));
  await t.see("update something else", update({ data: { a: "b" } }));
  await t.see("add an owner without delete", update(owned(owner("old", true), owner("a"))));
  await t.see("remove an owner without delete", update(owned()));
  await grant("default", "delete", { resources: ["configmaps"], verbs: ["delete"] });
  await t.see("add an owner beside one that blocks", update(owned(owner("old", true), owner("a"))));
  await t.see("add a blocking owner", update(owned(owner("a", true))));
  await grant("default", "finalize", {
    resources: ["secrets/finalizers", "nodes/finalizers"],
    resourceNames: ["a"],
    verbs: ["update"],
  });
  await t.see("block the named owner", create(owner("a", true)));
  await t.see("block another too", create(owner("a", true), owner("b", true)));
  await t.see("block a node by a namespaced right", create(owner("a", true, { kind: "Node" })));
  await grant(null, "finalize", { resources: ["nodes/finalizers"], verbs: ["update"] });
  await t.see("block a node", create(owner("a", true, { kind: "Node" })));
  await t.see("block an unknown kind", create(unknown));
  await t.see("as administrator", tryOut(t, configMap("default", "new", owned(unknown))));
}
