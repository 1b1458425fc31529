// Whatever the attacker adds to a write that is called surely refused, a server refuses it.
import { expect, test } from "vitest";
import { judgeOf } from "../../../../src/analysis/reach/policies/judge.ts";
import { ANYBODY } from "../../../../src/analysis/reach/policies/senders.ts";
import { namespace, random } from "../../../parity/lib/objects.mjs";
import { modelOf } from "../../../support/access-model.ts";
import { testEngine } from "../../../support/engine.ts";
import { SHOP } from "../../../support/reach.ts";
import { describeOnRealServer } from "../../../support/reach-real-server.ts";
import { on, policy } from "./objects.ts";

const LISTS = [
  "object.spec.containers",
  "object.spec.initContainers",
  "object.spec.?initContainers.orValue([])",
  "variables.all",
  "(has(object.spec.initContainers) ? object.spec.containers + object.spec.initContainers : object.spec.containers)",
];
const OF_CONTAINER = [
  "c.securityContext.privileged",
  "c.?securityContext.?privileged.orValue(false)",
  "has(c.securityContext)",
  "has(c.securityContext) && has(c.securityContext.privileged) && c.securityContext.privileged == true",
  "'SYS_ADMIN' in c.securityContext.capabilities.add",
  "sets.contains(['CHOWN'], c.?securityContext.?capabilities.?add.orValue([]))",
  "c.securityContext.capabilities.add == ['SYS_ADMIN']",
  "c.image.startsWith('good')",
  "c.name == 'c0'",
  "has(c.stdin)",
];
const OF_POD = [
  "object.spec.serviceAccountName == 'default'",
  "object.spec.hostPID",
  "has(object.spec.hostPID)",
  "has(object.spec.hostIPC)",
  "has(object.spec.volumes)",
  "object.spec.volumes.exists(v, has(v.hostPath))",
  "object.spec.volumes.all(v, has(v.emptyDir) || has(v.projected))",
  "object.spec.volumes.exists(v, v.hostPath.path.matches('^/$'))",
  "object.spec.volumes.exists(v, v.name == 'host')",
  "has(object.spec.volumes[0].hostPath)",
  "has(object.spec.containers[0].securityContext)",
  "'team' in object.metadata.labels",
  "size(object.metadata.labels) == 1",
  "object.metadata.name == 'a'",
  "request.name == 'a'",
  "object.kind == 'Pod' && object.apiVersion == 'v1'",
  "request.kind.kind == 'Pod' && request.resource.resource == 'pods' && !has(request.subResource)",
  "request.namespace == object.metadata.namespace",
  "request.operation == 'UPDATE'",
  "oldObject == null",
  "oldObject.spec.hostPID",
];
const OF_NAMESPACE = ["'env' in namespaceObject.metadata.labels", "namespaceObject.metadata.name == 'shop'"];
const ALL = "object.spec.containers + (has(object.spec.initContainers) ? object.spec.initContainers : [])";

