// Which writes a policy sees, what it can read about the caller, and the resources that no policy can reach.
import {
  accessReview,
  configMap,
  namespace,
  node,
  object,
  pod,
  SAR,
  secret,
  serviceAccount,
  TOKEN_REVIEW,
  tokenRequest,
  tokenReview,
} from "../lib/objects.mjs";
import {
  account,
  admissionMock,
  grant,
  inCase,
  intercept,
  onlyCase,
  policy,
  question,
  user,
  webhooks,
} from "./support/access.mjs";

const any = (rest) => intercept({ operations: ["*"], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], ...rest });
const red = { matchLabels: { team: "red" } };
const NODE_NAME = "request.userInfo.extra[?'authentication.kubernetes.io/node-name'][0].orValue('')";

// Policies that always fail and only warn, so the warnings tell which ones matched: constraints, binding's constraints, condition.
const WATCHERS = {
  star: [{ resourceRules: [any()] }],
  "star-star": [{ resourceRules: [any({ resources: ["*/*"] })] }],
  named: [{ resourceRules: [any({ resourceNames: ["plain"] })] }],
  cluster: [{ resourceRules: [any({ scope: "Cluster" })] }],
  "but-secrets": [{ resourceRules: [any()], excludeResourceRules: [any({ resources: ["secrets"] })] }],
  "red-namespace": [{ resourceRules: [any()], namespaceSelector: red }],
  "red-object": [{ resourceRules: [any()], objectSelector: red }],
  "binding-narrows": [
    { resourceRules: [any({ resources: ["configmaps"] })] },
    { resourceRules: [any({ operations: ["DELETE"] })] },
  ],
  "binding-selects": [{ resourceRules: [any()], objectSelector: red }, { namespaceSelector: red }],
};

