// What the parity scenarios cannot show: races, time, restarts, and that no write has to wait for the controller.
import { expect, test } from "vitest";
import { PENDING_TIMEOUT } from "../../../src/admission/plugins/resource-quota/ledger.ts";
import { SECOND } from "../../../src/base/clock.ts";
import { WIDGETS, widget } from "../../controllers/support.ts";
import { pod, random, secret } from "../../parity/lib/objects.mjs";
import { quota, sizedPod } from "../../parity/scenarios/support/resources.mjs";
import { collectionOf, pathOf, testEngine } from "../../support/engine.ts";
import { timePerReading } from "../../support/slices.ts";

async function engineWith(settings = {}) {
  const engine = await testEngine(settings);
  const post = async (sent) => (await engine.admin.post(collectionOf(sent), sent)).code;
  const used = async (name = "q") => {
    await engine.idle();
    return (await engine.admin.get(pathOf(quota("default", name)))).body.status.used;
  };
  return { ...engine, post, used };
}

const secrets = (count, prefix = "s") => Array.from({ length: count }, (_, index) => secret("default", prefix + index));
const created = (codes) => codes.filter((code) => code === 201).length;

test.each([0, 5])(
  "of many creates at once, exactly those succeed that fit every quota (%i ms a step)",
  async (step) => {
    const { create, post, used } = await engineWith();
    await create(secrets(4, "earlier"));
    timePerReading(step);
    await create(quota("default", "wide", { secrets: "30" }), quota("default", "q", { "count/secrets": "14" }));
    const codes = await Promise.all(secrets(40).map(post));
    expect([created(codes), new Set(codes)]).toEqual([10, new Set([201, 403])]);
    expect([await used(), await used("wide")]).toEqual([{ "count/secrets": "14" }, { secrets: "14" }]);
  },
);

test("a delete makes room at once, and a taken name holds none", async () => {
  const { admin, create, post, used } = await engineWith();
  const [first, second, third] = secrets(3);
  await create(quota("default", "q", { secrets: "2" }), first);
  expect([await post(first), await post(first), await post(second), await post(third)]).toEqual([409, 409, 201, 403]);
  await admin.delete(pathOf(first));
  expect(await post(third)).toBe(201);
  expect(await used()).toEqual({ secrets: "2" });
});

test("a write that was charged and then lost gives its share back", async () => {
  const { clock, create, post, used } = await engineWith();
  await create(quota("default", "q", { secrets: "2" }));
  const [twin, other] = secrets(2);
  await used();
  expect((await Promise.all([post(twin), post(twin)])).sort()).toEqual([201, 409]);
  clock.advance(PENDING_TIMEOUT + SECOND);
  expect(await used()).toEqual({ secrets: "1" });
  expect(await post(other)).toBe(201);
});

test("a status that somebody has lowered makes no room, and one that is raised takes none", async () => {
  const { admin, create, post, used } = await engineWith();
  const status = `${pathOf(await create(secrets(1), quota("default", "q", { secrets: "2" })))}/status`;
  await admin.patch(status, { status: { used: { secrets: "9" } } });
  expect(await post(secret("default", "fits"))).toBe(201);
  await admin.patch(status, { status: { hard: { secrets: "9" }, used: { secrets: "0" } } });
  expect(await post(secret("default", "more"))).toBe(403);
  expect(await used()).toEqual({ secrets: "2" });
});

test("a pod whose node never confirms its deletion stops counting, but as an object", async () => {
  const { admin, clock, create, post, used } = await engineWith();
  const stuck = await create(
    quota("default", "q", { pods: "1", "count/pods": "5" }),
    pod("default", "a", { nodeName: "n" }),
  );
  await admin.delete(`${pathOf(stuck)}?gracePeriodSeconds=20`);
  await used();
  clock.advance(39 * SECOND);
  expect(await post(pod("default", "b"))).toBe(403);
  await used();
  clock.advance(2 * SECOND);
  expect(await used()).toEqual({ pods: "0", "count/pods": "1" });
  expect(await post(pod("default", "b"))).toBe(201);
  await admin.delete(`${pathOf(stuck)}?gracePeriodSeconds=0`);
  expect(await used()).toEqual({ pods: "1", "count/pods": "1" });
});

