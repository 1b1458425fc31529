// Every field by which a pod gives its node a Secret, ConfigMap, ServiceAccount or ResourceClaim.
import { configMap, namespace, secret, serviceAccount } from "../lib/objects.mjs";
import { add, catchUp, change, container, podOn, readers, volumes } from "./support/node.mjs";

const FROM_CONTAINER = {
  "env-secret": (name) => ({
    env: [
      { name: "PLAIN", value: "x" },
      { name: "A", valueFrom: { secretKeyRef: { name, key: "k" } } },
    ],
  }),
  "env-optional-secret": (name) => ({
    env: [{ name: "A", valueFrom: { secretKeyRef: { name, key: "k", optional: true } } }],
  }),
  "env-config-map": (name) => ({ env: [{ name: "A", valueFrom: { configMapKeyRef: { name, key: "k" } } }] }),
  "env-from-secret": (name) => ({ envFrom: [{ secretRef: { name } }] }),
  "env-from-config-map": (name) => ({ envFrom: [{ prefix: "P_", configMapRef: { name } }] }),
  "env-literal": (name) => ({ env: [{ name, value: name }] }),
  "env-key": (name) => ({ env: [{ name: "A", valueFrom: { secretKeyRef: { name: "unrelated", key: name } } }] }),
};

const FROM_VOLUME = {
  secret: (name) => ({ secret: { secretName: name } }),
  "config-map": (name) => ({ configMap: { name } }),
  "projected-secret": (name) => ({
    projected: { sources: [{ configMap: { name: "unrelated" } }, { secret: { name } }] },
  }),
  "projected-config-map": (name) => ({
    projected: { sources: [{ secret: { name: "unrelated" } }, { configMap: { name } }] },
  }),
  "azure-file": (name) => ({ azureFile: { shareName: "share", secretName: name } }),
  cephfs: (name) => ({ cephfs: { monitors: ["ceph.test"], secretRef: { name } } }),
  cinder: (name) => ({ cinder: { volumeID: "id", secretRef: { name } } }),
  flex: (name) => ({ flexVolume: { driver: "test/flex", secretRef: { name } } }),
  iscsi: (name) => ({
    iscsi: { targetPortal: "iscsi.test", iqn: "iqn.2020-01.test.iscsi:disk", lun: 0, secretRef: { name } },
  }),
  rbd: (name) => ({ rbd: { monitors: ["ceph.test"], image: "image", secretRef: { name } } }),
  scaleio: (name) => ({ scaleIO: { gateway: "gateway", system: "system", volumeName: "volume", secretRef: { name } } }),
  storageos: (name) => ({ storageos: { volumeName: "volume", volumeNamespace: "other", secretRef: { name } } }),
  csi: (name) => ({ csi: { driver: "disk.test", nodePublishSecretRef: { name } } }),
  "csi-attribute": (name) => ({ csi: { driver: "disk.test", volumeAttributes: { secretName: name } } }),
  "cephfs-file": (name) => ({ cephfs: { monitors: ["ceph.test"], secretFile: name } }),
  "volume-name": (name) => ({ name, emptyDir: {} }),
};