/** Each round has a policy that selects only the pods of that round, so that one server can hold them all. */
function rounds(seed, count) {
  const { next, one: pick } = random(seed);
  const maybe = (value, chance = 0.5) => (next() < chance ? value : undefined);
  const combine = (leaf, depth) => {
    const part = () => combine(leaf, depth - 1);
    if (depth === 0) return `(${leaf()})`;
    return pick([
      () => `(${leaf()})`,
      () => `!(${part()})`,
      () => `(${part()} && ${part()})`,
      () => `(${part()} || ${part()})`,
      () => `(${part()} ? ${part()} : ${part()})`,
    ])();
  };
  const overContainers = () => {
    const [list, holds] = [pick(LISTS), combine(() => pick(OF_CONTAINER), 1)];
    return pick([
      `${list}.${pick(["all", "exists", "exists_one"])}(c, ${holds})`,
      `size(${list}.filter(c, ${holds})) ${pick(["==", "!=", "<", "<=", ">", ">="])} ${pick([0, 1, 2])}`,
      `${pick([true, false])} in ${list}.map(c, ${holds})`,
    ]);
  };
  const expression = (leaves) => `${combine(() => pick(leaves)(), pick([0, 1, 2]))} == true`;
  const ofPod = () => pick(OF_POD);
  const context = () => pick([{ privileged: true }, { capabilities: { add: ["SYS_ADMIN"] } }]);
  const among = (given, make) => {
    const all = [...(given ?? [])];
    while (next() < 0.4) all.splice(Math.floor(next() * (all.length + 1)), 0, make());
    return all;
  };
  const complete = ({ metadata, spec }) => {
    let serial = 0;
    const container = ({ securityContext: given, ...rest }) => {
      const add = among(given?.capabilities?.add, () => "CHOWN");
      const further = { privileged: maybe(pick([true, false])), ...(add.length > 0 && { capabilities: { add } }) };
      const securityContext = given ? { ...further, ...given, capabilities: further.capabilities } : maybe(further);
      return { name: `c${serial++}`, image: pick(["good", "bad"]), stdin: maybe(true), ...rest, securityContext };
    };
    const containers = among(spec.containers, () => ({}));
    const volumes = among(spec.volumes, () => pick([{ emptyDir: {} }, { hostPath: { path: "/tmp" } }]));
    return {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: pick(["a", "b"]), labels: { team: maybe("x"), ...metadata.labels } },
      spec: {
        hostPID: spec.hostPID ?? maybe(true),
        hostIPC: spec.hostIPC ?? maybe(true),
        serviceAccountName: "default",
        automountServiceAccountToken: maybe(false),
        containers: (containers.length > 0 ? containers : [{}]).map(container),
        initContainers: among(spec.initContainers, () => ({})).map(container),
        volumes: volumes.map((volume, i) => ({ ...volume, name: `v${i}` })),
      },
    };
  };
  const made = Array.from({ length: count }, (_, round) => {
    const labels = { round: `r${round}` };
    const selector = { matchExpressions: [{ key: pick(["team", "env"]), operator: pick(["Exists", "DoesNotExist"]) }] };
    const objects = policy(
      `r${round}`,
      on("CREATE", "pods", { resourceNames: maybe(["a"], 0.1) }),
      Array.from({ length: pick([1, 1, 2]) }, () =>
        expression([ofPod, overContainers, overContainers, () => pick(OF_NAMESPACE)]),
      ),
      {
        variables: [{ name: "all", expression: ALL }],
        failurePolicy: maybe("Ignore", 0.3),
        matchConditions: maybe([{ name: "when", expression: expression([ofPod]) }], 0.25),
        match: {
          objectSelector: { matchLabels: labels },
          excludeResourceRules: maybe([on("*", "pods", { resourceNames: ["b"] })], 0.1),
        },
        binding: { matchResources: { namespaceSelector: maybe(selector, 0.1), objectSelector: maybe(selector, 0.1) } },
      },
    );
    const object = {
      metadata: { labels },
      spec: {
        serviceAccountName: maybe("default"),
        hostPID: maybe(true),
        hostIPC: maybe(false),
        containers: maybe(
          [{ securityContext: context() }, ...(maybe([{ securityContext: context() }], 0.3) ?? [])],
          0.8,
        ),
        initContainers: maybe([{ securityContext: context() }], 0.3),
        volumes: maybe([{ name: "host", hostPath: { path: "/" } }]),
      },
    };
    const write = { operation: "CREATE", resource: "pods", namespace: "shop", object };
    return { objects, write, complete: () => complete(object) };
  });
  const policies = JSON.parse(JSON.stringify(made.flatMap(({ objects }) => objects)));
  const judge = judgeOf(modelOf([namespace("shop"), ...policies]));
  const enforced = new Map(judge.concerned(made[0].write).policies.map((each) => [each.policy.metadata.name, each]));
  expect(enforced.size).toBe(count);
  return made.map((each, round) => ({
    ...each,
    refused: judge.refuses(enforced.get(`r${round}`), each.write, ANYBODY),
  }));
}

async function expectRefusals(client, refused, completions) {
  for (const { objects, complete } of refused) {
    for (let i = 0; i < completions; i++) {
      const pod = complete();
      const { body } = await client.post(`${SHOP}/pods?dryRun=All`, pod);
      expect(body.message, JSON.stringify([objects, pod])).toContain(
        `ValidatingAdmissionPolicy '${objects[0].metadata.name}'`,
      );
    }
  }
}

test("the server's own plug-in admits no completion of a write that is surely refused", async () => {
  const all = rounds(1, 800);
  const refused = all.filter((round) => round.refused);
  expect(refused.length).toBeGreaterThan(60);
  expect(refused.length).toBeLessThan(300);
  const engine = await testEngine();
  await engine.create([namespace("shop")]);
  await engine.idle();
  await engine.create(JSON.parse(JSON.stringify(refused.flatMap(({ objects }) => objects))));
  await expectRefusals(engine.admin, refused, 8);
}, 120_000);

describeOnRealServer("on kube-apiserver", (scene) => {
  test("no completion of a write that is surely refused is admitted", async () => {
    const refused = rounds(2, 400).filter((round) => round.refused);
    expect(refused.length).toBeGreaterThan(40);
    const { admin, create, until } = await scene([]);
    const last = policy("last", on("CREATE", "configmaps", { resourceNames: ["last"] }), "false");
    await create(...refused.map(({ objects }) => objects), last);
    await until(
      async () => (await admin.post(`${SHOP}/configmaps?dryRun=All`, { metadata: { name: "last" } })).code === 422,
    );
    await expectRefusals(admin, refused, 8);
  }, 120_000);
});
