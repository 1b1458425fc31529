// LimitRanger: the defaults and bounds of containers, pods and claims, and what makes a LimitRange valid.
import { namespace, pod } from "../lib/objects.mjs";
import { claim, container, limitRange, merge, message, sizedPod, tryOut } from "./support/resources.mjs";

const filled = ({ metadata, spec, status }) => ({
  note: metadata.annotations,
  resources: [...spec.containers, ...(spec.initContainers ?? [])].map(({ resources }) => resources),
  qosClass: status.qosClass,
});

export default async function (t) {
  await t.create(["each", "whole", "ratio", "disks"].map(namespace));
  const ofContainers = {
    type: "Container",
    min: { cpu: "100m" },
    max: { cpu: "2", memory: "1Gi" },
    default: { cpu: "500m" },
    defaultRequest: { memory: "64Mi" },
  };
  await t.create(
    limitRange("each", "limits", ofContainers),
    limitRange("whole", "limits", { type: "Pod", min: { memory: "100Mi" }, max: { cpu: "1" } }),
    limitRange("ratio", "limits", { type: "Container", maxLimitRequestRatio: { cpu: "1500m" } }),
    limitRange("disks", "limits", { type: "PersistentVolumeClaim", min: { storage: "1Gi" }, max: { storage: "2Gi" } }),
  );
  const cpu = (name, limit, rest) => container(name, { memory: "50Mi" }, { cpu: limit }, rest);
  const sidecar = { restartPolicy: "Always" };
  const pods = {
    defaults: pod("each", "p", { initContainers: [container("init")] }),
    "another namespace": pod("default", "p"),
    "a limit is also the request": sizedPod("each", "p", undefined, { cpu: "1" }),
    "a request over the default limit": sizedPod("each", "p", { cpu: "1" }),
    "at the bounds": sizedPod("each", "p", { cpu: "100m" }, { cpu: "2", memory: "1024Mi" }),
    "under the minimum": sizedPod("each", "p", { cpu: "99m" }),
    "over the maximum": sizedPod("each", "p", undefined, { memory: "1073741825" }),
    "an init container over the maximum": pod("each", "p", { initContainers: [container("i", {}, { cpu: "3" })] }),
    "a sum at the maximum": pod("whole", "p", { containers: [cpu("a", "500m"), cpu("b", "500m")] }),
    "a sum over the maximum": pod("whole", "p", { containers: [cpu("a", "500m"), cpu("b", "501m")] }),
    "a sum under the minimum": pod("whole", "p", { containers: [cpu("a", "500m")] }),
    "no limit at all": sizedPod("whole", "p", { memory: "1Gi" }),
    "one container without a limit": pod("whole", "p", {
      containers: [cpu("a", "1"), container("b", { memory: "1Gi" })],
    }),
    "an init container is not added": pod("whole", "p", {
      initContainers: [cpu("i", "1")],
      containers: [cpu("a", "500m"), cpu("b", "500m")],
    }),
    "a sidecar is added": pod("whole", "p", { initContainers: [cpu("i", "1", sidecar)], containers: [cpu("a", "1m")] }),
    "the pod's own limit": pod("whole", "p", {
      resources: { requests: { cpu: "1", memory: "1Gi" }, limits: { cpu: "2" } },
    }),
    "at the ratio": sizedPod("ratio", "p", { cpu: "200m" }, { cpu: "300m" }),
    "over the ratio": sizedPod("ratio", "p", { cpu: "200m" }, { cpu: "301m" }),
    "a ratio without a limit": sizedPod("ratio", "p", { cpu: "200m" }),
  };
  for (const [name, sent] of Object.entries(pods)) await t.see(name, tryOut(t, sent), filled);
  await t.see("the message", message(tryOut(t, pods["under the minimum"])));
  for (const size of ["1023Mi", "1Gi", "2Gi", "2049Mi"])
    await t.see(`claim ${size}`, tryOut(t, claim("disks", "c", size)));

  const running = await t.create(sizedPod("each", "running", { cpu: "1" }, { cpu: "1" }));
  for (const limit of ["3", "2"]) {
    const patch = { spec: { containers: [{ name: "app", resources: { limits: { cpu: limit } } }] } };
    await t.see(`a resize to ${limit}`, t.admin.patch(`${t.path(running)}/resize`, patch, "strategic"));
  }
  const earlier = await t.create(pod("default", "earlier"));
  await t.create(limitRange("default", "limits", ofContainers));
  await t.see("an earlier pod", merge(t.admin, t.path(earlier), { metadata: { labels: { a: "b" } } }), filled);

  const items = {
    "an unknown type": { type: "Node" },
    "a type with a domain": { type: "example.test/thing", max: { pods: "1" } },
    "an unknown resource": { type: "Container", max: { gpu: "1" } },
    "an extended resource": { type: "Container", max: { "example.test/gpu": "1" } },
    "an overcommitted extended resource": {
      type: "Container",
      default: { "example.test/gpu": "2" },
      defaultRequest: { "example.test/gpu": "1" },
    },
    "a pod's default": { type: "Pod", default: { cpu: "1" } },
    "a claim without storage": { type: "PersistentVolumeClaim" },
    "min over max": { type: "Pod", min: { cpu: "2" }, max: { cpu: "1" } },
    "a request over the default": { type: "Container", default: { cpu: "1" }, defaultRequest: { cpu: "2" } },
    "a ratio under 1": { type: "Container", maxLimitRequestRatio: { cpu: "900m" } },
    "a ratio that cannot be reached": {
      type: "Pod",
      min: { cpu: "1" },
      max: { cpu: "2" },
      maxLimitRequestRatio: { cpu: "3" },
    },
    "a ratio that can": { type: "Pod", min: { cpu: "1" }, max: { cpu: "2" }, maxLimitRequestRatio: { cpu: "2" } },
    "a negative minimum": { type: "Pod", min: { cpu: "-1" } },
    "a type twice": [{ type: "Pod" }, { type: "Pod" }],
  };
  for (const [name, item] of Object.entries(items))
    await t.see(`range: ${name}`, tryOut(t, limitRange("default", "r", ...[item].flat())));
}
