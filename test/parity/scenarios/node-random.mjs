// A random but repeatable cluster, changed over five rounds, with 120 verdicts after each.
import { namespace, random, serviceAccount } from "../lib/objects.mjs";
import {
  add,
  ask,
  attachment,
  catchUp,
  claimVolume,
  container,
  csi,
  persistentVolume,
  podBinding,
  podOn,
  secretVolume,
  slice,
  volumes,
} from "./support/node.mjs";

const NODES = ["n0", "n1", "n2", "n3"];
const SPACES = ["red", "blue"];
const pool = (prefix, count) => Array.from({ length: count }, (_, index) => prefix + index);
const NAMES = {
  secrets: pool("s", 8),
  configmaps: pool("m", 5),
  persistentvolumeclaims: pool("c", 4),
  serviceaccounts: pool("a", 4),
  resourceclaims: pool("r", 3),
  pods: pool("p", 18),
  persistentvolumes: pool("v", 8),
  volumeattachments: pool("t", 5),
  resourceslices: pool("l", 5),
};
const CLUSTER_WIDE = ["persistentvolumes", "volumeattachments", "resourceslices"];
const CSI_SECRETS = [
  "nodePublishSecretRef",
  "nodeStageSecretRef",
  "nodeExpandSecretRef",
  "controllerPublishSecretRef",
  "controllerExpandSecretRef",
];

export default async function (t) {
  const { next, one, some } = random(20180221);
  const maybe = (chance, value) => (next() < chance ? value : undefined);
  const any = (resource) => one(NAMES[resource]);
  const anyClaim = () => ({ namespace: one(SPACES), name: any("persistentvolumeclaims") });
  const sources = [
    () => secretVolume(any("secrets")),
    () => ({ configMap: { name: any("configmaps") } }),
    () => ({
      projected: { sources: [{ secret: { name: any("secrets") } }, { configMap: { name: any("configmaps") } }] },
    }),
    () => ({ csi: { driver: "disk.test", nodePublishSecretRef: { name: any("secrets") } } }),
    () => claimVolume(any("persistentvolumeclaims")),
    () => claimVolume(any("persistentvolumeclaims")),
  ];
  const randomPod = (ns, name) =>
    podOn(maybe(0.85, one(NODES)), ns, name, {
      serviceAccountName: any("serviceaccounts"),
      imagePullSecrets: maybe(0.25, [{ name: any("secrets") }]),
      initContainers: maybe(0.25, [container("init", { envFrom: [{ configMapRef: { name: any("configmaps") } }] })]),
      resourceClaims: maybe(0.5, [{ name: "gpu", resourceClaimName: any("resourceclaims") }]),
      ...volumes(...some(sources, 4).map((make) => make())),
    });
  const randomVolume = (name) => {
    const refs = some(CSI_SECRETS, 3).map((field) => [field, { namespace: one(SPACES), name: any("secrets") }]);
    return persistentVolume(name, maybe(0.85, Object.values(anyClaim()).join("/")), csi(Object.fromEntries(refs)));
  };

  // Every slot is a name that may or may not be taken.
  const slots = [
    ...SPACES.flatMap((ns) => NAMES.pods.map((name) => () => randomPod(ns, name))),
    ...NAMES.persistentvolumes.map((name) => () => randomVolume(name)),
    ...NAMES.volumeattachments.map((name) => () => attachment(name, one(NODES))),
    ...NAMES.resourceslices.map((name) => () => slice(name, maybe(0.8, one(NODES)))),
  ].map((make) => ({ make }));

  async function mutate(slot) {
    const { object } = slot;
    if (!object) {
      slot.object = slot.make();
      return t.must(t.admin.post(t.collection(slot.object), slot.object));
    }
    const [path, { kind, metadata, spec }] = [t.path(object), object];
    if (kind === "Pod" && !spec.nodeName) {
      spec.nodeName = one(NODES);
      return t.must(t.admin.post(`${path}/binding`, podBinding(metadata.namespace, metadata.name, spec.nodeName)));
    }
    if (kind === "PersistentVolume")
      return t.must(t.admin.patch(path, { spec: { claimRef: maybe(0.8, anyClaim()) ?? null } }));
    await t.must(t.admin.delete(`${path}?gracePeriodSeconds=0`));
    slot.object = undefined;
    if (next() < 0.6) await mutate(slot);
  }

  await add(
    t,
    SPACES.map(namespace),
    SPACES.flatMap((ns) => NAMES.serviceaccounts.map((name) => serviceAccount(ns, name))),
  );
  const kinds = [
    ...Object.keys(NAMES),
    "secrets",
    "secrets",
    "secrets",
    "configmaps",
    "persistentvolumeclaims",
    "persistentvolumes",
  ];
  const unusual = [["list"], ["watch"], ["update"], ["patch", "/status"], ["create", "/token"]];
  for (let round = 1; round <= 5; round++) {
    for (const slot of slots) if (round === 1 || next() < 0.35) await mutate(slot);
    await catchUp(t);
    await catchUp(t);
    const asked = new Set();
    while (asked.size < 120) {
      const [node, resource, [verb, subresource = ""]] = [one(NODES), one(kinds), maybe(0.15, one(unusual)) ?? ["get"]];
      const target = CLUSTER_WIDE.includes(resource) ? any(resource) : `${one(SPACES)}/${any(resource)}`;
      const name = `round ${round}: ${node} ${verb} ${resource}${subresource} ${target}`;
      if (!asked.has(name)) await t.see(name, ask(t, node, verb, resource + subresource, target));
      asked.add(name);
    }
  }
}
