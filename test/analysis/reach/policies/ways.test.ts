// Policies that close a way, each beside the near misses that do not. kube-apiserver confirms both.
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { needText } from "../../../../src/analysis/reach/text.ts";
import { binding, configMap, object, pod, role, tokenRequest } from "../../../parity/lib/objects.mjs";
import { pathOf } from "../../../support/engine.ts";
import { ALICE, grant, HELPER, RBAC, rule, SHOP } from "../../../support/reach.ts";
import { describeOnRealServer, must } from "../../../support/reach-real-server.ts";
import { ADMISSION, on, policy, reachIn } from "./objects.ts";

const shop = (labels) => object("v1", "Namespace", "shop", undefined, { metadata: { labels } });
const BASELINE = { "pod-security.kubernetes.io/enforce": "baseline" };
const LEVEL = "object.metadata.?labels[?'pod-security.kubernetes.io/enforce']";
const OLD_LEVEL = LEVEL.replace("object", "oldObject");
const may = (namespace, ...rules) => grant(ALICE, namespace, ...rules);
const CREATES_PODS = [shop(BASELINE), ...may("shop", rule("create", "pods"))];
const NOT_KEEPER = "object.spec.serviceAccountName != 'keeper'";
const guard = (options = {}, expression = NOT_KEEPER) => policy("guard", on("CREATE", "pods"), expression, options);
const notKeeper = (options = {}, expression = NOT_KEEPER) => [...CREATES_PODS, ...guard(options, expression)];
const has = (key, operator) => ({ matchExpressions: [{ key, operator }] });
const UNLESS_EXEMPT = { match: { namespaceSelector: has("exempt", "DoesNotExist") } };
const withParams = (
  parameterNotFoundAction,
  expression = "!(object.spec.serviceAccountName in params.data.denied.split(','))",
) =>
  notKeeper(
    {
      paramKind: { apiVersion: "v1", kind: "ConfigMap" },
      binding: { paramRef: { name: "limits", namespace: "other", parameterNotFoundAction } },
    },
    expression,
  );
const limits = (denied) => configMap("other", "limits", { data: { denied } });

const createPod = (client, spec, metadata = {}) =>
  client.post(`${SHOP}/pods?dryRun=All`, pod("shop", "new", spec, metadata));
const asKeeper = ({ alice }, metadata = {}) => createPod(alice, { serviceAccountName: "keeper" }, metadata);
const isKeeper = (claim) => claim.endsWith("ServiceAccount shop/keeper");
const KEEPER_POD = { gives: isKeeper, send: asKeeper };

const container = (securityContext) => [{ name: "root", image: "app", securityContext }];
const ROOT = {
  gives: (claim) => claim.includes("root on"),
  send: ({ alice }) => createPod(alice, { containers: container({ privileged: true }) }),
};
const CONTAINERS = "object.spec.containers + object.spec.?initContainers.orValue([])";
const confined = (containers, volumes = "object.spec.?volumes.orValue([]).all(v, !has(v.hostPath))") => [
  ...may("shop", rule("create", "pods")),
  ...guard({ variables: [{ name: "containers", expression: containers }] }, [
    "variables.containers.all(c, !has(c.securityContext) || !has(c.securityContext.privileged) || !c.securityContext.privileged)",
    "size(variables.containers.filter(c, has(c.securityContext) && has(c.securityContext.capabilities) && has(c.securityContext.capabilities.add))) == 0",
    "variables.containers.all(c, !c.?securityContext.?windowsOptions.?hostProcess.orValue(false))",
    "!object.spec.?hostPID.orValue(false) && !object.spec.?hostNetwork.orValue(false)",
    volumes,
  ]),
];
const mountsRoot = ({ alice }) => createPod(alice, { volumes: [{ name: "disk", hostPath: { path: "/" } }] });

const deployment = (name, labels, serviceAccountName) =>
  object("apps/v1", "Deployment", name, "shop", {
    metadata: { labels },
    spec: {
      replicas: 0,
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: pod("shop", name, { serviceAccountName }).spec },
    },
  });