export default async function (t) {
  const [alice, bob] = [t.as("alice"), t.as("bob")];
  const labelled = { metadata: { labels: red.matchLabels } };
  await t.create(
    object("v1", "Namespace", "shop", undefined, labelled),
    namespace("lab"),
    node("node-a"),
    node("node-b"),
    serviceAccount("lab", "agent"),
  );
  await t.create(
    pod("lab", "agent", { nodeName: "node-a", serviceAccountName: "agent" }),
    grant(null, "agent", account("lab", "agent"), "patch nodes"),
  );
  await t.create(
    grant(null, "alice", user("alice"), "* *:*"),
    grant(null, "bob", user("bob"), "create,patch,delete configmaps,nodes"),
    grant("lab", "bless", user("bob"), "bless configmaps named it", "use example.com:widgets/big named w"),
  );
  const by = (name) => [{ name: "caller", expression: `request.userInfo.username == '${name}'` }];
  for (const [name, [matchConstraints, matchResources]] of Object.entries(WATCHERS)) {
    await t.create(
      policy(
        name,
        {
          matchConstraints,
          matchConditions: by("alice"),
          validations: [{ expression: "false", message: `<${name}>` }],
        },
        { matchResources, validationActions: ["Warn"] },
      ),
    );
  }

  const READS = {
    caller:
      "request.userInfo.username == 'bob' && 'oncall' in request.userInfo.groups && request.userInfo.uid == 'bob-uid'",
    request:
      "request.operation == 'CREATE' && request.name == 'it' && request.namespace == 'lab' && request.kind.kind == 'ConfigMap' && request.resource.resource == 'configmaps' && request.dryRun && oldObject == null",
    "namespace-object":
      "namespaceObject.metadata.name == 'shop' && namespaceObject.metadata.labels.team == 'red' && namespaceObject.status.phase == 'Active'",
    "own-resource": "authorizer.requestResource.check('bless').allowed()",
    "other-resource":
      "authorizer.group('example.com').resource('widgets').subresource('big').namespace(request.namespace).name('w').check('use').allowed()",
    path: "authorizer.path('/version').check('get').allowed() && !authorizer.path('/metrics').check('get').allowed()",
    "as-account":
      "authorizer.serviceAccount(request.namespace, 'agent').group('').resource('nodes').check('patch').allowed()",
  };
  await t.create(
    Object.entries(READS).flatMap(([name, expression]) => policy(name, { validations: [{ expression }] })),
  );
  const over = (rest, objectSelector) => ({ matchConstraints: { resourceRules: [any(rest)], objectSelector } });
  await t.create(
    policy("frozen", {
      ...over({ operations: ["UPDATE", "DELETE"] }, onlyCase("frozen")),
      validations: [
        { expression: "object == null ? oldObject.data.free == 'yes' : object.data.fixed == oldObject.data.fixed" },
      ],
    }),
    policy("no-namespace", {
      ...over({}, onlyCase("no-namespace")),
      validations: [{ expression: "namespaceObject == null" }],
    }),
    policy("own-node", {
      ...over({ resources: ["nodes"] }),
      matchConditions: by("system:serviceaccount:lab:agent"),
      validations: [{ expression: `${NODE_NAME} == object.metadata.name`, reason: "Forbidden" }],
    }),
  );
  await t.settle(2500);

  const create = (client, body, query = "") => client.post(t.collection(body) + query, body);
  const matched = async (label, pending) => {
    const { code, headers } = await pending;
    await t.settle();
    await t.see(`matched: ${label}`, {
      code,
      policies: Object.keys(WATCHERS).filter((name) => headers.warning?.includes(`<${name}>`)),
    });
  };
  await matched("a plain object in a red namespace", create(alice, configMap("shop", "plain")));
  await matched("a red object in a red namespace", create(alice, configMap("shop", "red", labelled)));
  await matched("a red secret in a plain namespace", create(alice, secret("lab", "red", labelled)));
  await matched(
    "an object stops being red",
    alice.patch(t.path(configMap("shop", "red")), { metadata: { labels: null } }),
  );
  await matched("delete", alice.delete(t.path(configMap("shop", "plain"))));
  await matched("a node", create(alice, node("node-c")));
  await matched("a plain namespace", create(alice, namespace("plain")));
  await matched("a subresource", alice.post("/api/v1/namespaces/lab/serviceaccounts/agent/token", tokenRequest()));
  await matched("a read", alice.get("/api/v1/nodes"));
  await matched("an invalid object", create(alice, configMap("shop", "Not_valid")));
  for (const body of [
    ...policy("new", { validations: [{ expression: "true" }] }),
    webhooks("Validating", "new", await admissionMock(t.space), { name: "a" }),
  ]) {
    await matched(body.kind, create(alice, body, "?dryRun=All"));
  }
  const [API, pods] = ["/apis/authorization.k8s.io/v1", question("get pods in shop")];
  await matched("TokenReview", alice.post(TOKEN_REVIEW, tokenReview("bob-token")));
  await matched("SelfSubjectReview", alice.post("/apis/authentication.k8s.io/v1/selfsubjectreviews", {}));
  await matched("SubjectAccessReview", alice.post(SAR, accessReview({ user: "bob", ...pods })));
  await matched(
    "LocalSubjectAccessReview",
    alice.post(`${API}/namespaces/shop/localsubjectaccessreviews`, { spec: { user: "bob", ...pods } }),
  );
  await matched("SelfSubjectAccessReview", alice.post(`${API}/selfsubjectaccessreviews`, { spec: pods }));
  await matched(
    "SelfSubjectRulesReview",
    alice.post(`${API}/selfsubjectrulesreviews`, { spec: { namespace: "shop" } }),
  );

  for (const name of Object.keys(READS)) {
    for (const [who, ns] of [
      ["bob", "lab"],
      ["bob", "shop"],
      ["admin", "lab"],
    ])
      await t.see(`${name}: ${who} in ${ns}`, create(t.as(who), configMap(ns, "it", inCase(name)), "?dryRun=All"));
  }
  await t.see("namespaceObject is null for a node", create(bob, node("node-d", inCase("no-namespace"))));
  await t.see(
    "namespaceObject is null for a namespace",
    create(t.admin, object("v1", "Namespace", "new", undefined, inCase("no-namespace"))),
  );
  await t.see("namespaceObject is set for a config map", create(bob, configMap("lab", "new", inCase("no-namespace"))));

  const frozen = configMap("lab", "frozen", inCase("frozen", { data: { fixed: "a", free: "no" } }));
  await t.create(frozen);
  await t.see("oldObject: the fixed key changes", bob.patch(t.path(frozen), { data: { fixed: "b" } }));
  await t.see("oldObject: delete too early", bob.delete(t.path(frozen)));
  await t.see("oldObject: the free key changes", bob.patch(t.path(frozen), { data: { free: "yes" } }));
  await t.settle();
  await t.see("oldObject: delete", bob.delete(t.path(frozen)));

  for (const [label, boundObjectRef] of [
    ["pod-bound", { apiVersion: "v1", kind: "Pod", name: "agent" }],
    ["unbound"],
  ]) {
    const { status } = await t.must(
      t.admin.post("/api/v1/namespaces/lab/serviceaccounts/agent/token", tokenRequest({ boundObjectRef })),
    );
    for (const name of ["node-a", "node-b"])
      await t.see(
        `${label} token from node-a labels ${name}`,
        t.bearer(status.token).patch(`/api/v1/nodes/${name}`, { metadata: { labels: { by: label } } }),
      );
  }
}
