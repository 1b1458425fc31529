// From a pod to its claims, from a claim to its volume, and from a volume to its secrets; and attachments.
import { namespace } from "../lib/objects.mjs";
import {
  add,
  attachment,
  claim,
  claimVolume,
  csi,
  ephemeralVolume,
  persistentVolume,
  podOn,
  readers,
  volumes,
} from "./support/node.mjs";

// Each takes a reference { name, namespace }.
const NAMESPACE_OPTIONAL = {
  "azure-file": (ref) => ({ azureFile: { shareName: "share", secretName: ref.name, secretNamespace: ref.namespace } }),
  cephfs: (secretRef) => ({ cephfs: { monitors: ["ceph.test"], secretRef } }),
  flex: (secretRef) => ({ flexVolume: { driver: "test/flex", secretRef } }),
  iscsi: (secretRef) => ({
    iscsi: { targetPortal: "iscsi.test", iqn: "iqn.2020-01.test.iscsi:disk", lun: 0, secretRef },
  }),
  rbd: (secretRef) => ({ rbd: { monitors: ["ceph.test"], image: "image", secretRef } }),
  scaleio: (secretRef) => ({ scaleIO: { gateway: "gateway", system: "system", volumeName: "volume", secretRef } }),
};
const NAMESPACE_REQUIRED = {
  cinder: (secretRef) => ({ cinder: { volumeID: "id", secretRef } }),
  storageos: (secretRef) => ({ storageos: { volumeName: "volume", secretRef } }),
  "csi-node-publish": (ref) => csi({ nodePublishSecretRef: ref }),
  "csi-node-stage": (ref) => csi({ nodeStageSecretRef: ref }),
  "csi-node-expand": (ref) => csi({ nodeExpandSecretRef: ref }),
  "csi-controller-publish": (ref) => csi({ controllerPublishSecretRef: ref }),
  "csi-controller-expand": (ref) => csi({ controllerExpandSecretRef: ref }),
};

export default async function (t) {
  await add(t, namespace("shop"), namespace("other"));
  const sources = {};
  for (const [name, source] of Object.entries({ ...NAMESPACE_OPTIONAL, ...NAMESPACE_REQUIRED }))
    sources[name] = source({ name, namespace: "vault" });
  for (const [name, source] of Object.entries(NAMESPACE_OPTIONAL))
    sources[`${name}-no-namespace`] = source({ name: `${name}-no-namespace` });
  await add(
    t,
    Object.entries(sources).map(([name, source]) => persistentVolume(name, `shop/${name}`, source)),
    podOn("node-a", "shop", "everything", volumes(...Object.keys(sources).map(claimVolume))),
  );
  for (const name of Object.keys(sources)) {
    await t.see(name, {
      volume: await readers(t, "persistentvolumes", name),
      secretInVault: await readers(t, "secrets", `vault/${name}`),
      secretBesideClaim: await readers(t, "secrets", `shop/${name}`),
    });
  }

  const withSecret = (name, boundTo) =>
    persistentVolume(name, boundTo, csi({ nodeStageSecretRef: { namespace: "vault", name } }));
  const staleUid = withSecret("stale-uid", "shop/data");
  staleUid.spec.claimRef.uid = "00000000-0000-0000-0000-000000000000";
  const cases = [
    withSecret("bound", "shop/data"),
    staleUid,
    withSecret("named-by-the-claim-only", null),
    withSecret("same-claim-name-elsewhere", "other/data"),
    withSecret("claim-of-no-pod", "shop/idle"),
    withSecret("claim-that-does-not-exist", "shop/absent"),
    withSecret("ephemeral", "shop/db-scratch"),
    withSecret("claim-of-two-nodes", "shop/common"),
    withSecret("claim-of-an-unscheduled-pod", "shop/waiting"),
  ];
  const data = claim("shop", "data", { volumeName: "named-by-the-claim-only" });
  await add(
    t,
    cases,
    data,
    claim("shop", "idle"),
    claim("other", "data"),
    podOn(
      "node-b",
      "shop",
      "db",
      volumes(claimVolume("data"), claimVolume("absent"), claimVolume("common"), {
        name: "scratch",
        ...ephemeralVolume(),
      }),
    ),
    podOn("node-c", "shop", "backup", volumes(claimVolume("common"))),
    podOn(undefined, "shop", "pending", volumes(claimVolume("waiting"))),
  );
  for (const {
    metadata: { name },
  } of cases) {
    await t.see(`volume ${name}`, {
      volume: await readers(t, "persistentvolumes", name),
      secret: await readers(t, "secrets", `vault/${name}`),
    });
  }
  for (const target of [
    "shop/data",
    "other/data",
    "shop/idle",
    "shop/absent",
    "shop/common",
    "shop/waiting",
    "shop/db-scratch",
    "shop/scratch",
    "shop/db-v0",
  ]) {
    await t.see(`claim ${target}`, readers(t, "persistentvolumeclaims", target));
  }
  await t.see("a volume's secret can be watched by name", readers(t, "secrets", "vault/bound", "watch"));
  await t.see("a config map of that secret's name", readers(t, "configmaps", "vault/bound"));

  const attached = attachment("attached", "node-c", "bound");
  const inline = attachment("inline", "node-c");
  inline.spec.source = {
    inlineVolumeSpec: {
      accessModes: ["ReadWriteOnce"],
      ...csi({ nodeStageSecretRef: { namespace: "vault", name: "inline" } }),
    },
  };
  await t.see("attachment that does not exist yet", t.as("node-c").get(t.path(attached)));
  await add(t, attached, inline);
  await t.see("attachment", readers(t, "volumeattachments", "attached"));
  await t.see("an attachment does not lead to its volume", readers(t, "persistentvolumes", "bound"));
  await t.see("an attachment does not lead to its inline secret", readers(t, "secrets", "vault/inline"));

  for (const [object, owner] of [
    [data, "node-b"],
    [cases[0], "node-b"],
    [attached, "node-c"],
  ]) {
    const [client, byName] = [
      t.as(owner),
      `${t.collection(object)}?fieldSelector=metadata.name%3D${object.metadata.name}`,
    ];
    await t.see(`request: get the ${object.kind}`, client.get(t.path(object)));
    await t.see(`request: node-a gets the ${object.kind}`, t.as("node-a").get(t.path(object)));
    await t.see(`request: get the status of the ${object.kind}`, client.get(`${t.path(object)}/status`));
    await t.see(`request: list the ${object.kind} by name`, client.get(byName));
    await t.see(`request: delete the ${object.kind}`, client.delete(t.path(object)));
  }
}
