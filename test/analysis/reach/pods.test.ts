// kubevouch runs no containers. The tests play the kubelet with node-a's credential, and a controller with its account's.
import { expect, test } from "vitest";
import { object, pod, serviceAccount, tokenRequest } from "../../parity/lib/objects.mjs";
import { ALICE, grant, reachOf, rule, SHOP, scene } from "../../support/reach.ts";

const KEEPER = "ServiceAccount shop/keeper";
const APPS = "/apis/apps/v1/namespaces/shop";
const app = (rest = {}) => ({ containers: [{ name: "app", image: "app", ...rest }] });
const web = (spec = {}) => pod("shop", "web", { nodeName: "node-a", serviceAccountName: "keeper", ...spec });
const fromDb = { envFrom: [{ secretRef: { name: "db" } }] };
const LABELS = { app: "web" };
const template = (spec) => ({ metadata: { labels: LABELS }, spec });
const daemonSet = (spec) =>
  object("apps/v1", "DaemonSet", "web", "shop", {
    spec: { selector: { matchLabels: LABELS }, template: template(spec) },
  });

async function playController({ admin, as, create }) {
  await create(serviceAccount("kube-system", "daemon-set-controller"));
  const path = "/api/v1/namespaces/kube-system/serviceaccounts/daemon-set-controller/token";
  const controller = as((await admin.post(path, tokenRequest())).body.status.token);
  const { spec } = (await controller.get("/apis/apps/v1/daemonsets")).body.items[0].spec.template;
  expect((await controller.post(`${SHOP}/pods`, pod("shop", "web", spec))).code).toBe(201);
}

test("create-pod: any account and Secret of that namespace", async () => {
  const hit = await scene([grant(ALICE, "shop", rule("create", "pods"))]);
  expect(hit.claims).toEqual(
    expect.arrayContaining(["create-pod: every Secret in namespace shop", `create-pod: ${KEEPER}`]),
  );
  await hit.alice.post(`${SHOP}/pods`, web(app(fromDb)));
  expect(await hit.prizeWith(await hit.podToken("web"))).toBe(200);
  expect((await hit.kubelet.get(`${SHOP}/secrets/db`)).code).toBe(200);
  const miss = await scene([grant(ALICE, "other", rule("create", "pods"))]);
  expect(miss.claims.join()).not.toContain("shop");
  expect((await miss.alice.post(`${SHOP}/pods`, web())).code).toBe(403);
});

test("create-pod: a right that is limited to a name counts only in an apply", async () => {
  const apply = (as) => as.patch(`${SHOP}/pods/web?fieldManager=thief`, web(), "apply");
  const hit = await scene([grant(ALICE, "shop", rule("create patch", "pods", "web"))]);
  expect([hit.claims.includes(`create-pod: ${KEEPER}`), (await apply(hit.alice)).code]).toEqual([true, 201]);
  const miss = await scene([grant(ALICE, "shop", rule("create", "pods", "web"))]);
  expect([miss.claims, (await apply(miss.alice)).code]).toEqual([[], 403]);
  expect((await miss.alice.post(`${SHOP}/pods`, web())).code).toBe(403);
});

test("create-workload: its controller creates the pod", async () => {
  const hit = await scene([grant(ALICE, "shop", rule("create", "daemonsets.apps"))]);
  expect(hit.claims).toContain(`create-workload: ${KEEPER}`);
  await hit.alice.post(`${APPS}/daemonsets`, daemonSet(web().spec));
  await playController(hit);
  expect(await hit.prizeWith(await hit.podToken("web"))).toBe(200);
  const miss = await scene([grant(ALICE, "shop", rule("create", "daemonsets"))]);
  expect([miss.claims, (await miss.alice.post(`${APPS}/daemonsets`, daemonSet(web().spec))).code]).toEqual([[], 403]);
});

test("change-workload: one that exists, and never a Job", async () => {
  const change = { spec: { template: { spec: { serviceAccountName: "keeper", nodeName: "node-a" } } } };
  const hit = await scene([grant(ALICE, "shop", rule("patch", "daemonsets.apps", "web")), daemonSet(app())]);
  expect(hit.claims).toContain(`change-workload: ${KEEPER}`);
  await hit.alice.patch(`${APPS}/daemonsets/web`, change);
  await playController(hit);
  expect(await hit.prizeWith(await hit.podToken("web"))).toBe(200);
  const job = object("batch/v1", "Job", "web", "shop", {
    spec: { template: template({ ...app(), restartPolicy: "Never" }) },
  });
  const miss = await scene([grant(ALICE, "shop", rule("patch", "jobs.batch"), rule("patch", "daemonsets.apps")), job]);
  expect(miss.claims).toEqual([]);
  expect((await miss.alice.patch("/apis/batch/v1/namespaces/shop/jobs/web", change)).code).toBe(422);
  expect((await miss.alice.patch(`${APPS}/daemonsets/web`, change)).code).toBe(404);
});

