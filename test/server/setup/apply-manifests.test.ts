import { describe, expect, it } from "vitest";
import { applyManifests } from "../../../src/server/setup/apply-manifests.ts";
import { configMap, node, object, pod, role, secret } from "../../parity/lib/objects.mjs";
import { pathOf, testEngine } from "../../support/engine.ts";

async function server() {
  const engine = await testEngine();
  const apply = async (...objects) => {
    const manifests = objects.map((each, index) => ({
      object: JSON.parse(JSON.stringify(each)),
      file: "a.yaml",
      line: index + 1,
    }));
    await applyManifests(engine, manifests);
    await engine.idle();
    return Promise.all(objects.map(async (each) => (await engine.admin.get(pathOf(each))).body));
  };
  return { ...engine, apply };
}

const rule = { apiGroups: [""], resources: ["secrets"], verbs: ["get"] };

describe("manifests at start", () => {
  it("change nothing when they are applied again", async () => {
    const { apply, clock } = await server();
    const aggregationRule = {
      clusterRoleSelectors: [{ matchLabels: { "kubernetes.io/bootstrapping": "rbac-defaults" } }],
    };
    const objects = [
      pod("shop", "web", { tolerations: [{ key: "a", operator: "Exists" }], volumes: [{ name: "v", emptyDir: {} }] }),
      secret("shop", "one", { stringData: { a: "1" } }),
      node("node-a"),
      object("rbac.authorization.k8s.io/v1", "ClusterRole", "all", undefined, { aggregationRule, rules: [] }),
      configMap("shop", "twice", { data: { a: "1" } }),
      configMap("shop", "twice", { data: { a: "2" } }),
    ];
    const first = await apply(...objects);
    await clock.advance(5000);
    expect(await apply(...objects)).toEqual(first);
    expect(first.at(-1).data).toEqual({ a: "2" });
  });

  const spread = { maxSkew: 1, topologyKey: "zone", whenUnsatisfiable: "DoNotSchedule", labelSelector: {} };
  it.each([
    ["a node selector", { runtimeClassName: "sandbox", nodeSelector: { disk: "ssd" } }],
    ["tolerations", { runtimeClassName: "sandbox", tolerations: [{ key: "a", operator: "Exists" }] }],
    ["label keys", { topologySpreadConstraints: [{ ...spread, matchLabelKeys: ["app"] }] }],
  ])("apply again although the create has added to a pod with %s", async (_, spec) => {
    const { apply } = await server();
    const scheduling = { nodeSelector: { sandbox: "yes" }, tolerations: [{ key: "sandbox", operator: "Exists" }] };
    const sandbox = object("node.k8s.io/v1", "RuntimeClass", "sandbox", undefined, { handler: "runsc", scheduling });
    const web = (more) => {
      const made = pod("shop", "web", { ...spec, ...more });
      return { ...made, metadata: { ...made.metadata, labels: { app: "web" } } };
    };
    const [first] = await apply(web(), sandbox);
    const [second] = await apply(web(), sandbox);
    expect(second.spec).toEqual({ ...first.spec, tolerations: expect.arrayContaining(first.spec.tolerations) });
    await expect(apply(web({ nodeSelector: { disk: "hdd" } }))).rejects.toThrow("pod updates may not change");
  });

  it("follow an edit, over what others have changed, and leave what others have added", async () => {
    const { apply, admin } = await server();
    const [stored] = await apply(secret("shop", "one", { stringData: { a: "1", gone: "1" } }));
    await admin.patch(pathOf(stored), { stringData: { a: "2", added: "1" } });
    const [edited] = await apply(secret("shop", "one", { stringData: { a: "3" } }));
    expect(edited.data).toEqual({ a: btoa("3"), added: btoa("1") });
  });

  it("take objects that were exported from another server", async () => {
    const exported = await (await server()).apply(role("shop", "one", [rule]), pod("shop", "web"));
    const { apply } = await server();
    const first = await apply(...exported);
    expect(first[0].rules).toEqual([rule]);
    expect(await apply(...exported)).toEqual(first);
  });

  it.each([
    [
      role("shop", "one", [{ ...rule, resourcenames: ["a"] }]),
      /^a\.yaml:1: .*unknown field "rules\[0\]\.resourcenames"/,
    ],
    [configMap("shop", undefined, { metadata: { generateName: "a-" } }), /^a\.yaml:1: .*only a generateName/],
    [object("example.com/v1", "Widget", "one", "shop"), /^a\.yaml:1: the kind Widget of example.com\/v1 is not served/],
    [object("authentication.k8s.io/v1", "TokenReview", "one"), /^a\.yaml:1: .*is not stored/],
  ])("stop the start with file and line: %#", async (manifest, message) => {
    await expect((await server()).apply(manifest)).rejects.toThrow(message);
  });
});
