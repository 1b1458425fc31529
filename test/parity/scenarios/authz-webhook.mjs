// A webhook authorizer set by flags between RBAC and ABAC: verdicts, order, failures and caches.
import { setTimeout as sleep } from "node:timers/promises";
import { accessReview, role, SAR, verdict } from "../lib/objects.mjs";
import { ask, grant, grants, question, RBAC, rule, user } from "./support/access.mjs";

// The mock answers by the name of the object asked about.
const STATUS = {
  allow: { allowed: true },
  deny: { allowed: false, denied: true, reason: "said the mock" },
  pass: { allowed: false, reason: "said the mock" },
  both: { allowed: true, denied: true },
  empty: undefined,
};

export async function prepare(space) {
  const seen = new Set();
  const credentials = new Set();
  const mock = await space.mock(({ apiVersion, kind, spec }, request, response) => {
    credentials.add(request.headers.authorization);
    const { name = "pass", verb } = spec.resourceAttributes ?? {};
    const first = !seen.has(name) && seen.add(name);
    if (name === "refuses" || (name === "flaky" && first)) response.statusCode = name === "flaky" ? 500 : 403;
    if (name === "garbage") response.setHeader("content-type", "application/json").end("{not json");
    const allowed = name === "flaky" || name === "refuses" || (verb === "escalate" && spec.user === "alice");
    return response.statusCode === 200
      ? { apiVersion, kind, status: allowed ? STATUS.allow : STATUS[name.split("-")[0]] }
      : {};
  });
  const flags = {
    "authorization-mode": "RBAC,Webhook,ABAC",
    "authorization-policy-file": space.file("abac.jsonl", '{"user":"bob"}'),
    "authorization-webhook-config-file": space.kubeconfig(mock.url, { token: "for-the-mock" }),
    "authorization-webhook-version": "v1",
    "authorization-webhook-cache-authorized-ttl": "6s",
    "authorization-webhook-cache-unauthorized-ttl": "2s",
  };
  return { flags, mock, credentials };
}

export default async function (t, { mock, credentials }) {
  const get = (who, name) => t.as(who).get(`/api/v1/namespaces/default/configmaps/${name}`);
  const calls = (who, name) =>
    mock.calls.filter(({ spec }) => spec.user === who && spec.resourceAttributes?.name === name).length;
  await t.create(grant("default", "maps", user("alice"), "get configmaps"));

  // A 404 means that the request was let through.
  for (const [who, label] of [
    ["alice", "RBAC allows before"],
    ["bob", "ABAC allows after"],
    ["carol", "nobody else allows"],
    ["admin", "system:masters"],
  ]) {
    for (const name of [...Object.keys(STATUS), "refuses", "garbage"]) {
      await t.see(`${label}, webhook: ${name}`, get(who, name));
      const review = accessReview({
        user: who,
        groups: who === "admin" ? ["system:masters"] : [],
        ...question(`get configmaps named ${name} in default`),
      });
      await t.see(`${label}, webhook: ${name}, as a review`, t.admin.post(SAR, review), (body) => [
        verdict(body),
        "evaluationError" in body.status,
      ]);
    }
    await t.see(`${label}: the webhook was asked`, calls(who, "deny") > 0);
  }
  await t.see("the kubeconfig's token is presented", [...credentials]);
  for (const name of ["deny", "pass"])
    await t.see(
      `the reason of a ${name} reaches the caller`,
      (await get("carol", name)).body.message.includes("said the mock"),
    );
  await t.see("a 500 is tried again", get("carol", "flaky"));
  await t.see("calls for the 500", calls("carol", "flaky"));
  const before = calls("carol", "refuses");
  await get("carol", "refuses");
  await t.see("a 403 is neither retried nor cached", calls("carol", "refuses") - before);

  const round = async (label) => {
    const names = ["allow-cached", "deny-cached", "pass-cached"];
    for (const name of [...names, ...names]) await get("carol", name);
    await t.see(
      `calls for allow, deny and no opinion: ${label}`,
      names.map((name) => calls("carol", name)),
    );
  };
  await round("asked twice");
  await sleep(3000);
  await round("after the short lifetime");
  await sleep(3500);
  await round("after the long lifetime");
  for (const extra of ["a", "a", "b"])
    await t.admin.post(SAR, accessReview({ user: "dan", extra: { k: [extra] }, ...question("get pods named allow") }));
  await t.see("extra is part of the cache key", calls("dan", "allow"));
  const long = `allow-${"x".repeat(10_000)}`;
  for (let i = 0; i < 2; i++)
    await t.admin.post(SAR, accessReview({ user: "dan", ...question(`get pods named ${long}`) }));
  await t.see("a very long question is not cached", calls("dan", long));
  await ask(t, "a URL", "dan", "get /metrics");

  const rules = t
    .as("carol")
    .post("/apis/authorization.k8s.io/v1/selfsubjectrulesreviews", { spec: { namespace: "default" } });
  await t.see("rules review is incomplete", rules, ({ status }) => ({
    resources: grants(status.resourceRules),
    incomplete: status.incomplete,
    error: "evaluationError" in status,
  }));
  for (const who of ["alice", "carol"]) {
    await t.create(grant("default", `author-${who}`, user(who), `create ${RBAC}:roles`));
    await t.see(
      `${who} escalates, which the webhook allows to alice`,
      t.as(who).post(t.collection(role("default")), role("default", who, [rule("get secrets")])),
    );
  }
}
