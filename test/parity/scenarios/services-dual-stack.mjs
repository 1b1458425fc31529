// With a range of each IP family, a Service can gain and give up a second address, but never change its first.
import { object } from "../lib/objects.mjs";

export const prepare = () => ({ flags: { "service-cluster-ip-range": "10.96.0.0/24,fd00::/112" } });

const service = (name, spec) => object("v1", "Service", name, "default", { spec: { ports: [{ port: 80 }], ...spec } });
const shape = ({ spec: { clusterIP, clusterIPs, ipFamilies, ipFamilyPolicy } }) => ({
  ranges: clusterIPs.map((ip) => ip.replace(/\w+$/, "")),
  isFirst: clusterIP === clusterIPs[0],
  ipFamilies,
  ipFamilyPolicy,
});

export default async function (t) {
  const both = { ipFamilyPolicy: "RequireDualStack", clusterIP: "fd00::5", clusterIPs: ["fd00::5", "10.96.0.5"] };
  const creates = {
    plain: {},
    ipv6: { ipFamilies: ["IPv6"] },
    prefer: { ipFamilyPolicy: "PreferDualStack" },
    reversed: { ipFamilyPolicy: "RequireDualStack", ipFamilies: ["IPv6"] },
    headless: { ipFamilyPolicy: "PreferDualStack", clusterIP: "None", selector: { app: "db" } },
    "two-without-policy": { ipFamilies: ["IPv4", "IPv6"] },
    "one-family-twice": { ...both, clusterIPs: ["fd00::5", "fd00::6"] },
    "wrong-family": { clusterIP: "fd00::5", ipFamilies: ["IPv4"] },
    both,
    taken: { clusterIP: "10.96.0.5" },
  };
  const create = (name, spec) => t.see(name, t.admin.post(t.collection(service(name)), service(name, spec)), shape);
  for (const [name, spec] of Object.entries(creates)) await create(name, spec);

  const path = t.path(service("both"));
  const patch = (name, spec) => t.see(name, t.admin.patch(path, { spec }), shape);
  await patch("drop an address, and keep the policy", { clusterIPs: ["fd00::5"] });
  await patch("drop a family, and keep the policy", { ipFamilies: ["IPv6"] });
  await patch("replace the second address", { clusterIPs: ["fd00::5", "10.96.0.6"] });
  await patch("swap the families", { ipFamilies: ["IPv4", "IPv6"] });
  await t.see("a manifest that names neither", t.admin.put(path, service("both")), shape);
  await patch("to one family", { ipFamilyPolicy: "SingleStack" });
  await t.settle();
  await create("released", { clusterIP: "10.96.0.5" });
  await patch("to two, with a taken address", { ...both });
  await patch("to two", { ipFamilyPolicy: "PreferDualStack" });
}
