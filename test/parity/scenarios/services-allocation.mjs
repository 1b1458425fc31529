// Services get cluster IPs and node ports that no other has, keep them through updates, and give them back.
import { object } from "../lib/objects.mjs";

const SERVICES = "/api/v1/namespaces/default/services";
const service = (name, spec) => object("v1", "Service", name, "default", { spec: { ports: [{ port: 80 }], ...spec } });
const nodePort = (name, number) => service(name, { type: "NodePort", ports: [{ port: 80, nodePort: number }] });

/** The spec, with each chosen value replaced by whether it lies in the range's dynamic band. */
function shape({ spec }) {
  const ip = (text) => (text === "None" ? text : /^10\.0\.0\.\d+$/.test(text) && Number(text.slice(7)) > 16);
  const port = (number) => number && number >= 30086 && number <= 32767;
  return {
    ...spec,
    clusterIP: spec.clusterIP && ip(spec.clusterIP),
    clusterIPs: spec.clusterIPs?.map(ip),
    ports: spec.ports?.map((each) => ({ ...each, nodePort: port(each.nodePort) })),
    healthCheckNodePort: port(spec.healthCheckNodePort),
  };
}
const values = ({ spec }) => [spec.clusterIP, spec.ports.map((port) => port.nodePort), spec.healthCheckNodePort].join();

export default async function (t) {
  const post = (body, query = "") => t.admin.post(SERVICES + query, body);
  await t.until(() => t.admin.get(`${SERVICES}/kubernetes`));
  await t.see("default/kubernetes", t.admin.get(`${SERVICES}/kubernetes`), ({ metadata, spec }) => ({
    labels: metadata.labels,
    ...spec,
    ports: spec.ports.map((port) => ({ ...port, targetPort: t.url.endsWith(`:${port.targetPort}`) })),
  }));

  // These name values in the static bands, which no other create here can be given by chance.
  await t.see("a named IP", post(service("named", { clusterIP: "10.0.0.10" })), ({ spec }) => spec.clusterIPs);
  await t.see("a taken IP", post(service("taken", { clusterIP: "10.0.0.10" })));
  await t.see("a taken IP, spelled otherwise", post(service("taken", { clusterIP: "10.0.0.010" })));
  await t.see("a taken IP in a dry run", post(service("taken", { clusterIP: "10.0.0.10" }), "?dryRun=All"));
  for (const clusterIP of ["10.0.0.0", "10.0.0.1", "10.9.0.1", "fd00::1", "nonsense"])
    await t.see(`the IP ${clusterIP}`, post(service("odd", { clusterIP })));
  await t.see("an IP out of range in a dry run", post(service("odd", { clusterIP: "10.9.0.1" }), "?dryRun=All"));
  await t.see("a named port in a dry run", post(nodePort("port", 30010), "?dryRun=All"));
  await t.see("a named port", post(nodePort("port", 30010)), ({ spec }) => spec.ports);
  await t.see("a taken port", post(nodePort("taken", 30010)));
  await t.see("a taken port in a dry run", post(nodePort("taken", 30010), "?dryRun=All"));
  await t.see("a port out of range", post(nodePort("odd", 8080)));
  await t.see("a port out of range in a dry run", post(nodePort("odd", 8080), "?dryRun=All"));
  await t.see("a refused create", post({ ...nodePort("refused", 30011), metadata: { name: "9" } }));
  await t.see("keeps nothing", post(nodePort("refused", 30011)));
  await t.see("the same name again", post(service("named")));

  await t.create(object("v1", "Endpoints", "named", "default", { subsets: [{ addresses: [{ ip: "192.0.2.1" }] }] }));
  await t.must(t.admin.delete(`${SERVICES}/named`));
  await t.see("the Endpoints go with their Service", t.admin.get("/api/v1/namespaces/default/endpoints/named"));
  await t.settle();
  await t.see("a released IP", post(service("second", { clusterIP: "10.0.0.10" })));
  await t.see("to ClusterIP", t.admin.patch(`${SERVICES}/port`, { spec: { type: "ClusterIP" } }), shape);
  await t.see("a released port", post(nodePort("third", 30010)));

  const dns = [
    { name: "tcp", port: 53 },
    { name: "udp", port: 53, protocol: "UDP" },
  ];
  const creates = {
    plain: {},
    headless: { clusterIP: "None", selector: { app: "db" } },
    "headless-by-hand": { clusterIP: "None", ports: undefined },
    external: { type: "ExternalName", externalName: "db.example.", ports: undefined },
    prefer: { ipFamilyPolicy: "PreferDualStack" },
    require: { ipFamilyPolicy: "RequireDualStack" },
    ipv6: { ipFamilies: ["IPv6"] },
    sticky: { sessionAffinity: "ClientIP", externalIPs: ["192.0.2.1"] },
    "no-node-ports": { type: "LoadBalancer", allocateLoadBalancerNodePorts: false },
    "headless-node-port": { type: "NodePort", clusterIP: "None" },
    "only-plural": { clusterIPs: ["10.0.0.11"] },
  };
  for (const [name, spec] of Object.entries(creates)) await t.see(name, post(service(name, spec)), shape);
  const manifest = service("balancer", { type: "LoadBalancer", externalTrafficPolicy: "Local", ports: dns });
  const { body: first } = await t.see("balancer", post(manifest), shape);
  await t.see("one node port for both protocols", first.spec.ports[0].nodePort === first.spec.ports[1].nodePort);
  await t.see("what the author owns", Object.keys(first.metadata.managedFields[0].fieldsV1["f:spec"]).sort());

  const path = t.path(manifest);
  const patch = (name, spec) => t.see(name, t.admin.patch(path, { spec }), shape);
  await t.see("the same manifest again", t.admin.put(path, manifest), (body) => values(body) === values(first));
  const apply = () => t.admin.patch(`${path}?fieldManager=test&force=true`, manifest, "apply");
  await t.see("an apply", apply(), (body) => values(body) === values(first));
  await patch("another IP", { clusterIP: "10.0.0.12" });
  await patch("no IP", { clusterIP: null, clusterIPs: null });
  await patch("another health check port", { healthCheckNodePort: 30012 });
  await patch("a class, later", { loadBalancerClass: "example.com/lb" });
  const report = (...ingress) => t.admin.patch(`${path}/status`, { status: { loadBalancer: { ingress } } });
  await t.see("an ingress", report({ ip: "192.0.2.1" }, { hostname: "lb.example" }), ({ status }) => status);
  await t.see("an IP as the hostname", report({ hostname: "192.0.2.1" }));
  await patch("to NodePort", { type: "NodePort" });
  await t.see("the status after that", t.admin.get(path), ({ status }) => status);
  await t.see("an ingress of a NodePort", report({ ip: "192.0.2.1" }));
  await patch("to ExternalName", { type: "ExternalName", externalName: "db.example" });
  await patch("back to ClusterIP", { type: "ClusterIP" });
}
