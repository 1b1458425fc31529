// A node asks only for audiences that its pod's volumes need, or that RBAC grants it.
import { claims, namespace, serviceAccount, tokenRequest } from "../lib/objects.mjs";
import { ISSUER } from "../lib/workspace.mjs";
import {
  ALL_NODES,
  add,
  change,
  claim,
  claimVolume,
  csi,
  csiDriver,
  ephemeralVolume,
  grant,
  nodeSubject,
  persistentVolume,
  podOn,
  podReference,
  remove,
  tokenVolume,
  volumes,
} from "./support/node.mjs";

const verbs = ["request-serviceaccounts-token-audience"];
const inline = (driver) => ({ csi: { driver } });

export default async function (t) {
  await add(
    t,
    namespace("shop"),
    namespace("other"),
    serviceAccount("shop", "web"),
    csiDriver("disk.test", "disk", "second"),
    csiDriver("quiet.test"),
    csiDriver("default.test", ""),
    persistentVolume("disk", null),
    claim("shop", "data", { volumeName: "disk" }),
    claim("shop", "ephemeral-v0", { volumeName: "disk" }),
    persistentVolume("nfs", null, { nfs: { server: "nfs.test", path: "/" } }),
    claim("shop", "nfs", { volumeName: "nfs" }),
    persistentVolume("one-sided", "shop/unbound", csi()),
    claim("shop", "unbound"),
  );

  const unmounted = (...sources) => ({ automountServiceAccountToken: false, ...volumes(...sources) });
  const specs = {
    mounted: {},
    unmounted: unmounted(),
    projected: unmounted(tokenVolume("vault"), tokenVolume("second")),
    inline: unmounted(inline("disk.test")),
    "inline-quiet": unmounted(inline("quiet.test")),
    "inline-default": unmounted(inline("default.test")),
    claim: unmounted(claimVolume("data")),
    ephemeral: unmounted(ephemeralVolume()),
    "claim-not-csi": unmounted(claimVolume("nfs")),
    "claim-unbound": unmounted(claimVolume("unbound")),
    "claim-absent": unmounted(claimVolume("absent"), tokenVolume("vault")),
    "driver-absent": unmounted(inline("absent.test"), inline("disk.test")),
  };
  const pods = {};
  for (const [name, spec] of Object.entries(specs)) pods[name] = await t.create(podOn("node-a", "shop", name, spec));
  pods.web = await t.create(podOn("node-a", "shop", "web", { serviceAccountName: "web" }));
  pods["on-node-b"] = await t.create(podOn("node-b", "shop", "on-node-b"));
  pods.elsewhere = await add(t, podOn("node-a", "other", "elsewhere"));

  function request(name, podName, audiences, client = t.as(pods[podName].spec.nodeName)) {
    const { metadata, spec } = pods[podName];
    const url = `/api/v1/namespaces/${metadata.namespace}/serviceaccounts/${spec.serviceAccountName}/token`;
    return t.see(
      name,
      client.post(url, tokenRequest({ audiences, boundObjectRef: podReference(pods[podName]) })),
      (body) => claims(body.status.token).aud,
    );
  }

  for (const name of Object.keys(specs)) {
    for (const audiences of [[], ["vault"], ["disk"]])
      await request(`${name}: ${audiences[0] ?? "no audience"}`, name, audiences);
  }
  await request("mounted: the server's own audience, spelled out", "mounted", [ISSUER]);
  await request("projected: its second audience", "projected", ["second"]);
  await request("projected: in capitals", "projected", ["Vault"]);
  await request("projected: both its audiences", "projected", ["vault", "second"]);
  await request("projected: one audience twice", "projected", ["vault", "vault"]);
  await request("inline: the driver's second audience", "inline", ["second"]);
  await request("administrator: any audiences", "unmounted", ["vault", "second"], t.admin);
  await change(t, t.path(csiDriver("disk.test")), { spec: { tokenRequests: [{ audience: "new" }] } });
  for (const audience of ["disk", "new"]) await request(`driver changed: ${audience}`, "claim", [audience]);

  await grant(t, "registry", nodeSubject("node-a"), { verbs, resources: ["registry", "https://registry.test/v2"] });
  await request("granted audience", "unmounted", ["registry"]);
  await request("granted audience with slashes", "unmounted", ["https://registry.test/v2"]);
  await request("granted, another audience", "unmounted", ["vault"]);
  await request("granted, to another node", "on-node-b", ["registry"]);
  for (const name of ["claim-absent", "claim-unbound", "driver-absent", "claim-not-csi"])
    await request(`granted, pod ${name}`, name, ["registry"]);

  await grant(t, "by-account", ALL_NODES, { verbs, resources: ["by-account"], resourceNames: ["web"] });
  await request("granted for an account", "web", ["by-account"]);
  await request("granted for another account", "mounted", ["by-account"]);
  await grant(t, "by-namespace", ALL_NODES, { verbs, resources: ["by-namespace"] }, "other");
  await request("granted in the namespace", "elsewhere", ["by-namespace"]);
  await request("granted in another namespace", "mounted", ["by-namespace"]);
  await grant(t, "wrong-group", ALL_NODES, { verbs, apiGroups: ["authentication.k8s.io"], resources: ["wrong-group"] });
  await request("granted in another API group", "mounted", ["wrong-group"]);
  await grant(t, "wrong-verb", ALL_NODES, { verbs: ["create"], resources: ["wrong-verb"] });
  await request("granted with another verb", "mounted", ["wrong-verb"]);

  const any = await grant(t, "any", ALL_NODES, { verbs, resources: ["*"] });
  await request("all granted: any audience", "unmounted", ["anything"]);
  await request("all granted: no audience", "unmounted", []);
  await request("all granted: two audiences", "unmounted", ["one", "two"]);
  await request("all granted: another node's pod", "on-node-b", ["anything"], t.as("node-a"));
  await remove(t, any);
  await request("grant withdrawn", "unmounted", ["anything"]);
}
