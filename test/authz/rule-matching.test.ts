import { describe, expect, it } from "vitest";
import { ruleAllows } from "../../src/authz/rbac/rule-matching.ts";
import { actionOf } from "./support.ts";

const getPods = (rest) => ({ verbs: ["get"], apiGroups: [""], resources: ["pods"], ...rest });
const getUrl = (url) => ({ verbs: ["get"], nonResourceURLs: [url] });

describe.each([
  {
    rule: getPods({}),
    grants: ["get pods", "get pods shop/web"],
    withholds: ["list pods", "GET pods", "* pods", "get Pods", "get *", "get pods.apps", "get pods/log", "get /pods"],
  },
  { rule: getPods({ verbs: ["*"] }), grants: ["escalate pods", " pods"], withholds: ["get secrets"] },
  { rule: getPods({ apiGroups: ["*"] }), grants: ["get pods", "get pods.apps"], withholds: ["get jobs.batch"] },
  { rule: getPods({ resources: ["*"] }), grants: ["get secrets", "get pods/log"], withholds: ["get /", "get a.apps"] },
  { rule: getPods({ resources: ["pods/log"] }), grants: ["get pods/log"], withholds: ["get pods", "get nodes/log"] },
  { rule: getPods({ resources: ["*/scale"] }), grants: ["get a/scale"], withholds: ["get a", "get scale", "get a/b"] },
  { rule: getPods({ resources: ["pods/*"] }), grants: ["get pods/*"], withholds: ["get pods", "get pods/log"] },
  { rule: getPods({ resources: ["*/*"] }), grants: ["get pods/*"], withholds: ["get pods", "get pods/log"] },
  { rule: getPods({ resourceNames: ["web"] }), grants: ["get pods web"], withholds: ["get pods", "get pods web2"] },
  { rule: getPods({ resourceNames: ["*"] }), grants: ["get pods *"], withholds: ["get pods", "get pods web"] },
  { rule: getPods({ resourceNames: [""] }), grants: ["get pods"], withholds: ["get pods web"] },
  { rule: getPods({ resourceNames: [] }), grants: ["get pods", "get pods web"], withholds: ["list pods"] },
  { rule: getUrl("/logs"), grants: ["get /logs"], withholds: ["get /logs/", "get /logsx", "post /logs", "get logs"] },
  { rule: getUrl("/logs/*"), grants: ["get /logs/", "get /logs/a/b"], withholds: ["get /logs"] },
  { rule: getUrl("/logs**"), grants: ["get /logs", "get /logsx"], withholds: ["get /log"] },
  { rule: getUrl("/*/a"), grants: ["get /*/a"], withholds: ["get /b/a"] },
  { rule: getUrl("*"), grants: ["get /", "get /a"], withholds: ["get pods"] },
  { rule: getPods({ verbs: null }), grants: [], withholds: ["get pods"] },
  { rule: { verbs: ["*"] }, grants: [], withholds: ["get pods", "get pods/log", "get /"] },
])("the rule $rule", ({ rule, grants, withholds }) => {
  it("grants what it says and no more", () => {
    expect([...grants, ...withholds].filter((asked) => ruleAllows(rule, actionOf(asked)))).toEqual(grants);
  });
});
