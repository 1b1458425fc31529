// SelfSubjectRulesReview: the rules that a caller holds in a namespace.
import { binding, namespace, role } from "../lib/objects.mjs";
import { grant, grants, group, user } from "./support/access.mjs";

const URL = "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews";
const review = (ns, rest) => ({
  apiVersion: "authorization.k8s.io/v1",
  kind: "SelfSubjectRulesReview",
  spec: { namespace: ns },
  ...rest,
});
const summary = ({ status }) => ({
  resources: grants(status.resourceRules),
  urls: grants(status.nonResourceRules),
  incomplete: status.incomplete,
  error: "evaluationError" in status,
});

export default async function (t) {
  const alice = t.as("alice");
  await t.create(namespace("shop"), namespace("lab"));
  await t.see("a user without grants", alice.post(URL, review("shop")), summary);
  await t.see("anonymous", t.anonymous.post(URL, review("shop")));
  await t.see("system:masters", t.admin.post(URL, review("shop")), summary);
  await t.see("a node", t.as("node-a").post(URL, review("shop")), summary);
  await t.see("no namespace", alice.post(URL, review()));
  await t.see("metadata is tolerated", alice.post(URL, review("shop", { metadata: { name: "a" } })));
  await t.see("the reply has no namespace", alice.post(URL, review("shop")), ({ kind, spec }) => ({ kind, spec }));

  const [mixed] = grant(null, "mixed", {}, "get nodes", "get /through-a-role-binding");
  await t.create(
    grant("shop", "own", user("alice"), "get,list pods", "update ,apps:*/scale named web,db"),
    grant("lab", "team", group("dev"), "* secrets"),
    grant(null, "wide", group("dev"), "watch configmaps", "get /metrics"),
    grant("shop", "others", user("bob"), "delete pods"),
    mixed,
    binding("shop", "mixed", mixed, [user("alice")]),
  );
  for (const ns of ["shop", "lab", "absent"])
    await t.see(`with grants, in ${ns}`, alice.post(URL, review(ns)), summary);
  await t.see(
    "impersonated without the group",
    t.admin.with({ "impersonate-user": "alice" }).post(URL, review("lab")),
    summary,
  );

  await t.create(grant("shop", "again", user("alice"), "get,list pods"));
  await t.see("a rule held twice is listed twice", alice.post(URL, review("shop")), ({ status }) =>
    status.resourceRules.filter(({ resources }) => resources.includes("pods")),
  );
  await t.create(binding("lab", "dangling", role("lab", "absent"), [user("alice")]));
  await t.see("own dangling binding", alice.post(URL, review("lab")), summary);
  await t.see("someone else's dangling binding", t.as("carol").post(URL, review("lab")), summary);
  await t.see(
    "kubectl auth can-i --list",
    t
      .kubectl(["auth", "can-i", "--list", "-n", "lab"], { as: "alice" })
      .then(({ ok, stdout }) => ({ ok, secrets: /^secrets /m.test(stdout), pods: /^pods /m.test(stdout) })),
  );
}
