// From containers to nodes. These steps are no API requests, so only their claims are tested, each beside a near miss.
import { describe, expect, test } from "vitest";
import { reach } from "../../../src/analysis/reach/reach.ts";
import { gainText } from "../../../src/analysis/reach/text.ts";
import { AccessModel } from "../../../src/analysis/shared/access-model.ts";
import { parseSubject } from "../../../src/analysis/shared/subjects.ts";
import { object, pod, serviceAccount } from "../../parity/lib/objects.mjs";
import { modelOf } from "../../support/access-model.ts";
import { ALICE, grant, HELPER, rule } from "../../support/reach.ts";

const ROOT = "container-escape: root on node a";
const BOSS = "ServiceAccount ops/boss";
const ENFORCE = "pod-security.kubernetes.io/enforce";
const CONTROL_PLANE = "node-role.kubernetes.io/control-plane";
const PRIVILEGED = { securityContext: { privileged: true } };

const node = (name, labels = {}, taints = []) =>
  object("v1", "Node", name, undefined, { metadata: { labels }, spec: { taints } });
const shopAt = (level) => object("v1", "Namespace", "shop", undefined, { metadata: { labels: { [ENFORCE]: level } } });
const app = (rest = {}) => ({ name: "app", image: "app", ...rest });
const web = (container = {}, spec = {}) =>
  pod("shop", "web", { nodeName: "a", serviceAccountName: "helper", containers: [app(container)], ...spec });
const adding = (...add) => ({ securityContext: { capabilities: { add } } });
const mounting = (path, mount = {}, spec = {}) =>
  web(
    { volumeMounts: [{ name: "host", mountPath: "/host", ...mount }] },
    { volumes: [{ name: "host", hostPath: { path } }], ...spec },
  );
const deployment = (ns, spec, rest = {}) =>
  object("apps/v1", "Deployment", "web", ns, {
    spec: {
      selector: { matchLabels: { a: "b" } },
      template: { metadata: { labels: { a: "b" } }, spec: { containers: [app()], ...spec } },
      ...rest,
    },
  });
const stored = (each) => ({
  ...each,
  metadata: { ...each.metadata, uid: "1", creationTimestamp: "2025-01-01T00:00:00Z" },
});
const may = (ns, ...rules) => grant(ALICE, ns, ...rules);
const boss = pod("ops", "boss", { nodeName: "a", serviceAccountName: "boss", imagePullSecrets: [{ name: "pull" }] });
const NODES = [node("a"), node("b")];

function ask(start, objects, inventory = {}) {
  const loaded = modelOf(objects.flat(2)).inventory;
  expect(loaded.problems).toEqual([]);
  const model = new AccessModel({ ...loaded, ...inventory });
  const answer = reach(model, typeof start === "string" ? { subject: parseSubject(start) } : start);
  return { ...answer, claims: answer.steps.map(({ kind, gain }) => `${kind}: ${gainText(gain)}`) };
}
const asHelper = (...objects) => ask("sa/shop/helper", [NODES, boss, objects]);
const asAlice = (...objects) => ask("alice", [NODES, boss, objects]);

