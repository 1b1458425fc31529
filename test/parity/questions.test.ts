// The questions about an old real server. `npm run parity:fuzz -- --kube-version` asks more, and about other versions.
import { afterAll, beforeAll, expect, test } from "vitest";
import { reach } from "../../src/analysis/reach/reach.ts";
import { AccessModel } from "../../src/analysis/shared/access-model.ts";
import { onlyRoot } from "../../src/sources/inventory/inventory.ts";
import { loadInventories } from "../../src/sources/load.ts";
import { describeWith } from "../support/programs.ts";
import { creation } from "./fuzz/cluster.mjs";
import { Models } from "./fuzz/models.mjs";
import { dice } from "./fuzz/words.mjs";
import { binding, pod, role, serviceAccount, tokenRequest } from "./lib/objects.mjs";
import { Workspace } from "./lib/workspace.mjs";

const RELEASE = "1.29.4";

describeWith(["openssl", "etcd", `kube-apiserver@${RELEASE}`, `kube-controller-manager@${RELEASE}`], RELEASE, () => {
  const random = dice(1);
  let [space, models, cluster] = [];
  beforeAll(async () => {
    space = new Workspace();
    models = new Models(space, RELEASE);
    cluster = await models.reset(random);
  });
  afterAll(async () => {
    await models?.stop();
    space?.remove();
  });

  test("random reviews get upstream's answers, live and from a file", { timeout: 120_000 }, async () => {
    const { difference, answers } = await models.round(random, cluster, 0.85, 600);
    expect(difference && { ...difference, objects: undefined }).toBeUndefined();
    expect(answers.filter(({ theirs }) => theirs.allowed).length).toBeGreaterThan(100);
    expect(answers.filter(({ theirs }) => !theirs.allowed).length).toBeGreaterThan(100);
  });

  test("a node gets the token of a pod that mounts none, as reach says", async () => {
    const { admin } = models.server;
    const create = async (object) => (await admin.post(creation(object).path, object)).body;
    const boss = { kind: "ServiceAccount", namespace: "default", name: "boss" };
    await create(serviceAccount("default", "boss"));
    await create(binding(null, "boss", role(null, "cluster-admin"), [boss]));
    const spec = { nodeName: "node-a", serviceAccountName: "boss", automountServiceAccountToken: false };
    const { uid } = (await create(pod("default", "quiet", spec))).metadata;
    const request = tokenRequest({ boundObjectRef: { apiVersion: "v1", kind: "Pod", name: "quiet", uid } });
    const node = admin.with({ authorization: "Bearer node-a-token" });
    const ask = async () => (await node.post("/api/v1/namespaces/default/serviceaccounts/boss/token", request)).code;
    await expect.poll(ask, { timeout: 20_000 }).toBe(201);
    const model = new AccessModel(
      onlyRoot(await loadInventories({ paths: [], cluster: { endpoint: models.endpoint } })),
    );
    const { clusterAdmin, steps } = reach(model, { subject: { kind: "Node", name: "node-a" } });
    expect([clusterAdmin, steps[0].kind]).toEqual([true, "node-token"]);
  });
});