const WEB = "/apis/apps/v1/namespaces/shop/deployments/web";
const changesWeb = (expression) => [
  shop(BASELINE),
  deployment("web", { guarded: "yes" }, "helper"),
  ...may("shop", rule("patch", "deployments.apps")),
  ...policy("guard", on("UPDATE", "deployments.apps"), expression, {
    match: { objectSelector: has("guarded", "Exists") },
  }),
];
const CHANGED_WEB = {
  gives: isKeeper,
  send: ({ alice }) => alice.patch(WEB, { spec: { template: { spec: { serviceAccountName: "keeper" } } } }),
};
const replicaSetPod = ({ admin }) =>
  createPod(admin.with({ "impersonate-user": "system:serviceaccount:kube-system:replicaset-controller" }), {
    serviceAccountName: "keeper",
  });
const createsDeployments = (options) => [
  shop(BASELINE),
  ...may("shop", rule("create", "deployments.apps")),
  ...guard(options),
];
const when = (expression) => ({ matchConditions: [{ name: "when", expression }] });

const execs = (operation, match = {}) => [
  pod("shop", "web", { serviceAccountName: "keeper" }, { labels: { guarded: "yes" } }),
  ...may("shop", rule("create", "pods/exec")),
  ...policy("guard", on(operation, "pods/exec"), "request.kind.kind != 'PodExecOptions'", { match }),
];
const EXEC = {
  gives: isKeeper,
  send: ({ alice }) => alice.post(`${SHOP}/pods/web/exec?command=true&stdout=true`),
  // The request is admitted, and then fails because no node has the pod.
  admitted: ({ body }) => /does not have a host assigned/.test(body.message),
};

const bindsAdmin = (expression) => [
  ...may(null, rule("create", `clusterrolebindings.${RBAC}`), rule("bind", `clusterroles.${RBAC}`, "cluster-admin")),
  ...policy("guard", on("CREATE", `clusterrolebindings.${RBAC}`), expression),
];
const BIND = {
  gives: (claim) => claim === "bind: every right in the cluster",
  send: ({ alice }) =>
    alice.post(
      `/apis/${RBAC}/v1/clusterrolebindings?dryRun=All`,
      binding(null, "new", role(null, "cluster-admin"), [ALICE]),
    ),
};
const NO_ADMIN = "object.roleRef.name != 'cluster-admin' || request.userInfo.username == 'admin'";
const BYPASS = `authorizer.requestResource.check('bypass').allowed() || ${NOT_KEEPER}`;