describe("the subject's own pods", () => {
  test.each([
    ["privileged", web(PRIVILEGED)],
    ["a privileged init container", web({}, { initContainers: [app({ name: "i", ...PRIVILEGED })] })],
    ..."SYS_ADMIN SYS_MODULE SYS_RAWIO DAC_READ_SEARCH BPF ALL cap_sys_admin"
      .split(" ")
      .map((name) => [name, web(adding(name))]),
    ["SYS_PTRACE with the node's processes", web(adding("SYS_PTRACE"), { hostPID: true })],
    ["a host process", web({}, { hostNetwork: true, securityContext: { windowsOptions: { hostProcess: true } } })],
    ["a read-only socket", mounting("/run/containerd/containerd.sock", { readOnly: true })],
    ["a subPath that leads to a socket", mounting("/var", { subPath: "run/docker.sock" })],
    ["the root in a user namespace", mounting("/", {}, { hostUsers: false })],
  ])("%s gives the node, its credential and its pods", (_, own) => {
    const { claims, steps } = asHelper(own);
    expect(claims).toEqual([ROOT, "node-credential: Node a", `node-pod: ${BOSS}`, "node-pod: Secret ops/pull"]);
    expect(steps.filter(({ assumes }) => !assumes)).toEqual([]);
  });

  test.each([
    ["harmless capabilities", web(adding("NET_BIND_SERVICE", "CHOWN", "SYS_PTRACE"))],
    ["privileges in a user namespace", web(PRIVILEGED, { hostUsers: false })],
    ["a harmless subPath", mounting("/etc", { subPath: "localtime" })],
    ["a volume that nothing mounts", web({}, { volumes: [{ name: "host", hostPath: { path: "/" } }] })],
    ["another account's pod", web(PRIVILEGED, { serviceAccountName: "keeper" })],
    ["a pod that has ended", { ...stored(web(PRIVILEGED)), status: { phase: "Succeeded" } }],
  ])("%s gives nothing", (_, own) => {
    expect(asHelper(own).claims).toEqual([]);
  });

  test("up to 1.32 there is no user namespace", () => {
    expect(
      ask("sa/shop/helper", [NODES, web(PRIVILEGED, { hostUsers: false })], { kubeVersion: "1.32" }).claims,
    ).toContain(ROOT);
  });

  test("part of a node gives that part alone", () => {
    const pods = [`node-pod: ${BOSS}`];
    expect(asHelper(web({}, { hostPID: true })).claims).toEqual(pods);
    expect(asHelper(mounting("/var/lib/kubelet/pods", { readOnly: true })).claims).toEqual(pods);
    expect(asHelper(mounting("/var/lib/kubelet/pki")).claims.slice(0, 2)).toEqual([
      "node-credential: Node a",
      `node-token: ${BOSS}`,
    ]);
    expect(asHelper(web({}, { hostPID: true, nodeName: "b" })).claims).toEqual([]);
  });

  test("/var/log takes writing, and reading a log of that node", () => {
    const logs = (ns, ...rights) => grant(HELPER, ns, rule("get", ...rights));
    expect(asHelper(mounting("/var/log"), logs("shop", "pods/log")).claims).toContain(ROOT);
    expect(asHelper(mounting("/var/log/app"), logs(null, "nodes/log", "a")).claims).toContain(ROOT);
    expect(asHelper(mounting("/var/log")).claims).toEqual([]);
    expect(asHelper(mounting("/var/log"), logs("other", "pods/log")).claims).toEqual([]);
    expect(asHelper(mounting("/var/log/app"), logs("shop", "pods/log")).claims).toEqual([]);
    expect(asHelper(mounting("/var/log", { readOnly: true }), logs("shop", "pods/log")).claims).toEqual([]);
  });

  test("a token that is gained later puts nobody into the account's pods", () => {
    const { claims } = asAlice(web(PRIVILEGED), may("shop", rule("create", "serviceaccounts/token", "helper")));
    expect(claims).toEqual(["token-request: ServiceAccount shop/helper"]);
  });

  test("a pod as the start has its own credentials and its node", () => {
    const start = { pod: { namespace: "shop", name: "web" } };
    const own = web({ ...PRIVILEGED, envFrom: [{ secretRef: { name: "db" } }] });
    expect(ask(start, [NODES, own]).claims).toEqual(
      expect.arrayContaining(["own-pod: Secret shop/db", "own-pod: ServiceAccount shop/helper", ROOT]),
    );
    expect(ask(start, [NODES, web({}, { automountServiceAccountToken: false })]).claims).toEqual([]);
  });
});

describe("pods that are entered", () => {
  const exec = may("shop", rule("create", "pods/exec"));

  test("exec gets to a container that runs, and a new image to an init container too", () => {
    const early = web({}, { initContainers: [app({ name: "i", ...PRIVILEGED })] });
    expect(asAlice(exec, web(PRIVILEGED)).claims).toContain(ROOT);
    expect(asAlice(exec, early).claims).not.toContain(ROOT);
    expect(asAlice(may("shop", rule("patch", "pods")), early).claims).toContain(ROOT);
  });

  test("get alone opens exec up to 1.34, and the kubelet always", () => {
    const opens = (resource, kubeVersion) =>
      ask("alice", [NODES, web(), may(null, rule("get", resource))], { kubeVersion }).steps.length > 0;
    expect([opens("pods/exec", "1.34"), opens("pods/exec", "1.35"), opens("nodes/proxy", "1.35")]).toEqual([
      true,
      false,
      true,
    ]);
  });

  test("a static pod can be entered, but not changed", () => {
    const { spec } = mounting("/var/lib/etcd", {}, { nodeName: "b", serviceAccountName: undefined });
    const metadata = { labels: { component: "etcd" }, annotations: { "kubernetes.io/config.mirror": "x" } };
    const etcd = object("v1", "Pod", "etcd", "shop", { metadata, spec });
    expect([asAlice(exec, etcd).clusterAdmin, asAlice(may("shop", rule("patch", "pods")), etcd).claims]).toEqual([
      true,
      [],
    ]);
  });

  test("the kubelet of one node gives that node alone", () => {
    const { claims } = asAlice(
      deployment("shop", { containers: [app(PRIVILEGED)] }),
      may(null, rule("get", "nodes/proxy", "b")),
    );
    expect(claims.filter((claim) => claim.includes("root"))).toEqual(["container-escape: root on node b"]);
  });

  test("a PVC counts as its volume's path", () => {
    const own = web(
      { volumeMounts: [{ name: "v", mountPath: "/v" }] },
      { volumes: [{ name: "v", persistentVolumeClaim: { claimName: "disk" } }] },
    );
    const disk = (path) =>
      object("v1", "PersistentVolume", "disk", undefined, {
        spec: {
          capacity: { storage: "1Gi" },
          accessModes: ["ReadWriteOnce"],
          hostPath: { path },
          claimRef: { namespace: "shop", name: "disk" },
        },
      });
    expect(asAlice(exec, own, disk("/")).claims).toContain(ROOT);
    expect(asAlice(exec, own, disk("/data")).claims).not.toContain(ROOT);
    const creating = (ns) =>
      asAlice(shopAt("restricted"), may(ns, rule("create", "pods")), disk("/")).claims.includes(
        "host-volume: root on node a",
      );
    expect([creating("shop"), creating("other")]).toEqual([true, false]);
  });
});

