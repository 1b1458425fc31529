// Validation and defaulting of roles, cluster roles and their bindings.
import { binding, role } from "../lib/objects.mjs";
import { account, group, RBAC, rule, seeFaults, user } from "./support/access.mjs";

const pods = rule("get pods");
const RULES = {
  "a plain rule": [pods],
  "no rules": undefined,
  "an empty list": [],
  "an empty rule": [{}],
  "no verbs": [{ ...pods, verbs: [] }],
  "no groups": [{ ...pods, apiGroups: undefined }],
  "no resources": [{ ...pods, resources: [] }],
  "second rule at fault": [pods, { ...pods, verbs: undefined }],
  "unknown words": [rule("Frob No_Group:Thing/x/y named a/b")],
  "an empty verb": [{ ...pods, verbs: [""] }],
  repeats: [rule("list,get,get pods"), rule("list,get,get pods")],
  "a URL": [rule("get /metrics")],
  "a URL without a slash": [{ verbs: ["get"], nonResourceURLs: ["metrics"] }],
  "a URL beside resources": [{ ...pods, nonResourceURLs: ["/a"] }],
  "a URL beside names": [{ ...rule("get /a"), resourceNames: ["a"] }],
  "verbs as a string": [{ ...pods, verbs: "get" }],
};
const NAMES = ["system:Upper_case name!", "x".repeat(300), "", ".", "..", "...", "a/b", "a%b"];
const AGGREGATION = {
  "no selectors": {},
  "an empty selector": { clusterRoleSelectors: [{}] },
  "In without values": { clusterRoleSelectors: [{ matchExpressions: [{ key: "a", operator: "In" }] }] },
  "an unknown operator": { clusterRoleSelectors: [{ matchExpressions: [{ key: "a", operator: "Near" }] }] },
};
const SUBJECTS = {
  user: user("Any name/at:all"),
  group: group("g"),
  account: account("absent", "ci"),
  "account without namespace": account(undefined, "ci"),
  "account with a bad name": account("a", "Not_valid"),
  "account with a bad namespace": account("Not_valid", "ci"),
  "account in the RBAC group": { ...account("a", "ci"), apiGroup: RBAC },
  "user in another group": { ...user("u"), apiGroup: "example.com" },
  "group in another group": { ...group("g"), apiGroup: "example.com" },
  "user with a namespace": { ...user("u"), namespace: "a" },
  "no name": user(""),
  "no kind": { name: "u" },
  "kind in lower case": { kind: "user", name: "u" },
};
const REFERENCES = {
  "no group": { kind: "ClusterRole", name: "view" },
  "another group": { apiGroup: "example.com", kind: "ClusterRole", name: "view" },
  "a Role": { kind: "Role", name: "absent" },
  "an unknown kind": { kind: "Policy", name: "view" },
  "no kind": { name: "view" },
  "no name": { kind: "ClusterRole" },
  "a bad name": { kind: "ClusterRole", name: "a/b" },
  none: undefined,
};

export default async function (t) {
  const attempt = (label, body, pick) =>
    seeFaults(t, `${body.kind}, ${label}`, t.admin.post(`${t.collection(body)}?dryRun=All`, body), pick);
  const view = role(null, "view");
  for (const ns of ["default", null]) {
    for (const [label, rules] of Object.entries(RULES))
      await attempt(label, role(ns, "it", rules), (body) => body.rules);
    for (const name of NAMES) {
      for (const body of [role(ns, name), binding(ns, name, view)]) await attempt(`named "${name.slice(0, 24)}"`, body);
    }
    for (const [label, subject] of Object.entries(SUBJECTS))
      await attempt(`subject: ${label}`, binding(ns, "it", view, [subject]), (body) => body.subjects);
    await attempt("no subjects", binding(ns, "it", view, []), (body) => body.subjects);
    await attempt("a subject twice", binding(ns, "it", view, [user("u"), user("u")]), (body) => body.subjects);
    for (const [label, roleRef] of Object.entries(REFERENCES))
      await attempt(`roleRef: ${label}`, { ...binding(ns, "it", view), roleRef }, (body) => body.roleRef);

    const stored = binding(ns, "stored", view, [user("u")]);
    await t.create(stored);
    for (const [label, change] of Object.entries({
      "another role": { roleRef: { ...stored.roleRef, name: "edit" } },
      "another kind": { roleRef: { ...stored.roleRef, kind: "Role" } },
      "the same role without its group": { roleRef: { kind: "ClusterRole", name: "view" } },
      "other subjects": { subjects: [group("g")] },
      "a bad subject": { subjects: [user("")] },
    }))
      await seeFaults(
        t,
        `${stored.kind}, update to ${label}`,
        t.admin.put(t.path(stored), { ...stored, ...change }),
        ({ roleRef, subjects }) => ({ roleRef, subjects }),
      );
    await seeFaults(
      t,
      `${stored.kind}, patch to another role`,
      t.admin.patch(t.path(stored), { roleRef: { name: "edit" } }),
    );
    await t.see(
      `${stored.kind}, strategic patch replaces subjects`,
      t.admin.patch(t.path(stored), { subjects: [user("v")] }, "strategic"),
      (body) => body.subjects,
    );

    for (const body of [role(ns, "put", [pods]), binding(ns, "put", view)]) {
      await t.see(`${body.kind}, PUT creates`, t.admin.put(t.path(body), body));
      await t.see(`${body.kind}, PUT again`, t.admin.put(t.path(body), body));
      await t.see(`${body.kind}, POST of a taken name`, t.admin.post(t.collection(body), body));
      await t.see(`${body.kind}, delete`, t.admin.delete(t.path(body)), ({ kind, status }) => ({ kind, status }));
    }
  }
  for (const [label, aggregationRule] of Object.entries(AGGREGATION))
    await attempt(
      `aggregation with ${label}`,
      role(null, "it", [], { aggregationRule }),
      (body) => body.aggregationRule,
    );
  await attempt(
    "aggregation is not a field",
    role("default", "it", [], { aggregationRule: { clusterRoleSelectors: [{}] } }),
    (body) => "aggregationRule" in body,
  );
  await attempt(
    "a namespace is dropped",
    { ...view, metadata: { name: "it", namespace: "default" } },
    (body) => body.metadata.namespace,
  );
  await attempt("in a missing namespace", role("absent", "it"));
}
