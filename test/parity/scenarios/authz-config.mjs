// --authorization-config: several webhooks around RBAC, with match conditions, failure policies, timeouts and cache switches.
import { setTimeout as sleep } from "node:timers/promises";
import { accessReview, SAR, verdict } from "../lib/objects.mjs";
import { grant, group, question } from "./support/access.mjs";

const inNamespace = (name) => `has(request.resourceAttributes) && request.resourceAttributes.namespace == '${name}'`;
const FAILS = "request.extra['absent'][0] == 'a'";

// Each webhook ahead of RBAC looks after the namespace that it is named for.
const AHEAD = {
  closed: { failurePolicy: "Deny" },
  open: {},
  "two-conditions": { conditions: ["'dev' in request.groups", "!request.user.startsWith('system:')"] },
  "closed-error": { failurePolicy: "Deny", conditions: [FAILS] },
  "open-error": { conditions: [FAILS] },
  "error-and-false": { failurePolicy: "Deny", conditions: [FAILS, "false"] },
  selected: {
    conditions: [
      "has(request.resourceAttributes.labelSelector) && request.resourceAttributes.labelSelector.requirements.exists(r, r.key == 'team')",
    ],
  },
  uncached: { cacheAuthorizedRequests: false },
  old: { subjectAccessReviewVersion: "v1beta1", conditions: ["'dev' in request.groups"] },
};

export async function prepare(space) {
  const heard = [];
  const mock = await space.mock(async ({ apiVersion, kind, spec }, request, response) => {
    const hook = request.url.slice(1).split("?")[0];
    heard.push(apiVersion.endsWith("/v1") ? hook : `${hook} ${apiVersion}`);
    const name = spec.resourceAttributes?.name;
    if (hook === "last") return { apiVersion, kind, status: { allowed: spec.user === "friend" } };
    if (name === "slow") await sleep(3500);
    if (name === "broken") response.statusCode = 400;
    return { apiVersion, kind, status: { allowed: name === "allow" || name === "slow", denied: name === "deny" } };
  });
  const webhook = (name, { conditions = [], ...rest }) => ({
    type: "Webhook",
    name,
    webhook: {
      timeout: "2s",
      failurePolicy: "NoOpinion",
      subjectAccessReviewVersion: "v1",
      matchConditionSubjectAccessReviewVersion: "v1",
      connectionInfo: { type: "KubeConfigFile", kubeConfigFile: space.kubeconfig(`${mock.url}/${name}`) },
      matchConditions: conditions.map((expression) => ({ expression })),
      ...rest,
    },
  });
  const ahead = Object.entries(AHEAD).map(([name, { conditions = [], ...rest }]) =>
    webhook(name, { conditions: [inNamespace(name), ...conditions], ...rest }),
  );
  const authorizers = [...ahead, { type: "Node", name: "node" }, { type: "RBAC", name: "rbac" }, webhook("last", {})];
  const file = space.file("authorization.json", {
    apiVersion: "apiserver.config.k8s.io/v1",
    kind: "AuthorizationConfiguration",
    authorizers,
  });
  return { flags: { "authorization-mode": null, "authorization-config": file }, heard };
}

export default async function (t, { heard }) {
  await t.create(grant(null, "dev", group("dev"), "get,list configmaps"));
  const [member, stranger] = [{ user: "ann", groups: ["dev"] }, { user: "dan" }];
  const ask = async (label, who, text, more) => {
    heard.length = 0;
    const { resourceAttributes } = question(text);
    const reply = t.admin.post(SAR, accessReview({ ...who, resourceAttributes: { ...resourceAttributes, ...more } }));
    await t.see(`${label}: ${text}`, reply, (body) => ({
      verdict: verdict(body),
      error: "evaluationError" in body.status,
      asked: [...heard],
    }));
  };

  for (const ns of ["closed", "open"]) {
    for (const name of ["allow", "deny", "pass", "broken", "slow"]) {
      await ask("allowed by RBAC", member, `get configmaps named ${name} in ${ns}`);
      await ask("unknown to RBAC", stranger, `get configmaps named ${name} in ${ns}`);
    }
  }
  await ask("no webhook ahead matches", member, "get configmaps named deny in other");
  await ask("only the last webhook allows", { user: "friend" }, "get configmaps named pass in open");
  await ask("the last webhook comes too late", { user: "friend" }, "get configmaps named deny in open");
  await ask(
    "system:masters comes first",
    { user: "root", groups: ["system:masters"] },
    "get configmaps named deny in closed",
  );
  for (const who of [member, stranger, { user: "system:x", groups: ["dev"] }])
    await ask(`asked by ${who.user}`, who, "get configmaps named deny in two-conditions");
  for (const ns of ["closed-error", "open-error", "error-and-false"])
    await ask("a condition fails", member, `get configmaps named pass in ${ns}`);
  await ask(
    "the condition can be evaluated",
    { ...member, extra: { absent: ["a"] } },
    "get configmaps named pass in closed-error",
  );
  for (const rawSelector of ["team=a", "tier=a"])
    await ask(`selecting ${rawSelector}`, member, "list configmaps named deny in selected", {
      labelSelector: { rawSelector },
    });
  await ask("v1beta1 on the wire, v1 in conditions", member, "get configmaps named deny in old");
  for (const label of ["first time", "second time"]) {
    for (const ns of ["open", "uncached"]) {
      for (const name of ["allow", "deny"]) await ask(label, { user: "eve" }, `get configmaps named ${name} in ${ns}`);
    }
  }

  // alice is in dev; a 404 means that the request was let through.
  for (const ns of ["closed", "open"]) {
    for (const who of ["alice", "carol"]) {
      for (const name of ["deny", "broken"])
        await t.see(`${who} GET ${name} in ${ns}`, t.as(who).get(`/api/v1/namespaces/${ns}/configmaps/${name}`));
    }
  }
}
