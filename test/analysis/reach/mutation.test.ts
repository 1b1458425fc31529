// Changing other people's writes, and EKS' aws-auth.
import { describe, expect, test } from "vitest";
import { reach } from "../../../src/analysis/reach/reach.ts";
import { AccessModel } from "../../../src/analysis/shared/access-model.ts";
import { binding, object, role } from "../../parity/lib/objects.mjs";
import { modelOf } from "../../support/access-model.ts";
import { ALICE, grant, PRIZE, RBAC, rule } from "../../support/reach.ts";
import { describeOnRealServer, must } from "../../support/reach-real-server.ts";

const GROUP = "admissionregistration.k8s.io";
const WEBHOOKS = `mutatingwebhookconfigurations.${GROUP}`;
const POLICIES = `mutatingadmissionpolicies.${GROUP}`;
const BINDINGS = `mutatingadmissionpolicybindings.${GROUP}`;

function kindsOf(objects, { kubeVersion, distribution } = {}) {
  const model = new AccessModel({ ...modelOf(objects.flat(), kubeVersion).inventory, distribution });
  const { steps, path } = reach(model, { subject: ALICE });
  for (const { assumes } of steps) expect(assumes).toBeTruthy();
  return path.map((id) => steps[id - 1].kind);
}

describe("mutating webhooks", () => {
  test.each([
    [[rule("create", WEBHOOKS)], true],
    [[rule("update", WEBHOOKS)], true],
    [[rule("patch", WEBHOOKS, "injector")], true],
    [[rule("create", WEBHOOKS, "injector")], false],
    [[rule("get list watch delete", WEBHOOKS)], false],
    [[rule("create patch", `validatingwebhookconfigurations.${GROUP}`)], false],
  ])("%j: %s", (rules, isOpen) => {
    expect(kindsOf([grant(ALICE, null, ...rules)])).toEqual(isOpen ? ["mutating-webhook"] : []);
  });

  test("a RoleBinding gives nothing on them", () => {
    expect(kindsOf([grant(ALICE, "shop", rule("create patch", WEBHOOKS))])).toEqual([]);
  });
});

describe("mutating policies", () => {
  test.each([
    ["1.36", [rule("create", POLICIES), rule("create", BINDINGS)], true],
    ["1.36", [rule("create", POLICIES), rule("patch", BINDINGS, "defaults")], true],
    ["1.36", [rule("patch", POLICIES, "defaults")], true],
    ["1.36", [rule("create", POLICIES)], false],
    ["1.36", [rule("create patch", BINDINGS)], false],
    ["1.35", [rule("create patch", POLICIES), rule("create", BINDINGS)], false],
  ])("on %s, %j: %s", (kubeVersion, rules, isOpen) => {
    expect(kindsOf([grant(ALICE, null, ...rules)], { kubeVersion })).toEqual(isOpen ? ["mutating-policy"] : []);
  });
});

describe("aws-auth", () => {
  const awsAuth = object("v1", "ConfigMap", "aws-auth", "kube-system");
  const may = (verbs, ...names) => grant(ALICE, "kube-system", rule(verbs, "configmaps", ...names));
  const another = grant({ kind: "User", name: "bob" }, "kube-system", rule("get", "configmaps", "aws-auth"));

  test.each([
    ["the distribution is EKS", [may("patch")], "EKS", true],
    ["the ConfigMap is in the sources", [awsAuth, may("update")], undefined, true],
    ["the rule names it", [may("patch", "aws-auth")], undefined, true],
    ["somebody else's rule names it", [may("patch"), another], undefined, true],
    ["the right holds everywhere", [grant(ALICE, null, rule("patch", "configmaps"))], "EKS", true],
    ["it can be made", [may("create")], "EKS", true],
    ["it can be deleted and made again", [awsAuth, may("create delete")], "EKS", true],
    ["its name is taken", [awsAuth, may("create")], "EKS", false],
    ["nothing hints at EKS", [may("patch")], undefined, false],
    ["the distribution is another", [may("patch", "aws-auth")], "GKE", false],
    ["the rule names another", [awsAuth, may("patch", "coredns")], "EKS", false],
    ["the right holds elsewhere", [awsAuth, grant(ALICE, "shop", rule("patch", "configmaps"))], "EKS", false],
  ])("%s", (_, objects, distribution, isOpen) => {
    expect(kindsOf(objects, { distribution })).toEqual(isOpen ? ["aws-auth"] : []);
  });
});