describe("admission", () => {
  const API = "admissionregistration.k8s.io/v1";
  const policy = (...expressions) => [
    object(API, "ValidatingAdmissionPolicy", "safe", undefined, {
      spec: {
        matchConstraints: {
          resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
        },
        validations: expressions.map((expression) => ({ expression })),
      },
    }),
    object(API, "ValidatingAdmissionPolicyBinding", "safe", undefined, {
      spec: { policyName: "safe", validationActions: ["Deny"] },
    }),
  ];
  const inEach = (list, condition) => `!has(object.spec.${list}) || object.spec.${list}.all(c, ${condition})`;
  const plain = "!has(c.securityContext) || !has(c.securityContext.privileged) && !has(c.securityContext.capabilities)";
  const all = [
    inEach("containers", plain),
    inEach("initContainers", plain),
    inEach("volumes", "!has(c.hostPath)"),
    "!has(object.spec.hostPID)",
  ];
  const getsBoss = (resource, expressions) =>
    asAlice(may("shop", rule("create", resource)), policy(...expressions)).claims.includes(`node-pod: ${BOSS}`);

  test.each(["pods", "deployments.apps", "cronjobs.batch"])(
    "a policy on pods closes the way through %s only if it refuses every variation",
    (resource) => {
      expect(getsBoss(resource, all)).toBe(false);
      for (const gap of all)
        expect(
          getsBoss(
            resource,
            all.filter((each) => each !== gap),
          ),
          gap,
        ).toBe(true);
    },
  );

  test("whoever removes the policy has every variation again", () => {
    const removing = (name) =>
      may(null, rule("delete", "validatingadmissionpolicybindings.admissionregistration.k8s.io", name));
    const gets = (name) =>
      asAlice(may("shop", rule("create", "pods")), removing(name), policy(...all)).claims.includes(ROOT);
    expect([gets("safe"), gets("other")]).toEqual([true, false]);
  });

  test("a stored pod whose security context was not kept is not taken to break its level", () => {
    const objects = [
      shopAt("restricted"),
      may("shop", rule("patch", "pods")),
      stored(web({ envFrom: [{ secretRef: { name: "db" } }] })),
    ];
    const items = modelOf(objects.flat()).inventory.items.map((item) =>
      item.resource === "pods"
        ? { ...item, object: { ...item.object, spec: { ...item.object.spec, securityContext: undefined } } }
        : item,
    );
    expect([ask("alice", objects, { items }).claims, ask("alice", objects).claims]).toEqual([
      ["change-image: Secret shop/db"],
      [],
    ]);
  });
});

describe("the control plane", () => {
  const creating = may("shop", rule("create", "pods"));
  const tainted = node("c", { [CONTROL_PLANE]: "" }, [{ key: CONTROL_PLANE, effect: "NoSchedule" }]);

  test("whoever makes a pod picks its node, and a workload has to tolerate the taint", () => {
    const agent = (tolerations) =>
      deployment("shop", { serviceAccountName: "helper", containers: [app(PRIVILEGED)], tolerations });
    expect([asAlice(creating, tainted).clusterAdmin, asAlice(creating).clusterAdmin]).toEqual([true, false]);
    expect([
      asHelper(tainted, agent([{ operator: "Exists" }])).clusterAdmin,
      asHelper(tainted, agent([])).clusterAdmin,
    ]).toEqual([true, false]);
  });

  test("without Nodes there is taken to be one, unless the provider runs it", () => {
    const { steps, path } = ask("alice", [creating]);
    expect(steps[path.at(-1) - 1]).toMatchObject({
      kind: "control-plane",
      assumes: expect.stringContaining("no Node"),
    });
    expect(ask("alice", [creating], { distribution: "EKS" }).clusterAdmin).toBe(false);
    expect(ask("alice", [creating, shopAt("baseline")])).toMatchObject({
      clusterAdmin: false,
      closed: [{ kind: "container-escape", namespace: "shop", by: { kind: "PodSecurity", level: "baseline" } }],
    });
  });

  test("its node as the subject is cluster-admin, and a worker is not", () => {
    expect(["node/c", "node/b"].map((each) => ask(each, [NODES, tainted]).clusterAdmin)).toEqual([true, false]);
  });
});

