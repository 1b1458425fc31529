// What an admission webhook is sent for each kind of write, and which writes reach it.
import {
  accessReview,
  configMap,
  namespace,
  node,
  pod,
  SAR,
  serviceAccount,
  TOKEN_REVIEW,
  tokenRequest,
  tokenReview,
} from "../lib/objects.mjs";
import { admissionMock, grant, intercept, question, user, webhooks } from "./support/access.mjs";

const everything = [intercept({ operations: ["*"], apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"] })];
const outline = (object) =>
  object && {
    kind: object.kind,
    name: object.metadata?.name?.replace(/^made-.+/, "made-…"),
    data: object.data,
    set: ["namespace", "uid", "resourceVersion", "creationTimestamp"].filter((field) => object.metadata?.[field]),
  };

export default async function (t) {
  const refuseReviews = { on: false };
  const mock = await admissionMock(t.space, (hook, { userInfo }) => ({
    allowed: !(refuseReviews.on && hook === "validate" && userInfo.username === "alice"),
  }));
  const matchConditions = [{ name: "alice", expression: "request.userInfo.username in ['alice', 'bob']" }];
  const validating = webhooks("Validating", "all", mock, { name: "validate", rules: everything, matchConditions });
  await t.create(
    namespace("shop"),
    serviceAccount("shop", "ci"),
    pod("shop", "web"),
    node("node-a"),
    grant(null, "alice", user("alice"), "* *:*"),
  );
  await t.create(validating, webhooks("Mutating", "all", mock, { name: "mutate", rules: everything, matchConditions }));
  await t.settle(1500);

  const alice = t.as("alice");
  const whole = async (label, pending) => {
    await t.see(label, pending);
    await t.settle();
    // Upstream may ask again when it retries a write, so repeats are dropped.
    const calls = mock.heard().map(({ hook, request: { uid, object, oldObject, ...rest } }) =>
      JSON.stringify({
        hook,
        ...rest,
        name: rest.name?.replace(/^made-.+/, "made-…"),
        uid: Boolean(uid),
        object: outline(object),
        oldObject: outline(oldObject),
      }),
    );
    await t.see(
      `${label}: sent`,
      [...new Set(calls)].map((call) => JSON.parse(call)),
    );
  };
  const brief = async (label, pending) => {
    const { code } = await pending;
    await t.settle();
    const calls = mock
      .heard()
      .map(({ hook, request: { operation, resource, subResource, kind, namespace: ns, name } }) =>
        [hook, operation, resource.resource, subResource, kind.kind, ns, name].filter(Boolean).join(" "),
      );
    await t.see(label, { code, calls: [...new Set(calls)] });
  };

  const map = configMap("shop", "a", { data: { step: "one" } });
  const maps = t.collection(map);
  await whole("create", alice.post(`${maps}?fieldManager=me`, map));
  await whole("create with generateName", alice.post(maps, { metadata: { generateName: "made-" } }));
  await whole("dry run", alice.post(`${maps}?dryRun=All`, configMap("shop", "dry")));
  await whole("update", alice.put(t.path(map), { ...map, data: { step: "two" } }));
  await whole("patch", alice.patch(t.path(map), { data: { step: "three" } }));
  await whole("delete", alice.delete(t.path(map), { propagationPolicy: "Background" }));
  await whole("create a cluster-scoped object", alice.post("/api/v1/nodes", node("node-b")));
  await whole(
    "eviction",
    alice.post("/api/v1/namespaces/shop/pods/web/eviction?dryRun=All", {
      apiVersion: "policy/v1",
      kind: "Eviction",
      metadata: { name: "web" },
    }),
  );
  await whole(
    "impersonated",
    t.admin.with({ "impersonate-user": "alice", "impersonate-extra-k": "v" }).post(maps, map),
  );

  await brief("get", alice.get(t.path(map)));
  await brief("unauthorized create", t.as("bob").post(maps, configMap("shop", "b")));
  await brief("invalid create", alice.post(maps, configMap("shop", "Not_valid")));
  await brief("create of a taken name", alice.post(maps, map));
  await brief(
    "create in a missing namespace",
    alice.post("/api/v1/namespaces/absent/configmaps", configMap("absent", "a")),
  );
  await brief("patch that changes nothing", alice.patch(t.path(map), {}));
  await brief("delete of a missing object", alice.delete(`${maps}/absent`));
  await brief(
    "apply that creates",
    alice.patch(`${maps}/applied?fieldManager=me`, configMap("shop", "applied"), "apply"),
  );
  await brief("delete of a collection", alice.delete(`${maps}?fieldSelector=metadata.name=applied`));
  await brief("create a namespace", alice.post("/api/v1/namespaces", namespace("lab")));
  await brief("patch a namespace", alice.patch("/api/v1/namespaces/shop", { metadata: { labels: { a: "b" } } }));
  await brief("status", alice.patch("/api/v1/nodes/node-a/status", { status: { phase: "Running" } }));
  await brief("token", alice.post("/api/v1/namespaces/shop/serviceaccounts/ci/token", tokenRequest()));
  await brief("a webhook configuration", alice.patch(t.path(validating), { metadata: { labels: { a: "b" } } }));

  const API = "/apis/authorization.k8s.io/v1";
  const pods = question("get pods in shop");
  const REVIEWS = {
    TokenReview: [TOKEN_REVIEW, tokenReview("bob-token")],
    SelfSubjectReview: ["/apis/authentication.k8s.io/v1/selfsubjectreviews", {}],
    SubjectAccessReview: [SAR, accessReview({ user: "bob", ...pods })],
    LocalSubjectAccessReview: [`${API}/namespaces/shop/localsubjectaccessreviews`, { spec: { user: "bob", ...pods } }],
    SelfSubjectAccessReview: [`${API}/selfsubjectaccessreviews`, { spec: pods }],
    SelfSubjectRulesReview: [`${API}/selfsubjectrulesreviews`, { spec: { namespace: "shop" } }],
  };
  for (const [kind, request] of Object.entries(REVIEWS)) await brief(kind, alice.post(...request));
  await brief("an invalid SubjectAccessReview", alice.post(SAR, accessReview({ user: "bob" })));
  await alice.post(...REVIEWS.TokenReview);
  await t.see(
    "a TokenReview is sent with its token and before its verdict",
    mock.heard().map(({ request: { object } }) => [object.spec.token, object.status?.authenticated ?? false]),
  );
  refuseReviews.on = true;
  for (const [kind, request] of Object.entries(REVIEWS))
    await t.see(`${kind} refused by the validating webhook`, alice.post(...request));
}
