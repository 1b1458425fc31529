// StorageObjectInUseProtection with its two controllers, what makes a claim valid, and PersistentVolumeClaimResize.
import { object, pod } from "../lib/objects.mjs";
import { claim, merge, storageClass, tryOut } from "./support/resources.mjs";

export const prepare = async () => ({
  controllerFlags: { controllers: "serviceaccount,pvc-protection,pv-protection" },
});

export default async function (t) {
  const finalizers = ({ metadata }) => metadata.finalizers;
  const gone = (of) => t.until(async () => (await t.admin.get(t.path(of))).code === 404);
  const user = (name, nodeName) =>
    pod("default", name, { nodeName, volumes: [{ name: "data", persistentVolumeClaim: { claimName: name } }] });
  const volume = (name) =>
    object("v1", "PersistentVolume", name, undefined, {
      spec: { accessModes: ["ReadWriteOnce"], capacity: { storage: "1Gi" }, hostPath: { path: "/data" } },
    });
  const setPhase = (of, phase) => t.must(merge(t.admin, `${t.path(of)}/status`, { status: { phase } }));

  const own = { finalizers: ["example.test/hold"] };
  await t.see("beside a claim's own", tryOut(t, claim("default", "c", "1Gi", {}, own)), finalizers);
  const [used, unscheduled, bound, free] = [
    claim("default", "used"),
    claim("default", "unscheduled"),
    volume("bound"),
    volume("free"),
  ];
  await t.create(used, unscheduled, bound, free, user("used", "node-a"), user("unscheduled"));
  await setPhase(bound, "Bound");
  await t.settle();
  for (const each of [used, bound, unscheduled, free])
    await t.see(`delete ${each.metadata.name}`, t.admin.delete(t.path(each)), finalizers);
  await t.see("the unused ones go", Promise.all([gone(unscheduled), gone(free)]));
  await t.see("a claim in use stays", t.admin.get(t.path(used)), finalizers);
  await t.see("a bound volume stays", t.admin.get(t.path(bound)), finalizers);
  await t.must(t.admin.delete(`${t.path(user("used"))}?gracePeriodSeconds=0`));
  await setPhase(bound, "Released");
  await t.see("then they go too", Promise.all([gone(used), gone(bound)]));

  const source = { kind: "PersistentVolumeClaim", name: "origin" };
  const specs = {
    "a class that is no name": { storageClassName: "Fast_Disks" },
    "an unknown volume mode": { volumeMode: "File" },
    "one pod and many": { accessModes: ["ReadWriteOncePod", "ReadWriteMany"] },
    "a bad selector": { selector: { matchExpressions: [{ key: "a", operator: "In" }] } },
    "a source": { dataSource: source },
    "a reference": { dataSourceRef: { ...source, apiGroup: "example.test" } },
    "an unknown source": { dataSource: { ...source, kind: "Secret" } },
    "an unknown reference": { dataSourceRef: { ...source, kind: "Secret" } },
    "a reference to another namespace": { dataSourceRef: { ...source, namespace: "other" } },
    "two sources": { dataSource: source, dataSourceRef: { ...source, name: "other" } },
  };
  for (const [name, sent] of Object.entries(specs))
    await t.see(`claim: ${name}`, tryOut(t, claim("default", "c", "1Gi", sent)), ({ spec }) => spec);

  await t.create(storageClass("growing", { allowVolumeExpansion: true }), storageClass("fixed"));
  for (const name of ["growing", "fixed", "missing"]) {
    const stored = await t.create(claim("default", name, "1Gi", { storageClassName: name, volumeName: name }));
    const grow = () => merge(t.admin, t.path(stored), { spec: { resources: { requests: { storage: "2Gi" } } } });
    await t.see(`resize, unbound: ${name}`, grow());
    await setPhase(stored, "Bound");
    await t.see(`resize: ${name}`, grow());
  }
}
