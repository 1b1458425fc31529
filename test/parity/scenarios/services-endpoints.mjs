// Endpoints and EndpointSlices hold only addresses that a proxy may send traffic to.
import { object } from "../lib/objects.mjs";

const IPS = ["192.0.2.1", "2001:db8::1", "010.0.0.1", "0.0.0.0", "::", "127.0.0.2", "::1", "169.254.0.1", "fe80::1"];
const MORE = ["224.0.0.1", "224.0.1.1", "ff02::1", "ff05::1", "::ffff:127.0.0.1", "db.example", "db", ""];
const PORTS = {
  none: undefined,
  unnamed: [{ port: 80 }],
  "two unnamed": [{ port: 80 }, { port: 81 }],
  "one of two named": [{ name: "a", port: 80 }, { port: 81 }],
  "one name twice": [80, 81].map((port) => ({ name: "a", port })),
  "a bad name": [{ name: "A", port: 80 }],
  "no number": [{ name: "a" }],
  "too high": [{ port: 65536 }],
  "a bad protocol": [{ port: 80, protocol: "HTTP" }],
  "a bad appProtocol": [{ port: 80, appProtocol: "a b" }],
};
const DETAILS = {
  "a bad hostname": { hostname: "a.b" },
  "a bad node": { nodeName: "A" },
  "a node": { nodeName: "a.b", hostname: "a" },
};

export default async function (t) {
  const send = (name, body, pick) => t.see(name, t.admin.post(`${t.collection(body)}?dryRun=All`, body), pick);
  const endpoints = (name, ...subsets) =>
    send(`Endpoints: ${name}`, object("v1", "Endpoints", "e", "default", { subsets }), (body) => body.subsets);
  const slice = (name, content) =>
    send(
      `EndpointSlice: ${name}`,
      object("discovery.k8s.io/v1", "EndpointSlice", "e", "default", { addressType: "IPv4", ...content }),
      (body) => body.ports,
    );
  const [ip] = IPS;
  for (const address of [...IPS, ...MORE]) {
    await endpoints(`the address ${address}`, { notReadyAddresses: [{ ip: address }] });
    for (const addressType of ["IPv4", "IPv6", "FQDN"])
      await slice(`${address} as ${addressType}`, { addressType, endpoints: [{ addresses: [address] }] });
  }
  for (const [name, ports] of Object.entries(PORTS)) {
    await endpoints(`ports: ${name}`, { addresses: [{ ip }], ports });
    await slice(`ports: ${name}`, { ports });
  }
  for (const [name, detail] of Object.entries(DETAILS)) {
    await endpoints(name, { addresses: [{ ip, ...detail }] });
    await slice(name, { endpoints: [{ addresses: [ip], ...detail }] });
  }
  await endpoints("no subsets");
  await endpoints("no addresses", { ports: [{ port: 80 }] });
  await endpoints(
    "two subsets",
    ...["192.0.2.2", ip].map((each) => ({ addresses: [{ ip: each }], ports: [{ port: 80 }] })),
  );
  await slice("no addresses", { endpoints: [{}] });
  await slice("101 addresses", { endpoints: [{ addresses: Array(101).fill(ip) }] });
  for (const addressType of ["", "IP"]) await slice(`the type ${addressType}`, { addressType });
  for (const names of [["a"], [""], ["a", "a"], ["a b"], [..."abcdefghi"]]) {
    for (const list of ["forZones", "forNodes"])
      await slice(`${list} ${names}`, {
        endpoints: [{ addresses: [ip], hints: { [list]: names.map((name) => ({ name })) } }],
      });
  }
}
