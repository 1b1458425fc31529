// ResourceQuota with its controller: what is counted, in which scopes, what is refused, and what is given back.
import { isDeepStrictEqual } from "node:util";
import { configMap, namespace, object, pod, secret } from "../lib/objects.mjs";
import {
  claim,
  container,
  merge,
  message,
  post,
  priorityClass,
  quota,
  sizedPod,
  tryOut,
} from "./support/resources.mjs";

export const prepare = async () => ({ controllerFlags: { controllers: "serviceaccount,resourcequota" } });

export default async function (t) {
  const status = async (of) => (await t.admin.get(t.path(of))).body.status;
  const limit = async (ns, name, hard, rest) => {
    const stored = await t.create(quota(ns, name, hard, rest));
    await t.until(async () => isDeepStrictEqual((await status(stored)).hard, stored.spec.hard));
    await t.settle();
    return stored;
  };
  const falls = async (of, name, to) => {
    await t.until(async () => (await status(of)).used[name] === to);
    await t.settle();
  };
  await t.create(["counts", "compute", "scopes", "disks", "ports"].map(namespace));

  await t.create(secret("counts", "earlier"));
  const hard = { secrets: "2", "count/configmaps": "0", "count/events": "0", "count/widgets.example.test": "1" };
  const counts = await limit("counts", "counts", hard);
  await t.see("what was there counts", status(counts));
  await t.see("a dry run", tryOut(t, secret("counts", "dry")));
  await t.see("up to the limit", post(t, secret("counts", "second")));
  await t.see("it is charged at once", status(counts));
  await t.see("past the limit", message(post(t, secret("counts", "third"))));
  await t.see("a dry run past the limit", tryOut(t, secret("counts", "third")));
  await t.see("a limit of 0", post(t, configMap("counts", "none")));
  await t.see("another namespace", post(t, configMap("default", "free")));
  const event = object("v1", "Event", "e", "counts", { involvedObject: { namespace: "counts" } });
  await t.see("an event", post(t, event));
  await t.see("an update at the limit", merge(t.admin, t.path(secret("counts", "second")), { stringData: { a: "b" } }));
  await t.must(t.admin.delete(t.path(secret("counts", "second"))));
  await falls(counts, "secrets", "1");
  await t.see("after a delete", post(t, secret("counts", "third")));

  const gpu = "example.test/gpu";
  const compute = await limit("compute", "compute", {
    pods: "3",
    "count/pods": "9",
    cpu: "2",
    "requests.memory": "1Gi",
    "limits.cpu": "4",
    "limits.ephemeral-storage": "1G",
    [`requests.${gpu}`]: "1",
    [`limits.${gpu}`]: "0",
  });
  const small = { cpu: "500m", memory: "256Mi" };
  await t.see("no requests", message(post(t, pod("compute", "bare"))));
  const first = await t.create(sizedPod("compute", "first", small, { cpu: "1", [gpu]: "1" }));
  await t.create(
    pod("compute", "second", {
      initContainers: [
        container("sidecar", { cpu: "100m", memory: "1Mi" }, { cpu: "100m" }, { restartPolicy: "Always" }),
        container("init", { cpu: "1", memory: "1Mi" }, { cpu: "1" }),
      ],
      containers: [container("a", small, { cpu: "1" }), container("b", { ...small, cpu: "1m" }, { cpu: "1" })],
    }),
  );
  await t.see("two pods", status(compute));
  await t.see("too much", message(post(t, sizedPod("compute", "third", small, { cpu: "1" }))));
  const tiny = { cpu: "1m", memory: "1Mi" };
  await t.see("a second device", tryOut(t, sizedPod("compute", "third", tiny, { cpu: "1m", [gpu]: "1" })));
  const own = { resources: { requests: tiny, limits: { cpu: "1m" } } };
  await t.see("a pod's own resources", tryOut(t, pod("compute", "third", own)));
  for (const cpu of ["901m", "900m"]) {
    const patch = { spec: { containers: [{ name: "app", resources: { requests: { cpu } } }] } };
    await t.see(`a resize to ${cpu}`, t.admin.patch(`${t.path(first)}/resize`, patch, "strategic"));
  }
  await t.must(merge(t.admin, `${t.path(first)}/status`, { status: { phase: "Succeeded" } }));
  await falls(compute, "pods", "1");
  await t.see("a finished pod is only an object", status(compute));

  await t.create(priorityClass("high", 10), priorityClass("low", 1));
  const selecting = (scopeName, operator, values) => ({
    scopeSelector: { matchExpressions: [{ scopeName, operator, values }] },
  });
  const scopes = {
    terminating: { scopes: ["Terminating"] },
    "lasting-best-effort": { scopes: ["NotTerminating", "BestEffort"] },
    sized: { scopes: ["NotBestEffort"] },
    high: selecting("PriorityClass", "In", ["high"]),
    "not-high": selecting("PriorityClass", "NotIn", ["high"]),
    "any-class": { scopes: ["PriorityClass"] },
    "no-class": selecting("PriorityClass", "DoesNotExist"),
    across: selecting("CrossNamespacePodAffinity", "Exists"),
  };
  for (const [name, rest] of Object.entries(scopes))
    await limit("scopes", name, { pods: name === "terminating" ? "1" : "9", "count/secrets": "0" }, rest);
  const term = { topologyKey: "zone", namespaces: ["other"] };
  const plain = await t.create(
    pod("scopes", "ending", { activeDeadlineSeconds: 5 }),
    sizedPod("scopes", "high", small, undefined, { priorityClassName: "high" }),
    pod("scopes", "low", { priorityClassName: "low" }),
    pod("scopes", "across", {
      affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
    }),
    pod("scopes", "plain"),
  );
  for (const name of Object.keys(scopes)) await t.see(`scope ${name}`, status(quota("scopes", name)));
  await t.see("a scope leaves other kinds out", post(t, secret("scopes", "free")));
  await t.see("an update into a full scope", merge(t.admin, t.path(plain), { spec: { activeDeadlineSeconds: 5 } }));

  const gold = "gold.storageclass.storage.k8s.io";
  const disks = await limit("disks", "disks", {
    persistentvolumeclaims: "9",
    "requests.storage": "3Gi",
    [`${gold}/requests.storage`]: "1Gi",
    [`${gold}/persistentvolumeclaims`]: "9",
  });
  const fast = await limit(
    "disks",
    "fast",
    { persistentvolumeclaims: "9" },
    selecting("VolumeAttributesClass", "In", ["fast"]),
  );
  await t.create(
    claim("disks", "gold", "1Gi", { storageClassName: "gold" }),
    claim("disks", "fast", "512Mi", { volumeAttributesClassName: "fast" }),
  );
  await t.see("claims", Promise.all([status(disks), status(fast)]));
  await t.see("past the class's limit", tryOut(t, claim("disks", "more", "1", { storageClassName: "gold" })));
  await t.see("in another class", tryOut(t, claim("disks", "more", "1536Mi", { storageClassName: "tin" })));
  await t.see("past the total", tryOut(t, claim("disks", "more", "1537Mi")));

  const devices = "gpu.deviceclass.resource.k8s.io/devices";
  const ports = await limit("ports", "ports", {
    services: "9",
    "services.nodeports": "3",
    "services.loadbalancers": "1",
    [devices]: "3",
  });
  const service = (name, type, rest) =>
    object("v1", "Service", name, "ports", {
      spec: { type, ports: [80, 81].map((port) => ({ name: `p${port}`, port })), ...rest },
    });
  const wanting = (exactly) =>
    object("resource.k8s.io/v1", "ResourceClaim", "c", "ports", {
      spec: { devices: { requests: [{ name: "r", exactly: { deviceClassName: "gpu", ...exactly } }] } },
    });
  await t.see("all devices", post(t, wanting({ allocationMode: "All" })));
  const inner = await t.create(
    wanting({ count: 2 }),
    service("node", "NodePort"),
    service("balanced", "LoadBalancer", { allocateLoadBalancerNodePorts: false }),
    service("inner", "ClusterIP"),
  );
  await t.see("services and devices", status(ports));
  await t.see("an update to node ports", merge(t.admin, t.path(inner), { spec: { type: "NodePort" } }));

  const specs = {
    "an unknown name": [{ gpus: "1" }],
    storage: [{ storage: "1" }],
    "a negative amount": [{ cpu: "-1" }],
    "half a pod": [{ pods: "500m" }],
    "half a count": [{ "count/pods": "500m" }],
    "huge pages": [{ "hugepages-2Mi": "1Gi", "requests.hugepages-1Gi": "1Gi" }],
    "an unknown scope": [{ pods: "1" }, { scopes: ["Big"] }],
    "opposite scopes": [{ pods: "1" }, { scopes: ["Terminating", "NotTerminating"] }],
    "cpu of best effort": [{ cpu: "1" }, { scopes: ["BestEffort"] }],
    "secrets in a scope": [{ secrets: "1" }, { scopes: ["Terminating"] }],
    "ephemeral storage in a scope": [{ "requests.ephemeral-storage": "1" }, { scopes: ["PriorityClass"] }],
    "pods of a volume scope": [{ pods: "1" }, { scopes: ["VolumeAttributesClass"] }],
    "In without values": [{ pods: "1" }, selecting("PriorityClass", "In")],
    "Exists with values": [{ pods: "1" }, selecting("PriorityClass", "Exists", ["a"])],
    "DoesNotExist of a plain scope": [{ pods: "1" }, selecting("Terminating", "DoesNotExist")],
  };
  for (const [name, spec] of Object.entries(specs))
    await t.see(`quota: ${name}`, tryOut(t, quota("default", "q", ...spec)));
  await t.see("scopes are immutable", merge(t.admin, t.path(quota("scopes", "sized")), { spec: { scopes: null } }));
}