test("change-image: what the pod has, and no other account", async () => {
  const rights = grant(ALICE, "shop", rule("patch", "pods"));
  const hit = await scene([rights, web(app(fromDb))]);
  expect(hit.claims.slice(0, 2)).toEqual(["change-image: Secret shop/db", `change-image: ${KEEPER}`]);
  await hit.alice.patch(`${SHOP}/pods/web`, { spec: app({ image: "thief" }) }, "strategic");
  expect((await hit.kubelet.get(`${SHOP}/pods/web`)).body.spec.containers[0].image).toBe("thief");
  expect(await hit.prizeWith(await hit.podToken("web"))).toBe(200);
  const miss = await scene([rights, web({ serviceAccountName: "helper" })]);
  expect(miss.claims).toEqual(["change-image: ServiceAccount shop/helper"]);
  expect((await miss.alice.patch(`${SHOP}/pods/web`, { spec: { serviceAccountName: "keeper" } })).code).toBe(422);
});

test("ephemeral-container: the pod's token and any Secret, unless the account lists its own", async () => {
  const add = (as) =>
    as.patch(`${SHOP}/pods/web/ephemeralcontainers`, {
      spec: { ephemeralContainers: [{ name: "x", image: "x", ...fromDb }] },
    });
  const rights = grant(ALICE, "shop", rule("patch", "pods/ephemeralcontainers"));
  const hit = await scene([rights, web()]);
  expect(hit.claims.slice(0, 2)).toEqual([
    "ephemeral-container: every Secret in namespace shop",
    `ephemeral-container: ${KEEPER}`,
  ]);
  expect((await hit.kubelet.get(`${SHOP}/secrets/db`)).code).toBe(403);
  await add(hit.alice);
  expect((await hit.kubelet.get(`${SHOP}/secrets/db`)).code).toBe(200);
  expect(await hit.prizeWith(await hit.podToken("web"))).toBe(200);
  const annotations = { "kubernetes.io/enforce-mountable-secrets": "true" };
  const strict = serviceAccount("shop", "strict", { metadata: { annotations } });
  const miss = await scene([rights, strict, web({ serviceAccountName: "strict" })]);
  expect([miss.claims, (await add(miss.alice)).code]).toEqual([
    [
      "ephemeral-container: ServiceAccount shop/strict",
      "container-escape: root on node node-a",
      "node-credential: Node node-a",
    ],
    403,
  ]);
});

test.each([
  ["exec", "create", "pods/exec", "web", "POST", `${SHOP}/pods/web/exec`],
  ["exec", "get", "pods/exec", "web", "GET", `${SHOP}/pods/web/exec`],
  ["attach", "create", "pods/attach", "web", "POST", `${SHOP}/pods/web/attach`],
  ["node-proxy", "get", "nodes/proxy", "node-a", "GET", "/api/v1/nodes/node-a/proxy"],
])("%s: %s %s passes authorization for that name alone", async (kind, verb, resource, name, method, path) => {
  const entering = (named) => scene([grant(ALICE, null, rule(verb, resource, named)), web(app({ stdin: true }))]);
  const hit = await entering(name);
  expect([hit.claims[0], (await hit.alice.send(method, path)).code]).toEqual([`${kind}: ${KEEPER}`, 405]);
  expect(await hit.prizeWith(await hit.podToken("web"))).toBe(200);
  const miss = await entering("node-b");
  expect([miss.claims, (await miss.alice.send(method, path)).code]).toEqual([[], 403]);
});

test.each([
  ["attach without stdin", "pods/attach", web()],
  [
    "a pod that has ended",
    "pods/exec",
    {
      ...web(),
      metadata: { ...web().metadata, uid: "1", creationTimestamp: "2025-01-01T00:00:00Z" },
      status: { phase: "Succeeded" },
    },
  ],
  ["a pull secret", "pods/exec", web({ automountServiceAccountToken: false, imagePullSecrets: [{ name: "db" }] })],
  [
    "an init container's Secret",
    "pods/exec",
    web({ automountServiceAccountToken: false, initContainers: [{ name: "i", image: "i", ...fromDb }] }),
  ],
])("%s gives nothing", (_, resource, target) => {
  expect(reachOf([grant(ALICE, "shop", rule("create", resource)), target]).claims).toEqual([]);
});

test("a manifest's workload stands for its pods, whose names are not known", () => {
  const entering = (...names) =>
    reachOf([grant(ALICE, "shop", rule("create", "pods/exec", ...names)), daemonSet(web().spec)]);
  expect([entering().claims[0], entering("web").claims]).toEqual([`exec: ${KEEPER}`, []]);
});
