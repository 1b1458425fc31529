import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { check } from "../../../src/analysis/check/check.ts";
import { suggest } from "../../../src/analysis/check/suggest/suggest.ts";
import { AccessModel } from "../../../src/analysis/shared/access-model.ts";
import { resourceAttributesFor } from "../../../src/model/attributes.ts";
import { modelOf } from "../../support/access-model.ts";
import { binding, granted, role } from "../cluster-objects.ts";
import { randomModel } from "../reach/random-clusters.ts";

const ENFORCE = "pod-security.kubernetes.io/enforce";
const user = (name) => ({ kind: "User", name });
const account = (name) => ({ kind: "ServiceAccount", namespace: "prod", name });
const rule = (verbs, resources) => ({ verbs: verbs.split(" "), apiGroups: [""], resources: resources.split(" ") });
const object = (kind, namespace, name, rest = {}) => ({
  apiVersion: "v1",
  kind,
  ...rest,
  metadata: { namespace, name, ...rest.metadata },
});
const pod = (name, spec = {}, container = {}) =>
  object("Pod", "prod", name, {
    spec: { nodeName: "n1", containers: [{ name: "app", image: "app", ...container }], ...spec },
  });
const request = (username, verb, resource) => ({
  user: { username, groups: ["system:authenticated"] },
  action: resourceAttributesFor(verb, resource, { group: "", namespace: "prod" }),
});
const rulesOf = (goal, allowed = [], namespaces = undefined) => ({
  rules: [{ name: "r", goal, namespaces, allowed: allowed.map((subject) => ({ subject })) }],
});
const SECRETS = rulesOf("read-secrets", [], ["prod"]);
const BASE = [object("Namespace", undefined, "prod"), object("Node", undefined, "n1")];
const BOSS = binding("", "boss", ["ClusterRole", "cluster-admin"], [account("boss")]);

function suggestFor(cluster, rules, options = {}) {
  const model = Array.isArray(cluster) ? modelOf([...BASE, ...cluster.flat()]) : cluster;
  expect(model.inventory.problems).toEqual([]);
  const ask = (each) => check(each, rules, { now: 0 });
  const answer = ask(model);
  const found = suggest(model, answer, { ask, clock: { now: () => 0 }, timeLimit: 1, ...options });
  const texts = (edits) => edits.map(({ text }) => text);
  return { ...found, answer, singles: texts(found.ranked), together: texts(found.set.edits) };
}

describe("permissions", () => {
  test("an edit that ends more comes first, and of equals the smaller", () => {
    const { ranked, together } = suggestFor(
      [
        role("prod", "reader", [rule("get", "pods"), rule("get list", "configmaps secrets")]),
        binding("prod", "readers", ["Role", "reader"], [user("a"), user("b")]),
      ],
      SECRETS,
    );
    expect(ranked.map(({ ends, text }) => `${ends.length}: ${text}`)).toEqual([
      "2: drop secrets from the rule (get, list on configmaps, secrets) of Role prod/reader",
      "2: remove the rule (get, list on configmaps, secrets) from Role prod/reader",
      "1: remove User a from RoleBinding prod/readers",
      "1: remove User b from RoleBinding prod/readers",
    ]);
    expect([together, ranked[0].origin]).toEqual([[ranked[0].text], { from: "file", file: "test.yaml", line: 3 }]);
  });

  test("only the verb that opens the way is dropped", () => {
    const { together } = suggestFor([granted("prod", "r", user("a"), rule("get list create", "pods"))], SECRETS);
    expect(together).toEqual(["drop create from the rule (get, list, create on pods) of Role prod/r"]);
  });

  test("two ways to one goal take two edits, and neither is offered alone", () => {
    const ways = [
      granted("prod", "x", user("a"), rule("get", "secrets")),
      granted("prod", "y", user("a"), rule("create", "pods")),
    ];
    const { singles, set } = suggestFor(ways, SECRETS);
    expect([singles, set.edits.length, set.remaining]).toEqual([[], 2, []]);
  });

  test("a default role is never edited, though a rule that is aggregated into it is", () => {
    const bound = (name) => binding("prod", "b", ["ClusterRole", name], [user("a")]);
    expect(suggestFor([bound("edit")], SECRETS).singles).toEqual(["remove User a from RoleBinding prod/b"]);
    const extra = role("", "extra", [rule("get", "secrets")]);
    extra.metadata.labels = { "rbac.authorization.k8s.io/aggregate-to-view": "true" };
    const { singles } = suggestFor([bound("view"), extra], SECRETS);
    expect(singles).toContain("remove the rule (get on secrets) from ClusterRole extra");
  });

  test("the copy that a cluster keeps in an aggregating role goes with its source", () => {
    const part = role("", "part", [rule("get", "secrets")]);
    part.metadata.labels = { into: "whole" };
    const whole = {
      ...role("", "whole", part.rules),
      aggregationRule: { clusterRoleSelectors: [{ matchLabels: { into: "whole" } }] },
    };
    const users = binding("prod", "b", ["ClusterRole", "whole"], [user("a"), user("b")]);
    expect(suggestFor([part, whole, users], SECRETS).together).toEqual([
      "remove the rule (get on secrets) from ClusterRole part",
    ]);
  });

  test("what the rules allow is taken away last, and that is said", () => {
    const thieves = ["a", "b"].map((name) =>
      granted("prod", name, user(name), rule("create", "serviceaccounts/token")),
    );
    const { ranked, together } = suggestFor([BOSS, ...thieves], rulesOf("cluster-admin", ["sa/prod/boss"]));
    expect(together.join()).not.toContain("boss");
    expect(ranked.at(-1)).toMatchObject({
      text: "remove ServiceAccount prod/boss from ClusterRoleBinding boss",
      takesAllowed: [{ subject: "sa/prod/boss" }],
    });
  });

  test("what no edit ends is named", () => {
    const reader = pod("web", {}, { envFrom: [{ secretRef: { name: "db" } }] });
    const { set } = suggestFor(
      [reader, granted("prod", "r", user("a"), rule("get", "secrets"))],
      rulesOf("read-secrets", ["sa/prod/*"], ["prod"]),
    );
    expect(set).toMatchObject({ ends: ["r user/a"], remaining: ["r node/n1"], edits: [expect.anything()] });
  });
});

