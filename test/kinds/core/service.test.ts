// What the recorded scenarios cannot show: races, restarts, full ranges, and Services of the last release.
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseCidr } from "../../../src/model/addresses.ts";
import { applyManifests } from "../../../src/server/setup/apply-manifests.ts";
import { object } from "../../parity/lib/objects.mjs";
import { pathOf, testEngine } from "../../support/engine.ts";

const SERVICES = "/api/v1/namespaces/default/services";
/** Room for 13 Services besides default/kubernetes, and for 20 node ports. */
const SMALL = { serviceClusterIpRange: [parseCidr("10.96.0.0/28")], serviceNodePortRange: [31000, 31019] };

const service = (name, spec = {}, metadata = {}) =>
  object("v1", "Service", name, "default", { metadata, spec: { ports: [{ port: 80 }], ...spec } });
const many = (count, spec = {}) => Array.from({ length: count }, (_, index) => service(`s${index}`, spec));
const postAll = (engine, services) => Promise.all(services.map((each) => engine.admin.post(SERVICES, each)));
const codes = (replies) => replies.map(({ code }) => code).sort();
const specs = async ({ admin }) => (await admin.get(SERVICES)).body.items.map(({ spec }) => spec);

async function restart({ stop, journal, generated, clock }, options = {}) {
  await stop();
  return testEngine({ options, journal, generated, clock });
}

/** A server whose store has these Services as they are, as it would after an upgrade. */
async function upgraded(services, options = {}) {
  const { store, controllers, ...engine } = await testEngine({ options: { ...options, securePort: 0 } });
  await controllers.stop();
  for (const each of services) {
    const { name } = each.metadata;
    const stored = { ...each, metadata: { ...each.metadata, uid: name }, status: { loadBalancer: {} } };
    await store.commit({ resource: "services", namespace: "default", name }, 0, stored);
  }
  return restart(engine, options);
}

test("creates at the same time fill a range exactly, and a restart forgets none of it", async () => {
  let engine = await testEngine({ options: SMALL });
  const replies = await postAll(engine, many(15, { type: "NodePort" }));
  expect(codes(replies)).toEqual([...Array(13).fill(201), 500, 500]);
  const stored = await specs(engine);
  expect(new Set(stored.map(({ clusterIP }) => clusterIP))).toEqual(
    new Set(Array.from({ length: 14 }, (_, index) => `10.96.0.${index + 1}`)),
  );
  expect(new Set(stored.flatMap(({ ports }) => ports[0].nodePort ?? [])).size).toBe(13);

  engine = await restart(engine, SMALL);
  expect((await engine.admin.post(SERVICES, service("late"))).body.message).toContain("10.96.0.0/28 is full");
  const { body: gone } = await engine.admin.delete(pathOf(replies.find(({ code }) => code === 201).body));
  expect((await engine.create(service("late"))).spec.clusterIP).toBe(gone.spec.clusterIP);
});

test("of the writes that race for one value, one gets it", async () => {
  const engine = await testEngine();
  expect(codes(await postAll(engine, many(4, { clusterIP: "10.0.0.9" })))).toEqual([201, 422, 422, 422]);
  const names = ["a", "b", "c"];
  await engine.create(names.map((name) => service(name)));
  const spec = { type: "NodePort", ports: [{ port: 80, nodePort: 30001 }] };
  const patches = names.map((name) => engine.admin.patch(`${SERVICES}/${name}`, { spec }));
  expect(codes(await Promise.all(patches))).toEqual([200, 422, 422]);
  expect(codes(await postAll(engine, [service("twin"), service("twin")]))).toEqual([201, 409]);
});

test("creates at the same time are charged to a quota once each", async () => {
  const engine = await testEngine({ options: SMALL });
  await engine.create(object("v1", "ResourceQuota", "few", "default", { spec: { hard: { services: "14" } } }));
  await engine.idle();
  expect(codes(await postAll(engine, many(13)))).toEqual(Array(13).fill(201));
});

test("what a refused create had picked is free again", async () => {
  const { admin, create } = await testEngine({ options: { serviceNodePortRange: [31000, 31000] } });
  await create(service("web"));
  expect((await admin.post(SERVICES, service("web", { type: "NodePort" }))).code).toBe(409);
  expect((await create(service("other", { type: "NodePort" }))).spec.ports[0].nodePort).toBe(31000);
});

test("a deleted Service holds its address until its finalizers are gone", async () => {
  const { admin, create } = await testEngine();
  const path = pathOf(await create(service("old", { clusterIP: "10.0.0.9" }, { finalizers: ["example.com/lb"] })));
  await admin.delete(path);
  expect((await admin.post(SERVICES, service("new", { clusterIP: "10.0.0.9" }))).code).toBe(422);
  await admin.patch(path, { metadata: { finalizers: null } });
  expect((await admin.post(SERVICES, service("new", { clusterIP: "10.0.0.9" }))).code).toBe(201);
});

