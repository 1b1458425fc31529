// Which webhooks a write reaches: rules, scope, selectors and match conditions.
import { configMap, namespace, node, pod, role, secret } from "../lib/objects.mjs";
import { admissionMock, grant, inCase, intercept, onlyCase, user, webhooks } from "./support/access.mjs";

const any = (rest) => [
  intercept({ operations: ["*"], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], ...rest }),
];
const when = (...expressions) => expressions.map((expression, i) => ({ name: `c${i}`, expression }));
const red = { matchLabels: { team: "red" } };
const FAILS = "object.data.absent == 'a'";

const HOOKS = {
  "create-maps": { rules: [intercept()] },
  "update-delete": { rules: any({ operations: ["UPDATE", "DELETE"] }) },
  "core-group": { rules: any({ apiGroups: [""] }) },
  "other-version": { rules: any({ apiVersions: ["v1beta1"] }) },
  "two-rules": { rules: [intercept({ resources: ["secrets"] }), intercept({ operations: ["UPDATE"] })] },
  "no-rules": { rules: [] },
  star: { rules: any() },
  "star-star": { rules: any({ resources: ["*/*"] }) },
  "pods-star": { rules: any({ resources: ["pods/*"] }) },
  "star-status": { rules: any({ resources: ["*/status"] }) },
  cluster: { rules: any({ resources: ["*/*"], scope: "Cluster" }) },
  namespaced: { rules: any({ resources: ["*/*"], scope: "Namespaced" }) },
  "red-namespace": { rules: any(), namespaceSelector: red },
  "not-shop": {
    rules: any(),
    namespaceSelector: {
      matchExpressions: [{ key: "kubernetes.io/metadata.name", operator: "NotIn", values: ["shop"] }],
    },
  },
  "red-object": { rules: any(), objectSelector: red },
  "no-team": { rules: any(), objectSelector: { matchExpressions: [{ key: "team", operator: "DoesNotExist" }] } },
  "two-conditions": {
    rules: any(),
    matchConditions: when("request.operation == 'CREATE'", "object.metadata.name.startsWith('r')"),
  },
  "old-object": { rules: any(), matchConditions: when("oldObject != null && object == null") },
  authorizer: { rules: any(), matchConditions: when("!authorizer.requestResource.check('skip').allowed()") },
};
const ERRORS = {
  "error-fail": { failurePolicy: "Fail", matchConditions: when(FAILS) },
  "error-ignore": { failurePolicy: "Ignore", matchConditions: when(FAILS) },
  "error-and-false": { failurePolicy: "Fail", matchConditions: when(FAILS, "false") },
};

export default async function (t) {
  const mock = await admissionMock(t.space);
  const labelled = (object, labels) => ({ ...object, metadata: { ...object.metadata, labels } });
  await t.create(labelled(namespace("shop"), red.matchLabels), namespace("lab"), pod("lab", "web"), node("node-a"));
  await t.create(
    grant(null, "alice", user("alice"), "create,patch,delete,escalate *:*"),
    grant("lab", "skip", user("alice"), "skip configmaps"),
  );
  await t.create(
    webhooks("Validating", "table", mock, ...Object.entries(HOOKS).map(([name, hook]) => ({ name, ...hook }))),
  );
  await t.create(
    webhooks(
      "Mutating",
      "errors",
      mock,
      ...Object.entries(ERRORS).map(([name, hook]) => ({ name, objectSelector: onlyCase(name), ...hook })),
    ),
  );
  await t.settle(1500);

  const alice = t.as("alice");
  const reached = async (label, pending, only = /./) => {
    const { code } = await pending;
    await t.settle();
    const hooks = mock
      .heard()
      .filter(({ request }) => request.userInfo.username === "alice")
      .map(({ hook }) => hook);
    await t.see(label, { code, reached: [...new Set(hooks)].filter((hook) => only.test(hook)).sort() });
  };
  const create = (object) => alice.post(t.collection(object), object);
  const relabel = (object, team) => alice.patch(t.path(object), { metadata: { labels: { team } } });
  const [plain, marked] = [configMap("shop", "plain"), labelled(configMap("lab", "red"), red.matchLabels)];

  await reached("create a plain config map in a red namespace", create(plain));
  await reached("create a red config map in a plain namespace", create(marked));
  await reached("create a secret", create(secret("lab", "secret")));
  await reached("create in another group", create(role("lab", "role")));
  await reached("create a cluster-scoped object", create(node("node-b")));
  await reached("create a red namespace", create(labelled(namespace("new-red"), red.matchLabels)));
  await reached("create a plain namespace", create(namespace("new-plain")));
  await reached("a namespace turns red", relabel(namespace("new-plain"), "red"));
  await reached("a namespace stops being red", relabel(namespace("new-red"), "blue"));
  await reached("an object turns red", relabel(plain, "red"));
  await reached("an object stops being red", relabel(marked, "blue"));
  await reached("an object goes from blue to green", relabel(marked, "green"));
  await reached("delete a red object", alice.delete(t.path(plain)));
  await reached("delete a green object", alice.delete(t.path(marked)));
  await reached("patch a pod", relabel(pod("lab", "web"), "blue"));
  await reached(
    "patch a pod's status",
    alice.patch("/api/v1/namespaces/lab/pods/web/status", { status: { message: "a" } }),
  );
  await reached("patch a node's status", alice.patch("/api/v1/nodes/node-a/status", { status: { phase: "Running" } }));
  for (const name of Object.keys(ERRORS)) {
    await reached(`${name}: the condition fails`, create(configMap("lab", name, inCase(name))), /^error/);
    await reached(
      `${name}: the condition holds`,
      create(configMap("lab", `${name}-2`, inCase(name, { data: { absent: "a" } }))),
      /^error/,
    );
  }

  await t.must(t.admin.delete(t.path(webhooks("Validating", "table", mock))));
  await t.settle(1500);
  await reached("the configuration is deleted", create(plain));
}