describeOnRealServer("on Kubernetes 1.34", (scene) => {
  const CONFIGURATIONS = `/apis/${GROUP}/v1/mutatingwebhookconfigurations`;
  const configuration = (name, webhooks) =>
    object(`${GROUP}/v1`, "MutatingWebhookConfiguration", name, undefined, { webhooks });

  /** Serves a webhook that turns every new ClusterRoleBinding into one of alice to cluster-admin. */
  async function startWebhook(space) {
    const patch = [
      { op: "replace", path: "/roleRef/name", value: "cluster-admin" },
      { op: "add", path: "/subjects", value: [{ ...ALICE, apiGroup: RBAC }] },
    ];
    const { url } = await space.mock(({ apiVersion, kind, request: { uid } }) => ({
      apiVersion,
      kind,
      response: { uid, allowed: true, patchType: "JSONPatch", patch: btoa(JSON.stringify(patch)) },
    }));
    return {
      name: "alice.example.com",
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      failurePolicy: "Ignore",
      clientConfig: { url, caBundle: space.caBundle },
      rules: [{ apiGroups: [RBAC], apiVersions: ["v1"], operations: ["CREATE"], resources: ["clusterrolebindings"] }],
    };
  }

  /** The administrator gives bob `view`, until the server has taken up the webhook. */
  async function expectAdminAfterVictim({ admin, alice, until }) {
    expect((await alice.get(PRIZE)).code).toBe(403);
    let count = 0;
    await until(async () => {
      const meant = binding(null, `bob-${++count}`, role(null, "view"), [{ kind: "User", name: "bob" }]);
      return (await must(admin.post(`/apis/${RBAC}/v1/clusterrolebindings`, meant))).roleRef.name === "cluster-admin";
    });
    expect((await until(() => alice.get(PRIZE))).code).toBe(200);
  }

  test("mutating-webhook: a new configuration, which a create by name does not make", async () => {
    const miss = await scene([grant(ALICE, null, rule("create", WEBHOOKS, "mine"))]);
    const mine = configuration("mine", [await startWebhook(miss.space)]);
    expect([miss.claims, (await miss.alice.post(CONFIGURATIONS, mine)).code]).toEqual([[], 403]);
    const hit = await scene([grant(ALICE, null, rule("create", WEBHOOKS))]);
    expect(hit.claims).toEqual(["mutating-webhook: every right in the cluster"]);
    await must(hit.alice.post(CONFIGURATIONS, mine));
    await expectAdminAfterVictim(hit);
  });

  test("mutating-webhook: one configuration that it may patch, but not one that it may read", async () => {
    const injector = configuration("injector", []);
    const miss = await scene([injector, grant(ALICE, null, rule("get", WEBHOOKS, "injector"))]);
    const change = { webhooks: [await startWebhook(miss.space)] };
    expect([miss.claims, (await miss.alice.patch(`${CONFIGURATIONS}/injector`, change)).code]).toEqual([[], 403]);
    const hit = await scene([injector, grant(ALICE, null, rule("patch", WEBHOOKS, "injector"))]);
    expect(hit.claims).toEqual(["mutating-webhook: every right in the cluster"]);
    await must(hit.alice.patch(`${CONFIGURATIONS}/injector`, change));
    await expectAdminAfterVictim(hit);
  });
});