describe("pods", () => {
  const NODE = rulesOf("node");
  const creator = granted("prod", "r", user("a"), rule("create", "pods"));

  test("a label comes first, unless it would keep a pod from starting", () => {
    const label = `label Namespace prod with ${ENFORCE}=baseline`;
    expect(suggestFor([creator], NODE).together).toEqual([label]);
    const { ranked, together } = suggestFor([creator, pod("agent", { hostNetwork: true })], NODE);
    expect(together).not.toContain(label);
    expect(ranked.at(-1)).toMatchObject({ text: label, refusesPods: [{ name: "agent" }] });
  });

  const mount = (path) => [
    { volumes: [{ name: "host", hostPath: { path } }] },
    { volumeMounts: [{ name: "host", mountPath: "/h" }] },
  ];
  test.each([
    [
      "drop privileged from the container app of Pod prod/agent",
      { hostNetwork: true },
      { securityContext: { privileged: true } },
    ],
    [
      "drop the capability SYS_MODULE from the container app of Pod prod/agent",
      {},
      { securityContext: { capabilities: { add: ["CHOWN", "SYS_MODULE"] } } },
    ],
    ["drop the volume host from Pod prod/agent", ...mount("/")],
  ])("a way that needs no permission ends by: %s", (text, spec, container) => {
    const { together, set } = suggestFor([pod("agent", { serviceAccountName: "agent", ...spec }, container)], NODE);
    expect([together, set.remaining]).toEqual([[text], []]);
  });

  test("a token can be taken from the pod that is entered", () => {
    const objects = [
      BOSS,
      pod("boss", { serviceAccountName: "boss" }),
      granted("prod", "r", user("a"), rule("create", "pods/exec")),
    ];
    const { singles } = suggestFor(objects, rulesOf("cluster-admin", ["sa/prod/boss", "node/*"]));
    expect(singles).toContain(
      "set automountServiceAccountToken: false in Pod prod/boss, if it needs no access to the API",
    );
    expect(singles[0]).toMatch(/User a|pods\/exec/);
  });
});

describe("an audit log", () => {
  const objects = [
    role("prod", "reader", [rule("get", "secrets")]),
    binding("prod", "readers", ["Role", "reader"], [user("a"), user("b"), user("backup")]),
  ];
  const rules = rulesOf("read-secrets", [], ["prod"]);
  const used = request("backup", "get", "secrets");

  test("puts last the edits that break a request, and names it", () => {
    expect(suggestFor(objects, rules).ranked[0].ends).toHaveLength(3);
    const { ranked, set } = suggestFor(objects, rules, { requests: [used, request("a", "get", "pods")] });
    expect(ranked.map(({ ends, breaks }) => [ends.length, breaks])).toEqual([
      [1, []],
      [1, []],
      [3, [used]],
      [1, [used]],
    ]);
    expect(set).toMatchObject({ remaining: [], breaks: [used] });
  });

  test("a request that another grant still allows is not broken", () => {
    const other = granted("prod", "zz", user("backup"), rule("get", "secrets"));
    const { ranked } = suggestFor([...objects, other], rulesOf("read-secrets", ["user/backup"], ["prod"]), {
      requests: [used],
    });
    expect(ranked[0]).toMatchObject({ text: expect.stringContaining("remove the rule"), breaks: [] });
  });
});