export default async function (t) {
  await add(t, namespace("shop"), namespace("other"));

  // Each case has a pod of its own on node-a, which refers to an object of the case's name.
  const specs = { "image-pull": { imagePullSecrets: [{ name: "unrelated" }, { name: "image-pull" }] } };
  const debuggers = [];
  for (const [name, refer] of Object.entries(FROM_CONTAINER)) {
    specs[`container-${name}`] = { containers: [container("first"), container("second", refer(`container-${name}`))] };
    specs[`init-${name}`] = { initContainers: [container("init", refer(`init-${name}`))] };
    debuggers.push(container(`ephemeral-${name}`, refer(`ephemeral-${name}`)));
  }
  for (const [name, refer] of Object.entries(FROM_VOLUME))
    specs[`volume-${name}`] = volumes({ emptyDir: {} }, refer(`volume-${name}`));
  const debugged = podOn("node-a", "shop", "debugged");
  await add(
    t,
    debugged,
    Object.entries(specs).map(([name, spec]) => podOn("node-a", "shop", name, spec)),
  );

  const reach = async (name) => ({
    secret: await readers(t, "secrets", `shop/${name}`),
    configMap: await readers(t, "configmaps", `shop/${name}`),
    elsewhere: [
      ...(await readers(t, "secrets", `other/${name}`)),
      ...(await readers(t, "configmaps", `other/${name}`)),
    ],
  });
  for (const name of Object.keys(specs)) await t.see(name, reach(name));
  await t.see("before the ephemeral containers are added", reach("ephemeral-env-secret"));
  await change(t, `${t.path(debugged)}/ephemeralcontainers`, { spec: { ephemeralContainers: debuggers } });
  for (const { name } of debuggers) await t.see(name, reach(name));

  const nodeA = t.as("node-a");
  const [wanted, settings] = [
    secret("shop", "volume-secret", { data: { k: "dg==" } }),
    configMap("shop", "volume-config-map", { data: { k: "v" } }),
  ];
  await t.see("request: a referenced secret that does not exist", nodeA.get(t.path(wanted)));
  await t.see(
    "request: an unreferenced secret that does not exist",
    nodeA.get("/api/v1/namespaces/shop/secrets/absent"),
  );
  await add(t, wanted, settings);
  for (const object of [wanted, settings]) {
    await t.see(`request: get the ${object.kind}`, nodeA.get(t.path(object)), (body) => body.data);
    await t.see(`request: node-b gets the ${object.kind}`, t.as("node-b").get(t.path(object)));
    await t.see(`request: patch the ${object.kind}`, nodeA.patch(t.path(object), { data: { k: "dw==" } }));
    await t.see(`request: delete the ${object.kind}`, nodeA.delete(t.path(object)));
  }

  // What service account admission writes into a pod counts like anything else.
  const builder = serviceAccount("other", "builder", {
    imagePullSecrets: [{ name: "registry" }],
    secrets: [{ name: "listed" }],
  });
  await add(t, builder, serviceAccount("other", "legacy"), serviceAccount("other", "unused"));
  await add(
    t,
    podOn("node-a", "other", "build", { serviceAccountName: "builder" }),
    podOn("node-b", "other", "own-pull", {
      serviceAccountName: "builder",
      automountServiceAccountToken: false,
      imagePullSecrets: [{ name: "own" }],
    }),
    podOn("node-c", "other", "plain"),
    podOn("node-c", "other", "old-field", { serviceAccount: "legacy" }),
  );
  await t.see("the account's pull secret", readers(t, "secrets", "other/registry"));
  await t.see("a secret in the account's list", readers(t, "secrets", "other/listed"));
  await t.see("the root CA of the mounted token", readers(t, "configmaps", "other/kube-root-ca.crt"));
  for (const name of ["builder", "default", "legacy", "unused"]) {
    await t.see(`account ${name}: get`, readers(t, "serviceaccounts", `other/${name}`));
    await t.see(`account ${name}: token`, readers(t, "serviceaccounts/token", `other/${name}`, "create"));
  }
  await t.see("request: get the account", nodeA.get(t.path(builder)));
  await t.see("request: node-c gets the account", t.as("node-c").get(t.path(builder)));
  await t.see(
    "request: list the account by name",
    nodeA.get(`${t.collection(builder)}?fieldSelector=metadata.name%3Dbuilder`),
  );
  await change(t, t.path(builder), { imagePullSecrets: [{ name: "later" }] });
  await t.see("a pull secret added to the account later", readers(t, "secrets", "other/later"));
  await t.see("the pull secret that the account had", readers(t, "secrets", "other/registry"));

  const resourceClaims = [
    { name: "one", resourceClaimName: "named" },
    { name: "two", resourceClaimTemplateName: "template" },
    { name: "three", resourceClaimTemplateName: "template" },
  ];
  const trainer = await add(t, podOn("node-b", "shop", "trainer", { resourceClaims }));
  const claims = async (when) => {
    for (const name of ["named", "one", "template", "generated", "ignored"])
      await t.see(`${when}: resource claim ${name}`, readers(t, "resourceclaims", `shop/${name}`));
  };
  await claims("no status");
  const resourceClaimStatuses = [
    { name: "one", resourceClaimName: "ignored" },
    { name: "two", resourceClaimName: "generated" },
    { name: "three" },
  ];
  await t.must(t.admin.patch(`${t.path(trainer)}/status`, { status: { resourceClaimStatuses } }));
  await catchUp(t);
  await claims("with status");
  await t.see("resource claim in another namespace", readers(t, "resourceclaims", "other/named"));
  await t.see("the template itself", readers(t, "resourceclaimtemplates.resource.k8s.io", "shop/template"));
}