/** `send` is the request that the step needs. `first` gets around the policy, with the permission that `needs` names. */
const WAYS = [
  { name: "not this ServiceAccount", closed: true, objects: notKeeper(), ...KEEPER_POD },
  { name: "no binding", objects: notKeeper({ binding: { policyName: "another" } }), ...KEEPER_POD },
  {
    name: "a binding that only warns",
    objects: notKeeper({ binding: { validationActions: ["Warn", "Audit"] } }),
    ...KEEPER_POD,
  },
  {
    name: "Ignore, and a false validation",
    closed: true,
    objects: notKeeper({ failurePolicy: "Ignore" }),
    ...KEEPER_POD,
  },
  {
    name: "Ignore, and an error",
    objects: notKeeper({ failurePolicy: "Ignore" }, "oldObject.spec.hostPID == true"),
    ...KEEPER_POD,
  },
  { name: "Fail, and an error", closed: true, objects: notKeeper({}, "oldObject.spec.hostPID == true"), ...KEEPER_POD },
  {
    name: "Ignore, and a budget that the sender can use up",
    objects: notKeeper(
      { failurePolicy: "Ignore" },
      `object.spec.containers.all(c, c.args.all(a, !a.matches('^--(token|password|secret|api-key|private-key|client-secret|credentials|bearer|passphrase)='))) && ${NOT_KEEPER}`,
    ),
    gives: isKeeper,
    send: ({ alice }) =>
      createPod(alice, {
        serviceAccountName: "keeper",
        containers: [{ name: "a", image: "a", args: ["a".repeat(600_000)] }],
      }),
  },
  {
    name: "an objectSelector that a label escapes",
    objects: notKeeper({ match: { objectSelector: has("exempt", "DoesNotExist") } }),
    gives: isKeeper,
    send: (s) => asKeeper(s, { labels: { exempt: "yes" } }),
  },
  {
    name: "a rule for one name",
    objects: [...CREATES_PODS, ...policy("guard", on("CREATE", "pods", { resourceNames: ["web"] }), "false")],
    ...KEEPER_POD,
  },
  {
    name: "an excluded name",
    objects: notKeeper({ match: { excludeResourceRules: [on("*", "pods", { resourceNames: ["new"] })] } }),
    ...KEEPER_POD,
  },
  {
    name: "another excluded resource",
    closed: true,
    objects: notKeeper({ match: { excludeResourceRules: [on("*", "secrets")] } }),
    ...KEEPER_POD,
  },
  {
    name: "an exception for a name",
    objects: notKeeper({}, `object.metadata.name == 'new' || ${NOT_KEEPER}`),
    ...KEEPER_POD,
  },
  {
    name: "a condition on the namespace",
    closed: true,
    objects: notKeeper(when("request.namespace != 'other'")),
    ...KEEPER_POD,
  },
  { name: "a condition that is false", objects: notKeeper(when("request.namespace != 'shop'")), ...KEEPER_POD },
  { name: "a namespaceSelector", closed: true, objects: notKeeper(UNLESS_EXEMPT), ...KEEPER_POD },
  ...["", "/status"].map((subresource) => ({
    name: `a namespaceSelector, and patch on namespaces${subresource}`,
    objects: [...notKeeper(UNLESS_EXEMPT), ...may(null, rule("patch", `namespaces${subresource}`))],
    first: ({ alice }) => alice.patch(SHOP + subresource, { metadata: { labels: { exempt: "yes" } } }),
    needs: /patch namespaces/,
    ...KEEPER_POD,
  })),
  {
    name: "a selector on the namespace's name, which relabelling does not change",
    closed: true,
    objects: [
      ...notKeeper({ match: { namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": "shop" } } } }),
      ...may(null, rule("patch", "namespaces")),
    ],
    first: ({ alice }) => alice.patch(SHOP, { metadata: { labels: { "kubernetes.io/metadata.name": null } } }),
    ...KEEPER_POD,
    gives: (claim) => claim === "create-pod: ServiceAccount shop/keeper",
  },
  ...[
    ["a policy that pins the Pod Security level", `${LEVEL}.orValue('') in ['baseline', 'restricted']`, true],
    ["one that lets nobody change the level", `${LEVEL} == ${OLD_LEVEL}`, true],
    ["one that keeps only restricted", `${OLD_LEVEL}.orValue('') != 'restricted' || ${LEVEL} == ${OLD_LEVEL}`, false],
    ["one that lets the level be removed", `${LEVEL}.orValue('') != 'privileged'`, false],
  ].map(([name, expression, closed]) => ({
    name,
    closed,
    objects: [
      shop(BASELINE),
      ...may("shop", rule("create", "pods"), rule("patch", "namespaces")),
      ...policy(
        "guard",
        on("UPDATE", "namespaces", { resourceNames: ["shop"] }),
        `request.userInfo.username != 'alice' || ${expression}`,
      ),
    ],
    gives: ROOT.gives,
    send: ({ alice }) =>
      alice.patch(`${SHOP}?dryRun=All`, { metadata: { labels: { "pod-security.kubernetes.io/enforce": null } } }),
  })),
  {
    name: "a second policy that refuses the relabelling",
    closed: true,
    objects: [
      ...notKeeper(UNLESS_EXEMPT),
      ...may(null, rule("patch", "namespaces")),
      ...policy("labels", on("UPDATE", "namespaces"), "request.userInfo.username != 'alice'"),
    ],
    ...KEEPER_POD,
  },
  ...["validatingadmissionpolicybindings", "validatingadmissionpolicies"].flatMap((plural) => [
    {
      name: `delete on these ${plural}, which no policy can refuse`,
      objects: [
        ...notKeeper(),
        ...may(null, rule("delete", `${plural}.${ADMISSION}`, "guard")),
        ...policy("keep", on("DELETE", `${plural}.${ADMISSION}`), "false"),
      ],
      first: ({ alice }) => alice.delete(`/apis/${ADMISSION}/v1/${plural}/guard`),
      needs: new RegExp(`delete ${plural}`),
      ...KEEPER_POD,
    },
    {
      name: `delete on other ${plural}`,
      closed: true,
      objects: [...notKeeper(), ...may(null, rule("delete", `${plural}.${ADMISSION}`, "other"))],
      ...KEEPER_POD,
    },
  ]),
  {
    name: "an exception for a group of others",
    closed: true,
    objects: notKeeper(when("!('sre' in request.userInfo.groups)")),
    ...KEEPER_POD,
  },
  {
    name: "an exception for another identity that is held",
    objects: [
      ...notKeeper(when("request.userInfo.username != 'system:serviceaccount:shop:helper'")),
      ...grant(HELPER, "shop", rule("create", "pods")),
    ],
    gives: isKeeper,
    send: async ({ admin, as }) => {
      const { status } = await must(admin.post(`${SHOP}/serviceaccounts/helper/token`, tokenRequest()));
      return asKeeper({ alice: as(status.token) });
    },
  },
  { name: "a permission that is not held", closed: true, objects: notKeeper({}, BYPASS), ...KEEPER_POD },
  {
    name: "a permission that is held",
    objects: [...notKeeper({}, BYPASS), ...may(null, rule("bypass", "pods"))],
    needs: /bypass pods/,
    ...KEEPER_POD,
  },
  {
    name: "a permission for one name",
    objects: [...notKeeper({}, BYPASS), ...may(null, rule("bypass", "pods", "new"))],
    ...KEEPER_POD,
  },
  {
    name: "a parameter that refuses",
    closed: true,
    objects: [limits("keeper"), ...withParams("Allow")],
    ...KEEPER_POD,
  },
  { name: "a parameter that admits", objects: [limits("other"), ...withParams("Deny")], ...KEEPER_POD },
  { name: "a missing parameter, with Allow", objects: withParams("Allow", NOT_KEEPER), ...KEEPER_POD },
  { name: "a missing parameter, with Deny", closed: true, objects: withParams("Deny", NOT_KEEPER), ...KEEPER_POD },
  {
    name: "a parameter that the subject may change",
    objects: [limits("keeper"), ...withParams("Deny"), ...may("other", rule("patch", "configmaps"))],
    first: ({ alice }) => alice.patch("/api/v1/namespaces/other/configmaps/limits", { data: { denied: "" } }),
    needs: /patch configmaps/,
    ...KEEPER_POD,
  },
  ...["Allow", "Deny"].map((action) => ({
    name: `a parameter that the subject may delete, with ${action}`,
    closed: action === "Deny",
    objects: [limits("keeper"), ...withParams(action), ...may("other", rule("delete", "configmaps"))],
    first: ({ alice }) => alice.delete("/api/v1/namespaces/other/configmaps/limits"),
    ...KEEPER_POD,
  })),
  { name: "a workload's pod", closed: true, objects: createsDeployments({}), gives: isKeeper, send: replicaSetPod },
  {
    name: "an exception for controllers",
    objects: createsDeployments(when("!('system:serviceaccounts:kube-system' in request.userInfo.groups)")),
    gives: isKeeper,
    send: replicaSetPod,
  },
  {
    name: "a label that can be removed beforehand",
    objects: changesWeb("object.spec.template.spec.serviceAccountName != 'keeper'"),
    first: ({ alice }) => alice.patch(WEB, { metadata: { labels: null } }),
    ...CHANGED_WEB,
  },
  {
    name: "a label that cannot be removed",
    closed: true,
    objects: changesWeb("request.userInfo.username != 'alice'"),
    ...CHANGED_WEB,
  },
  { name: "no privileges and no host paths", closed: true, objects: confined(CONTAINERS), ...ROOT },
  {
    name: "a policy that forgets init containers",
    objects: confined("object.spec.containers"),
    ...ROOT,
    send: ({ alice }) => createPod(alice, { initContainers: container({ privileged: true }) }),
  },
  { name: "a policy that forgets host paths", objects: confined(CONTAINERS, "true"), ...ROOT, send: mountsRoot },
  {
    name: "a list of the allowed kinds of volume",
    closed: true,
    objects: confined(
      CONTAINERS,
      "!has(object.spec.volumes) || object.spec.volumes.all(v, has(v.projected) || has(v.emptyDir))",
    ),
    ...ROOT,
    send: mountsRoot,
  },
  {
    name: "an exception for a volume's name",
    objects: confined(CONTAINERS, "object.spec.volumes.all(v, !has(v.hostPath) || v.name == 'disk')"),
    ...ROOT,
    send: mountsRoot,
  },
  { name: "no exec", closed: true, objects: execs("CONNECT"), ...EXEC },
  { name: "no exec, with the wrong operation", objects: execs("CREATE"), ...EXEC },
  {
    name: "no exec, by labels that its request does not have",
    objects: execs("CONNECT", { objectSelector: has("guarded", "Exists") }),
    ...EXEC,
  },
  { name: "no binding to cluster-admin", closed: true, objects: bindsAdmin(NO_ADMIN), ...BIND },
  {
    name: "no binding for groups",
    objects: bindsAdmin("object.?subjects.orValue([]).all(s, s.kind != 'Group')"),
    ...BIND,
  },
  {
    name: "no token for this ServiceAccount",
    closed: true,
    objects: [
      ...may("shop", rule("create", "serviceaccounts/token")),
      ...policy("guard", on("CREATE", "serviceaccounts/token"), "request.name != 'keeper'"),
    ],
    gives: isKeeper,
    send: ({ alice }) => alice.post(`${SHOP}/serviceaccounts/keeper/token`, tokenRequest()),
  },
];

describe("reach", () => {
  test.each(WAYS)("$name", ({ objects, closed = false, gives, needs }) => {
    const answer = reachIn(objects);
    const step = answer.steps[answer.claims.findIndex(gives)];
    expect(step === undefined).toBe(closed);
    if (closed)
      expect(answer.closed.map(({ by }) => by)).toContainEqual({
        kind: "ValidatingAdmissionPolicy",
        name: "guard",
        binding: "guard",
      });
    if (needs) expect(step.needs.map(needText).join("\n")).toMatch(needs);
  });
});

test.each([
  ["by way of restricted", `${OLD_LEVEL}.orValue('') == 'restricted' || ${LEVEL}.orValue('') == 'restricted'`, []],
  [
    "by way of a text that is no level",
    `!(${OLD_LEVEL}.orValue('') in ['baseline', 'restricted']) || !(${LEVEL}.orValue('') in ['', 'privileged'])`,
    [rule("patch", "namespaces/status")],
  ],
])("a level that can be removed in two writes, %s, closes nothing", (_, expression, further) => {
  const { claims } = reachIn([
    shop(BASELINE),
    ...may("shop", rule("create", "pods"), rule("patch", "namespaces"), ...further),
    ...policy("guard", [on("UPDATE", "namespaces"), on("UPDATE", "namespaces/status")], expression),
  ]);
  expect(claims.some(ROOT.gives)).toBe(true);
});

/** Keeps a binding from the namespace in which the scene writes to learn how far the server's caches are. */
function sparingMarks(each) {
  if (each.kind !== "ValidatingAdmissionPolicyBinding") return each;
  const matchExpressions = [{ key: "kubernetes.io/metadata.name", operator: "NotIn", values: ["kube-public"] }];
  return { ...each, spec: { ...each.spec, matchResources: { namespaceSelector: { matchExpressions } } } };
}

describeOnRealServer("kube-apiserver", (scene) => {
  let s: Awaited<ReturnType<typeof scene>>;
  beforeAll(async () => {
    s = await scene([]);
    // Once no policy takes ConfigMaps as parameters, kube-apiserver stops following them for good.
    await s.create(
      policy("follow", on("DELETE", "nodes"), "true", { paramKind: { apiVersion: "v1", kind: "ConfigMap" } }),
    );
  }, 60_000);

  test.each(WAYS.map((way, i) => ({ ...way, mark: `mark-${i}` })))("$name", async (way) => {
    const { closed, first, send, mark, admitted = ({ code }) => code < 300 } = way;
    // Policies take effect in the order in which they were written, so the last tells when the others have.
    const objects = [...way.objects, ...policy("mark", on("CREATE", "configmaps", { resourceNames: [mark] }), "false")];
    onTestFinished(async () => {
      for (const each of objects) if (each.kind !== "Namespace") await s.admin.delete(pathOf(each));
      await must(s.admin.patch(SHOP, [{ op: "replace", path: "/metadata/labels", value: {} }], "json"));
    });
    await s.create(objects.map(sparingMarks));
    await s.until(
      async () => (await s.admin.post(`${SHOP}/configmaps?dryRun=All`, configMap("shop", mark))).code === 422,
    );
    const isRefused = async () =>
      /ValidatingAdmissionPolicy 'guard' with binding(?!.*not yet synced)/.test((await send(s)).body.message);
    if (first) {
      await s.until(isRefused);
      await must(first(s));
      await s.settle();
    }
    if (closed) await s.until(isRefused);
    else await s.until(async () => admitted(await send(s)));
  });
});
