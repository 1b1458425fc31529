// Which questions a single RBAC rule matches.
import { ask, grant, user } from "./support/access.mjs";

const RULES = {
  "get pods": [
    "get pods",
    "get pods in shop",
    "get pods named web in shop",
    "list pods",
    "get secrets",
    "get apps:pods",
    "get pods/log",
    "GET pods",
    "get Pods",
    "get pod",
    "* pods",
    "get *",
    "get *:pods",
    "get /pods",
  ],
  "* pods": ["get pods", "deletecollection pods", "frobnicate pods", "* pods", "get pods/log", "get secrets"],
  "get *": ["get pods", "get pods/log", "get widgets", "get *", "get apps:deployments", "list pods", "get /healthz"],
  "get *:pods": ["get pods", "get metrics.k8s.io:pods", "get *:pods", "get apps:deployments"],
  "* *:*": ["escalate rbac.authorization.k8s.io:roles", "create pods/exec named web in shop", "* *:*", "get /healthz"],
  "get pods/log": ["get pods/log", "get pods", "get pods/exec", "get nodes/log", "get pods/Log", "get log"],
  "get ,apps:*/scale": [
    "get apps:deployments/scale",
    "get replicationcontrollers/scale",
    "get apps:deployments",
    "get apps:deployments/status",
    "get apps:scale",
    "get batch:jobs/scale",
    "get apps:deployments/rescale",
  ],
  "get pods/*": ["get pods/log", "get pods", "get pods/*"],
  "get */*": ["get pods/log", "get pods", "get pods/*"],
  "get pod*": ["get pods", "get pod*"],
  "get* pods": ["get pods", "get* pods"],
  "get *.k8s.io:*": ["get storage.k8s.io:csinodes", "get *.k8s.io:csinodes"],
  "GET Apps:Deployments": ["get apps:deployments", "GET Apps:Deployments", "GET apps:Deployments"],
  "get,list ,apps:pods,deployments": ["list apps:pods", "get deployments", "watch pods", "get batch:pods"],
  "* secrets named a,b": [
    "get secrets named a",
    "delete secrets named b in shop",
    "get secrets named c",
    "get secrets named A",
    "get secrets named ab",
    "get secrets",
    "list secrets",
    "list secrets named a",
    "watch secrets",
    "watch secrets named a",
    "create secrets",
    "create secrets named a",
    "deletecollection secrets",
    "get secrets named *",
  ],
  "get secrets named *": ["get secrets named a", "get secrets", "get secrets named *"],
  "get secrets named a*": ["get secrets named ab", "get secrets named a*"],
  "create pods/exec named web": ["create pods/exec named web", "create pods/exec named db", "create pods named web"],
  "use policy:widgets": ["use policy:widgets", "get policy:widgets"],
  "get /metrics": [
    "get /metrics",
    "get /metrics/",
    "get /metrics/slis",
    "get /Metrics",
    "get /metricsx",
    "post /metrics",
    "GET /metrics",
    "get metrics",
  ],
  "get /logs/*": ["get /logs/", "get /logs/a", "get /logs/a/b", "get /logs", "get /logsx"],
  "get /logs*": ["get /logs", "get /logsx", "get /logs/a", "get /log"],
  "get /logs/**": ["get /logs/a", "get /logs"],
  "get /a/*/c": ["get /a/b/c", "get /a/*/c"],
  "* /*": ["put /anything", "get /", "get pods"],
  "post,put /a,/b": ["put /a", "post /b", "create /a", "put /c"],
};

export default async function (t) {
  const cases = Object.entries(RULES).map(([text, questions], i) => ({ text, questions, name: `user-${i}` }));
  await t.create(cases.flatMap(({ text, name }) => grant(null, name, user(name), text)));
  for (const { text, questions, name } of cases) {
    for (const asked of questions) await ask(t, `rule [${text}]`, name, asked);
  }

  const [anyPath, bound] = grant(null, "any-path", user("any-path"));
  await t.create({ ...anyPath, rules: [{ verbs: ["get"], nonResourceURLs: ["*"] }] }, bound);
  for (const asked of ["get /", "get /a/b", "post /a", "get pods"])
    await ask(t, "a bare * as the URL", "any-path", asked);

  await t.create(grant(null, "two", user("two"), "get pods", "list secrets"));
  for (const asked of ["get pods", "list secrets", "list pods", "get secrets"])
    await ask(t, "two rules do not mix", "two", asked);

  await t.create(grant(null, "empty-name", user("empty-name"), "list,get secrets named ,a"));
  for (const asked of ["list secrets", "get secrets named a", "get secrets named b"])
    await ask(t, "an empty resource name", "empty-name", asked);
}