test("a dry run warns of what a real create would refuse", async () => {
  const { admin } = await testEngine();
  const manifest = service("web", { type: "NodePort", ports: [{ port: 80, nodePort: 8080 }] });
  const { code, headers } = await admin.post(`${SERVICES}?dryRun=All`, manifest);
  expect([code, String(headers.warning)]).toEqual([201, expect.stringContaining("valid ports is 30000-32767")]);
});

test("the same manifest again stores nothing", async () => {
  const { admin, create } = await testEngine();
  for (const manifest of [service("a", { clusterIP: "None" }), service("b", { type: "LoadBalancer" })]) {
    const { metadata } = await create(manifest);
    expect((await admin.put(pathOf(manifest), manifest)).body.metadata.resourceVersion).toBe(metadata.resourceVersion);
  }
});

test("without a range, Services fill upstream's default and then go on past it", async () => {
  const engine = await testEngine();
  for (const each of many(240)) await engine.create(each);
  const inDefault = (await specs(engine)).filter(({ clusterIP }) => clusterIP.startsWith("10.0.0."));
  expect(inDefault.length).toBe(1 + 238);
  expect((await engine.create(service("dns", { clusterIP: "10.0.0.10" }))).spec.clusterIPs).toEqual(["10.0.0.10"]);
});

test("validating admission sees the allocated address", async () => {
  const seen = [];
  const wrapAdmission = (chain) => ({
    mutate: (request) => chain.mutate(request),
    validate: (request) => void (request.name === "web" && seen.push(request.object.spec.clusterIP)),
  });
  const { create } = await testEngine({ testHooks: { wrapAdmission } });
  expect([(await create(service("web"))).spec.clusterIP]).toEqual(seen);
});

test("a Service that is heavy enough for a worker thread is allocated too", async () => {
  const { admin, create } = await testEngine();
  const ports = Array.from({ length: 2000 }, (_, index) => ({ name: `p${index}`, port: index + 1 }));
  const created = await create(service("large", { type: "NodePort", ports }));
  expect(new Set(created.spec.ports.map(({ nodePort }) => nodePort)).size).toBe(2000);
  expect((await admin.patch(pathOf(created), { metadata: { labels: { a: "b" } } })).body.spec).toEqual(created.spec);
}, 60_000);

test("Services keep their values when the ranges change", async () => {
  const first = await testEngine({ options: SMALL });
  const created = await first.create(service("web", { type: "NodePort", ipFamilyPolicy: "PreferDualStack" }));
  const serviceClusterIpRange = ["10.0.0.0/24", "fd00::/112"].map(parseCidr);
  const { admin } = await restart(first, { serviceClusterIpRange, serviceNodePortRange: [40000, 40100] });
  expect((await admin.patch(pathOf(created), { metadata: { labels: { a: "b" } } })).body.spec).toEqual(created.spec);
});

test("manifests for another cluster's range load, unless the server was given a range", async () => {
  const named = { kubernetes: "10.96.0.1", dns: "10.96.0.10", near: "10.0.0.10", headless: "None" };
  const manifests = Object.entries(named).map(([name, clusterIP], line) => {
    const ports = [{ name: "https", port: 443 }];
    return { object: service(name, { clusterIP, clusterIPs: [clusterIP], ports }), file: "given.yaml", line };
  });
  const engine = await testEngine();
  await applyManifests(engine, manifests);
  const ips = (await specs(engine)).map(({ clusterIP }) => clusterIP);
  expect(ips).toEqual([expect.stringMatching(/^10\.0\.0\./), "None", "10.0.0.1", "10.0.0.10"]);
  await expect(applyManifests(await testEngine({ options: SMALL }), manifests)).rejects.toThrow(
    /yaml:2: .*valid range/,
  );
});

const asManifests = (...services) => services.map((object, line) => ({ object, file: "given.yaml", line }));

test("manifests for a cluster with IPv6 load, and a headless Service stays so", async () => {
  const engine = await testEngine();
  const manifests = asManifests(
    service("a", { ipFamilyPolicy: "RequireDualStack" }),
    service("b", { clusterIP: "None", ipFamilies: ["IPv6"], selector: { app: "b" } }),
    service("c", { clusterIP: "None", ipFamilies: ["IPv6"], ipFamilyPolicy: "SingleStack" }),
  );
  await applyManifests(engine, manifests);
  expect((await specs(engine)).slice(0, 3)).toMatchObject([
    { clusterIP: expect.stringMatching(/^10\./), ipFamilies: ["IPv4"] },
    { clusterIP: "None", ipFamilies: ["IPv4"] },
    { clusterIP: "None", ipFamilies: ["IPv6"] },
  ]);
});

