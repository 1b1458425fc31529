// The audit log: policy rules, levels, stages, and what an event says of who did what.
import { readFileSync } from "node:fs";
import { binding, configMap, namespace, role, secret, serviceAccount, tokenRequest } from "../lib/objects.mjs";

const core = (resources, resourceNames) => [{ group: "", resources, resourceNames }];
const RULES = [
  { level: "None", users: ["carol"], verbs: ["list"] },
  { level: "None", nonResourceURLs: ["/healthz*"] },
  { level: "Metadata", nonResourceURLs: ["/version"] },
  { level: "Metadata", resources: core(["secrets"]), omitStages: ["RequestReceived"] },
  { level: "Request", resources: core(["configmaps"], ["named"]) },
  { level: "RequestResponse", resources: core(["configmaps"]), namespaces: ["shop"], omitManagedFields: true },
  { level: "RequestResponse", resources: [...core(["serviceaccounts/token"]), { group: "authentication.k8s.io" }] },
  { level: "Metadata", resources: core(["*/status", "nodes/*"]) },
  { level: "Request", userGroups: ["ops"] },
  { level: "Metadata", resources: [{ group: "rbac.authorization.k8s.io" }], namespaces: [""] },
];

export const prepare = (space) => ({
  flags: {
    "audit-policy-file": space.file("policy.json", {
      apiVersion: "audit.k8s.io/v1",
      kind: "Policy",
      omitStages: ["Panic"],
      rules: RULES,
    }),
    "audit-log-path": space.path("audit.log"),
  },
});