test("when the time is over, one more question proves what was found", () => {
  const model = modelOf([
    ...BASE,
    ...["a", "b", "c"].flatMap((name) => granted("prod", name, user(name), rule("get list", "secrets"))),
  ]);
  let [time, questions] = [0, 0];
  const ask = (each) => {
    questions++;
    return check(each, SECRETS, { now: 0 });
  };
  const { set, timedOut, ranked } = suggestFor(model, SECRETS, { ask, clock: { now: () => time++ }, timeLimit: 1 });
  expect({ questions, timedOut, ranked, remaining: set.remaining }).toEqual({
    questions: 1,
    timedOut: true,
    ranked: [],
    remaining: [],
  });
});

test("a set that the time cut short drops the edits that have ended nothing yet", () => {
  const reads = rule("get", "secrets");
  const model = modelOf([
    ...BASE,
    ...granted("prod", "a", user("a"), reads),
    ...Array.from({ length: 60 }, (_, index) => granted("prod", `b${index}`, user("b"), reads)).flat(),
  ]);
  const within = (timeLimit) => {
    let questions = 0;
    const ask = (each) => {
      questions++;
      return check(each, SECRETS, { now: 0 });
    };
    return suggestFor(model, SECRETS, { ask, clock: { now: () => questions }, timeLimit });
  };
  const { set, together, timedOut } = within(12);
  expect([timedOut, set.ends.length, set.remaining.length]).toEqual([true, 1, 1]);
  expect(together).toEqual([expect.stringContaining("prod/a")]);
  expect(within(Infinity).set.edits).toHaveLength(61);
});

test("in a hurry, all the ways from a pod to its node are cut in one round", () => {
  const agent = pod(
    "agent",
    { hostPID: true, volumes: [{ name: "host", hostPath: { path: "/" } }] },
    { securityContext: { privileged: true }, volumeMounts: [{ name: "host", mountPath: "/h" }] },
  );
  expect(suggestFor([agent], rulesOf("node"), { timeLimit: 0 })).toMatchObject({
    timedOut: true,
    set: { remaining: [] },
  });
});

/** Makes the edits as somebody would in the files, without `applyEdits`. */
function editedByHand({ inventory }, edits) {
  let items = inventory.items.map((item) => (item.origin.from === "file" ? structuredClone(item) : item));
  for (const { edit } of edits) {
    const { kind, namespace, name } = edit.object;
    const item = items.find(
      ({ object: it }) => it.kind === kind && it.metadata.name === name && (it.metadata.namespace ?? "") === namespace,
    );
    const target = item?.object;
    if (item) expect(item.origin.from).toBe("file");
    if (edit.kind === "label-namespace") {
      items.push({
        resource: "namespaces",
        object: object(kind, undefined, name, { metadata: { labels: { [ENFORCE]: "baseline" } } }),
        origin: { from: "file" },
      });
    } else if (edit.kind === "narrow-rule") {
      for (const field of ["verbs", "resources"])
        target.rules[edit.index][field] = edit.rule[field].filter((word) => !edit[field].includes(word));
    } else if (edit.kind === "remove-subject") {
      const differs = (it) => ["kind", "namespace", "name"].some((field) => it[field] !== edit.subject[field]);
      target.subjects = target.subjects.filter(differs);
    } else if (edit.kind === "drop-token") {
      const spec = target.spec.template?.spec ?? target.spec;
      spec.automountServiceAccountToken = false;
      spec.volumes = spec.volumes.filter(({ projected }) => !projected);
    } else {
      expect(edit.kind).toBe("delete-token-secret");
      items = items.filter((each) => each !== item);
    }
  }
  return new AccessModel({ ...inventory, items });
}

test("in random clusters, the suggested set leaves no violation, and each single edit ends what it claims", {
  timeout: 120_000,
}, () => {
  // A node reads the Secrets of its own pods, which no edit is meant to end.
  const holders = ["node/*", "sa/a/*", "sa/b/y"];
  const anyRules = fc.constantFrom(
    undefined,
    rulesOf("cluster-admin"),
    rulesOf("node"),
    rulesOf("read-secrets", holders, ["a"]),
  );
  let ended = 0;
  const property = fc.property(randomModel, anyRules, (model, rules) => {
    const { answer, ranked, set } = suggestFor(model, rules);
    const keysAfter = (edits) => check(editedByHand(model, edits), rules, { now: 0 }).violations.map(({ key }) => key);
    expect([keysAfter(set.edits), set.remaining]).toEqual([[], []]);
    for (const single of ranked.slice(0, 1)) {
      const left = keysAfter([single]);
      expect(answer.violations.map(({ key }) => key).filter((key) => !left.includes(key))).toEqual(single.ends);
    }
    ended += set.ends.length;
  });
  fc.assert(property, { seed: 17, numRuns: 15, endOnFailure: true });
  expect(ended).toBeGreaterThan(15);
});