test("a manifest is not given the node port that a later one names", async () => {
  // Of this range only the last port is handed out before the static ones.
  const engine = await testEngine({ options: { serviceNodePortRange: [30_000, 30_016] } });
  const named = service("b", { type: "NodePort", ports: [{ port: 80, nodePort: 30_016 }] });
  await applyManifests(engine, asManifests(service("a", { type: "NodePort" }), named));
  const [a, b] = (await specs(engine)).map(({ ports }) => ports[0].nodePort);
  expect([a < 30_016, b]).toEqual([true, 30_016]);
});

test("default/kubernetes comes back, and has endpoints only at an address that pods can use", async () => {
  const [endpoints, slice] = ["/api/v1", "/apis/discovery.k8s.io/v1"].map(
    (group, index) => `${group}/namespaces/default/${index ? "endpointslices" : "endpoints"}/kubernetes`,
  );
  const local = await testEngine();
  await local.publishPort(6443);
  expect((await local.admin.get(endpoints)).code).toBe(404);

  const { admin, idle, publishPort } = await restart(local, { advertiseAddress: "192.0.2.10", controllers: [] });
  await publishPort(7443);
  await admin.delete(`${SERVICES}/kubernetes`);
  await idle();
  const { spec } = (await admin.get(`${SERVICES}/kubernetes`)).body;
  expect(spec).toMatchObject({ clusterIP: "10.0.0.1", ports: [{ port: 443, targetPort: 7443 }] });
  const ports = [{ name: "https", port: 7443, protocol: "TCP" }];
  expect((await admin.get(endpoints)).body.subsets).toEqual([{ addresses: [{ ip: "192.0.2.10" }], ports }]);
  expect((await admin.get(slice)).body).toMatchObject({ endpoints: [{ addresses: ["192.0.2.10"] }], ports });
});

test("whatever the last release stored is completed, loses nothing, and can be updated and deleted", async () => {
  const one = (...values) => fc.constantFrom(...values);
  const port = fc.record({ port: one(0, 80), nodePort: one(80, 30001) }, { requiredKeys: ["port"] });
  const fields = {
    type: one("ClusterIP", "NodePort", "LoadBalancer", "Nonsense"),
    ports: fc.array(port, { minLength: 1, maxLength: 2 }),
    selector: one({ app: "web" }),
    clusterIP: one("None", "10.0.0.1", "10.0.0.9", "10.96.0.10", "fd00::5", "nonsense"),
    clusterIPs: one(["10.0.0.9"], ["10.0.0.8", "fd00::5"]),
    ipFamilies: one(["IPv4"], ["IPv6"], ["IPv4", "IPv6"]),
    ipFamilyPolicy: one("PreferDualStack", "RequireDualStack"),
    externalTrafficPolicy: one("Local"),
    healthCheckNodePort: one(80, 30001),
  };
  const samples = fc.sample(fc.record(fields, { requiredKeys: ["type"] }), { seed: 1, numRuns: 150 });
  const sparse = samples.map((spec, index) =>
    Object.fromEntries(Object.entries(spec).filter((_, field) => field === 0 || (index >> (field % 5)) % 2)),
  );
  const stored = [...samples, ...sparse].map((spec, index) => {
    const clusterIPs = spec.clusterIPs ?? (spec.clusterIP && [spec.clusterIP]);
    return JSON.parse(JSON.stringify(service(`s${index}`, { ...spec, clusterIPs }, { finalizers: ["example.com/a"] })));
  });
  const { admin, logged } = await upgraded(stored);
  expect(logged.filter(({ level }) => level !== "info")).toEqual([]);
  expect((await admin.get(`${SERVICES}/kubernetes`)).code).toBe(200);
  for (const each of stored) {
    const { spec } = (await admin.get(pathOf(each))).body;
    const { ipFamilies = [], clusterIPs = [], ...rest } = each.spec;
    expect(spec).toMatchObject({ ...rest, ipFamilies: expect.arrayContaining(ipFamilies) });
    expect(spec.clusterIPs ?? []).toEqual(expect.arrayContaining(clusterIPs));
    const labelled = await admin.patch(pathOf(each), { metadata: { labels: { a: "b" } } });
    expect(labelled.code, `${JSON.stringify(each.spec)}: ${labelled.body.message}`).toBe(200);
    await admin.delete(pathOf(each));
    await admin.patch(pathOf(each), { metadata: { finalizers: null } });
  }
  expect(await specs({ admin })).toHaveLength(1);
}, 60_000);

test("more old Services than the range holds all get a family, and stay updatable", async () => {
  const engine = await upgraded(many(16, { type: "ClusterIP" }), SMALL);
  const stored = await specs(engine);
  expect(stored.map(({ ipFamilies }) => ipFamilies)).toEqual(Array(17).fill(["IPv4"]));
  expect(new Set(stored.flatMap(({ clusterIP }) => clusterIP ?? [])).size).toBe(14);
  for (const each of many(16))
    expect((await engine.admin.patch(pathOf(each), { metadata: { labels: { a: "b" } } })).code).toBe(200);
});