export default async function (t) {
  const { admin } = t;
  const [alice, bob, carol] = ["alice", "bob", "carol"].map(t.as);
  const [SECRETS, MAPS] = ["secrets", "configmaps"].map((resource) => `/api/v1/namespaces/shop/${resource}`);
  const reader = role("shop", "reader", [{ apiGroups: [""], resources: ["secrets"], verbs: ["get"] }]);
  await t.create(
    namespace("shop"),
    secret("shop", "db"),
    serviceAccount("shop", "web"),
    reader,
    binding("shop", "reader", reader, [{ kind: "User", name: "alice" }]),
  );

  const log = () => readFileSync(t.space.path("audit.log"), "utf8");
  const eventsOf = (id) =>
    log()
      .split("\n")
      .slice(0, -1)
      .filter((line) => line.includes(id))
      .map((line) => JSON.parse(line));
  /** The events of one request. A later request that is always logged shows that the log has caught up. */
  async function events(pending) {
    const { headers } = await pending;
    await t.settle(50);
    const marker = await admin.get("/version");
    await t.until(() => eventsOf(marker.headers["audit-id"]).length === 2);
    return eventsOf(headers["audit-id"]);
  }
  const outline = (list) =>
    list.map((e) =>
      [e.stage, e.level, e.requestObject && "request", e.responseObject && "response"].filter(Boolean).join(" "),
    );
  const policyCases = {
    "a rule that omits a stage": () => admin.post(SECRETS, secret("shop", "new", { stringData: { k: "v" } })),
    "the first matching rule wins": () => bob.get(SECRETS),
    "None for a user and a verb": () => carol.get(SECRETS),
    "that user with another verb": () => carol.get(`${SECRETS}/db`),
    "a create has no name for a rule to match": () => admin.post(MAPS, configMap("shop", "named")),
    "a rule by name": () => admin.patch(`${MAPS}/named`, { data: { a: "b" } }),
    "a read has no request body": () => admin.get(MAPS),
    "a refused create has no request body": () => alice.post(MAPS, configMap("shop", "x")),
    "another namespace matches no rule": () => admin.get("/api/v1/namespaces/default/configmaps"),
    "a subresource rule leaves out its resource": () => admin.get("/api/v1/namespaces/shop/serviceaccounts/web"),
    "the status of any resource": () => admin.get("/api/v1/namespaces/shop/status"),
    "any subresource takes in the resource itself": () => admin.get("/api/v1/nodes/none"),
    "a rule by group": () => bob.get("/api"),
    "a path with a wildcard": () => bob.get("/healthz/ping"),
    "the empty namespace means cluster objects": () =>
      admin.get("/apis/rbac.authorization.k8s.io/v1/clusterroles/view"),
    "the empty namespace leaves out objects in a namespace": () => admin.get(t.path(reader)),
    "rules see the caller, not the impersonated user": () => admin.with({ "impersonate-user": "carol" }).get(SECRETS),
    "a watch": () => admin.get(`${MAPS}?watch=true&resourceVersion=0&timeoutSeconds=1`),
    "a bad token": () => t.bearer("nonsense").get(MAPS),
  };
  for (const [label, send] of Object.entries(policyCases))
    await t.see(`policy: ${label}`, events(send()).then(outline));

  const person = (user) => user && { username: user.username, uid: user.uid, groups: user.groups };
  const facts = ({ verb, requestURI, user, impersonatedUser, objectRef, responseStatus, annotations }) => ({
    verb,
    requestURI,
    objectRef,
    user: person(user),
    impersonatedUser: person(impersonatedUser),
    code: responseStatus.code,
    reason: responseStatus.reason,
    decision: annotations?.["authorization.k8s.io/decision"],
  });
  const contentCases = {
    "an allowed read": () => alice.get(`${SECRETS}/db`),
    "a refused list": () => alice.get(`${SECRETS}?limit=5`),
    "a missing object": () => alice.get(`${SECRETS}/none`),
    "a list of one name": () => admin.get(`${SECRETS}?fieldSelector=metadata.name%3Ddb`),
    "a create takes the name from the body": () => admin.post(SECRETS, secret("shop", "made")),
    "a delete of a collection": () => admin.delete(`${SECRETS}?labelSelector=none`),
    "a subresource": () => admin.post("/api/v1/namespaces/shop/serviceaccounts/web/token", tokenRequest()),
    "a named group": () => admin.get("/apis/rbac.authorization.k8s.io/v1/clusterroles/view"),
    "a plain path, anonymously": () => t.anonymous.get("/version"),
    "a bad token": () => t.bearer("nonsense").get(`${SECRETS}/db`),
    impersonation: () => admin.with({ "impersonate-user": "alice", "impersonate-group": "x" }).get(`${SECRETS}/db`),
    "refused impersonation": () => alice.with({ "impersonate-user": "admin" }).get(`${SECRETS}/db`),
  };
  for (const [label, send] of Object.entries(contentCases))
    await t.see(
      `event: ${label}`,
      events(send()).then((list) => facts(list.at(-1))),
    );

  const headers = { "audit-id": "chosen-by-the-client", "user-agent": "tool/1.0", "x-forwarded-for": "192.0.2.1" };
  const [received, complete] = await events(alice.with(headers).get(`${MAPS}/named`));
  await t.see("fields at RequestReceived", Object.keys(received).sort());
  await t.see("header fields", [
    complete.apiVersion,
    complete.kind,
    complete.auditID,
    complete.userAgent,
    complete.sourceIPs,
  ]);
  await t.see(
    "times have microseconds",
    [complete.requestReceivedTimestamp, complete.stageTimestamp].map((time) => /\.\d{6}Z$/.test(time)),
  );
  const [read] = await events(alice.get(`${SECRETS}/db`));
  await t.see("the reason names the binding", read.annotations["authorization.k8s.io/reason"].includes("reader/shop"));
  const [, made] = await events(admin.post(MAPS, configMap("shop", "full", { data: { a: "b" } })));
  await t.see(
    "bodies of a create",
    [made.requestObject, made.responseObject].map(({ kind, data, metadata }) => [
      kind,
      data,
      "uid" in metadata,
      "managedFields" in metadata,
    ]),
  );
  await t.see(
    "body of a patch",
    events(admin.patch(`${MAPS}/full`, { data: { a: null } })).then((list) => list[1].requestObject),
  );

  const issuing = await admin.post("/api/v1/namespaces/shop/serviceaccounts/web/token", tokenRequest());
  const { token } = issuing.body.status;
  const [[, issued], [used]] = [await events(issuing), await events(t.bearer(token).get(SECRETS))];
  await t.see(
    "the use of a token can be traced to its issue",
    used.user.extra["authentication.kubernetes.io/credential-id"][0] ===
      issued.annotations["authentication.kubernetes.io/issued-credential-id"],
  );
  await t.see(
    "bearer tokens of callers are never logged",
    ["alice-token", "admin-token", "nonsense"].filter((text) => log().includes(text)),
  );
}