test("a custom resource is counted from when it is defined, also after a restart", async () => {
  const first = await engineWith();
  const name = `count/${WIDGETS.metadata.name}`;
  await first.create(quota("default", "q", { [name]: "1" }));
  expect(await first.used()).toBeUndefined();
  await first.create(WIDGETS);
  expect(await first.used()).toEqual({ [name]: "0" });
  expect([await first.post(widget("default", "a")), await first.post(widget("default", "b"))]).toEqual([201, 403]);
  await first.stop();
  const { journal, generated, clock } = first;
  expect(await (await engineWith({ journal, generated, clock })).post(widget("default", "b"))).toBe(403);
});

test("a huge request is refused, and a negative one that an earlier release stored makes no room", async () => {
  const { create, post, store } = await engineWith();
  const stored = sizedPod("default", "negative", { cpu: "-5" });
  await store.commit({ resource: "pods", namespace: "default", name: "negative" }, 0, stored);
  await create(quota("default", "q", { "requests.cpu": "1", "requests.memory": "1Gi" }));
  expect(await post(sizedPod("default", "a", { cpu: "2", memory: "1" }))).toBe(403);
  expect(await post(sizedPod("default", "a", { cpu: "1", memory: "1e999999999" }))).toBe(403);
  expect(await post(sizedPod("default", "a", { cpu: "1", memory: "1" }))).toBe(201);
});

test("under random creates, ends and deletes at once, the pods never exceed the quota, and the status is their sum", async () => {
  const { admin, create, post, used, store } = await engineWith();
  const { one } = random(19);
  await create(quota("default", "q", { "requests.cpu": "10" }));
  const running = () => [...store.list("pods", "default")].filter(({ status }) => status.phase !== "Failed");
  const sum = () => running().reduce((total, { spec }) => total + Number(spec.containers[0].resources.requests.cpu), 0);
  let [most, next] = [0, 0];
  store.follow("pods", () => {
    most = Math.max(most, sum());
  });
  const add = () => post(sizedPod("default", `p${next++}`, { cpu: one(["1", "2", "3"]) }));
  const some = () => pathOf(one(running()) ?? pod("default", "none"));
  const end = () => admin.patch(`${some()}/status`, { status: { phase: "Failed" } });
  const steps = [add, add, add, end, () => admin.delete(some())];
  for (let round = 0; round < 25; round++) {
    await Promise.all(Array.from({ length: 8 }, () => one(steps)()));
    expect(await used()).toEqual({ "requests.cpu": `${sum()}` });
  }
  expect(most).toBe(10);
});

test("a namespace has at most 100 quotas", async () => {
  const { create, post } = await engineWith();
  await create(Array.from({ length: 100 }, (_, index) => quota("default", `q${index}`, {})));
  expect([await post(quota("default", "more", {})), await post(quota("kube-public", "more", {}))]).toEqual([403, 201]);
});

test("a pod with more requests and limits than a quota should add up is refused", async () => {
  const { admin, create, post, used } = await engineWith();
  await create(quota("default", "q", { "requests.example.test/r7": "5" }));
  const wide = (name, count) => {
    const limits = Object.fromEntries(Array.from({ length: count }, (_, index) => [`example.test/r${index}`, "1"]));
    return pod("default", name, { containers: [{ name: "app", image: "app", resources: { limits } }] });
  };
  // Each limit brings a request.
  expect([await post(wide("most", 1000)), await post(wide("over", 1001))]).toEqual([201, 422]);
  const containerStatuses = [{ name: "app", resources: { requests: { cpu: "1" } } }];
  const { code, body } = await admin.patch(`${pathOf(wide("most", 0))}/status`, { status: { containerStatuses } });
  expect([code, body.message]).toEqual([422, expect.stringContaining("2001 requests and limits")]);
  expect(await used()).toEqual({ "requests.example.test/r7": "1" });
});
