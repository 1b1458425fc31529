// SubjectAccessReview and its local and self forms: validation, selectors, replies and who may ask.
import { namespace, verdict } from "../lib/objects.mjs";
import { grant, group, question, seeFaults, user } from "./support/access.mjs";

const API = "/apis/authorization.k8s.io/v1";
const KINDS = {
  SubjectAccessReview: `${API}/subjectaccessreviews`,
  LocalSubjectAccessReview: `${API}/namespaces/shop/localsubjectaccessreviews`,
  SelfSubjectAccessReview: `${API}/selfsubjectaccessreviews`,
};
const review = (kind, spec, rest) => ({ apiVersion: "authorization.k8s.io/v1", kind, spec, ...rest });
const pods = question("list pods in shop");
const selecting = (selectors) => ({ resourceAttributes: { ...pods.resourceAttributes, ...selectors } });

const SPECS = {
  allowed: pods,
  "not allowed": question("list secrets in shop"),
  "another namespace": question("list pods in lab"),
  "no namespace": question("list pods"),
  "any version": selecting({ version: "v9" }),
  "a URL": question("get /metrics"),
  "no attributes": {},
  "both attributes": { ...pods, ...question("get /metrics") },
  "empty resource attributes": { resourceAttributes: {} },
  "empty URL attributes": { nonResourceAttributes: {} },
};
const METADATA = {
  empty: {},
  "a name": { name: "a" },
  labels: { labels: { a: "b" } },
  "namespace shop": { namespace: "shop" },
  "namespace lab": { namespace: "lab" },
};
const requirement = (operator, values, key = "a") => ({ requirements: [{ key, operator, values }] });
const SELECTORS = {
  raw: { rawSelector: "a=b" },
  "raw that does not parse": { rawSelector: "&&" },
  empty: {},
  "raw and requirements": { rawSelector: "a=b", ...requirement("In", ["b"]) },
  In: requirement("In", ["b"]),
  "In with two values": requirement("In", ["b", "c"]),
  "In without values": requirement("In"),
  Exists: requirement("Exists"),
  "Exists with values": requirement("Exists", ["b"]),
  "unknown operator": requirement("Near", ["b"]),
  "no key": requirement("In", ["b"], ""),
  "odd key": requirement("In", ["b"], "a b"),
};

export default async function (t) {
  await t.create(
    namespace("shop"),
    grant("shop", "pods", user("alice"), "list pods"),
    grant("shop", "ops", group("ops"), "get secrets"),
    grant(null, "metrics", user("alice"), "get /metrics"),
  );
  for (const [kind, url] of Object.entries(KINDS)) {
    const self = kind.startsWith("Self");
    const send = (spec, rest, query = "") =>
      (self ? t.as("alice") : t.admin).post(url + query, review(kind, self ? spec : { user: "alice", ...spec }, rest));
    for (const [label, spec] of Object.entries(SPECS)) await seeFaults(t, `${kind}: ${label}`, send(spec), verdict);
    for (const [label, metadata] of Object.entries(METADATA))
      await seeFaults(t, `${kind}: metadata with ${label}`, send(pods, { metadata }), verdict);
    await t.see(
      `${kind}: a status sent along is ignored`,
      send(question("list secrets in shop"), { status: { allowed: true } }),
      verdict,
    );
    await t.see(`${kind}: dry run`, send(pods, {}, "?dryRun=All"), verdict);
    await t.see(
      `${kind}: shape of a no`,
      send(question("list secrets in shop")),
      ({ apiVersion, kind, metadata, spec, status }) => ({
        apiVersion,
        kind,
        namespace: metadata.namespace,
        uid: "uid" in metadata,
        spec,
        status,
      }),
    );
    await t.see(`${kind}: a yes has a reason`, send(pods), ({ status }) => Object.keys(status).sort());
    await seeFaults(t, `${kind}: no user and no groups`, send({ ...pods, user: undefined }), verdict);
    await seeFaults(
      t,
      `${kind}: about another user's group`,
      send({ ...question("get secrets in shop"), user: undefined, groups: ["ops"] }),
      verdict,
    );
    await t.see(
      `${kind}: without kind and apiVersion`,
      send(pods, { kind: undefined, apiVersion: undefined }),
      verdict,
    );
    await t.see(`${kind}: body of another kind`, send(pods, { kind: "SelfSubjectRulesReview" }), verdict);
  }

  const about = (spec) => t.admin.post(KINDS.SubjectAccessReview, review("SubjectAccessReview", spec));
  for (const field of ["fieldSelector", "labelSelector"]) {
    for (const [label, selector] of Object.entries(SELECTORS)) {
      await seeFaults(
        t,
        `${field}: ${label}`,
        about({ user: "alice", ...selecting({ [field]: selector }) }),
        (body) => [verdict(body), "evaluationError" in body.status],
      );
    }
  }
  await t.create(grant("shop", "named", user("dan"), "list pods named web"));
  await t.see(
    "a selector on the name is not a name",
    about({ user: "dan", ...selecting({ fieldSelector: { rawSelector: "metadata.name=web" } }) }),
    verdict,
  );
  await t.see("the name itself", about({ user: "dan", ...selecting({ name: "web" }) }), verdict);
  await t.see(
    "uid and extra come back",
    about({ user: "alice", uid: "u", extra: { k: ["v"] }, ...pods }),
    ({ spec }) => spec,
  );
  await t.see(
    "about system:masters",
    about({ groups: ["system:masters"], ...question("frobnicate widgets") }),
    verdict,
  );
  await t.see(
    "about a user called system:masters",
    about({ user: "system:masters", ...question("frobnicate widgets") }),
    verdict,
  );

  await t.create(
    grant("shop", "local", user("bob"), "create authorization.k8s.io:localsubjectaccessreviews,subjectaccessreviews"),
  );
  await t.create(grant(null, "global", user("alice"), "create authorization.k8s.io:subjectaccessreviews"));
  for (const [who, client] of Object.entries({
    anonymous: t.anonymous,
    "any user": t.as("carol"),
    "local reviewer": t.as("bob"),
    "cluster reviewer": t.as("alice"),
    node: t.as("node-a"),
  })) {
    for (const [kind, url] of Object.entries(KINDS))
      await t.see(`${who} sends a ${kind}`, client.post(url, review(kind, { user: "alice", ...pods })), verdict);
  }
  const local = (client, ns) =>
    client.post(
      `${API}/namespaces/${ns}/localsubjectaccessreviews`,
      review("LocalSubjectAccessReview", { user: "alice", ...question(`list pods in ${ns}`) }),
    );
  await t.see("local reviewer in another namespace", local(t.as("bob"), "default"));
  await t.see("local review in a missing namespace", local(t.admin, "absent"), verdict);
  for (const who of ["alice", "carol"]) {
    await t.see(
      `self review while impersonating ${who}`,
      t.admin
        .with({ "impersonate-user": who })
        .post(KINDS.SelfSubjectAccessReview, review("SelfSubjectAccessReview", pods)),
      verdict,
    );
  }
  for (const args of ["list pods -n shop", "list pods -A", "get pods/web -n shop", "get /metrics"]) {
    await t.see(
      `kubectl auth can-i ${args}`,
      t.kubectl(["auth", "can-i", ...args.split(" ")], { as: "alice" }).then(({ ok }) => ok),
    );
  }
}