describe("a workload runs on every node that it could be scheduled to", () => {
  const gpu = node("b", { pool: "gpu", cores: "8" }, [{ key: "gpu", value: "yes", effect: "NoSchedule" }]);
  const tolerations = [{ key: "gpu", value: "yes" }];
  const requiring = (...nodeSelectorTerms) => ({
    tolerations,
    affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
  });
  const expression = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });
  const runsOn = (name, workload, ...rest) =>
    ask(`node/${name}`, [node("a"), gpu, workload, rest]).claims.includes(`node-token: ${BOSS}`);
  const bossWith = (spec, rest = {}) => deployment("ops", { serviceAccountName: "boss", ...spec }, rest);

  test.each([
    ["no toleration", {}, "a"],
    ["a toleration", { tolerations }, "ab"],
    ["a toleration of another value", { tolerations: [{ key: "gpu", value: "no" }] }, "a"],
    ["a toleration of another effect", { tolerations: [{ operator: "Exists", effect: "NoExecute" }] }, "a"],
    ["a RuntimeClass, which may tolerate", { runtimeClassName: "gpu" }, "ab"],
    ["a node's name", { nodeName: "b" }, "b"],
    ["a selector", { tolerations, nodeSelector: { pool: "gpu" } }, "b"],
    ["a label that kubelets set", { nodeSelector: { "kubernetes.io/os": "linux" } }, "a"],
    ["a host name", { tolerations, nodeSelector: { "kubernetes.io/hostname": "b" } }, "b"],
    ["NotIn", requiring(expression("pool", "NotIn", "gpu")), "a"],
    ["Gt", requiring(expression("cores", "Gt", "4")), "b"],
    ["either term", requiring(expression("pool", "Exists"), expression("pool", "DoesNotExist")), "ab"],
    ["a field", requiring({ matchFields: [{ key: "metadata.name", operator: "In", values: ["a"] }] }), "a"],
  ])("%s", (_, spec, expected) => {
    expect(["a", "b"].filter((name) => runsOn(name, bossWith(spec))).join("")).toBe(expected);
  });

  test("a node that no source describes may have any label", () => {
    expect(runsOn("z", bossWith({ nodeSelector: { pool: "other" } }))).toBe(true);
    expect(runsOn("z", bossWith({ nodeName: "a" }))).toBe(false);
  });

  test("the node reads its Secrets, on the scheduler's word", () => {
    const { steps } = ask("node/a", [NODES, bossWith({ imagePullSecrets: [{ name: "pull" }] })]);
    expect(steps.find(({ kind }) => kind === "read-secret")).toMatchObject({
      gain: { name: "pull" },
      assumes: expect.stringContaining("scheduler"),
    });
  });

  test("a stored CronJob will run, whereas a stored Deployment has its pods", () => {
    const { template } = bossWith({ restartPolicy: "Never" }).spec;
    const cron = object("batch/v1", "CronJob", "web", "ops", {
      spec: { schedule: "0 0 * * *", jobTemplate: { spec: { template } } },
    });
    const elsewhere = stored(pod("ops", "other", { nodeName: "b" }));
    expect([runsOn("a", stored(cron), elsewhere), runsOn("a", stored(bossWith({})), elsewhere)]).toEqual([true, false]);
  });

  test("one without replicas runs for whoever may scale it", () => {
    const entering = (...rules) =>
      ask("alice", [NODES, bossWith({}, { replicas: 0 }), may("ops", rule("create", "pods/exec"), ...rules)]).claims;
    expect([entering(rule("patch", "deployments.apps/scale")), entering()]).toEqual([[`exec: ${BOSS}`], []]);
  });

  test("a PVC that is not bound yet may be served by a driver that asks for tokens", () => {
    const volumes = [{ name: "v", persistentVolumeClaim: { claimName: "data" } }];
    const quiet = serviceAccount("ops", "boss", { automountServiceAccountToken: false });
    const driver = (audience) =>
      object("storage.k8s.io/v1", "CSIDriver", "d.example", undefined, { spec: { tokenRequests: [{ audience }] } });
    expect(["", "vault"].map((audience) => runsOn("a", bossWith({ volumes }), quiet, driver(audience)))).toEqual([
      true,
      false,
    ]);
  });
});
