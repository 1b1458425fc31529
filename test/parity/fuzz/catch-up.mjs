// Upstream decides from watches that trail its writes. Each watch is ordered, so once a marker of its kind counts,
// every earlier write of that kind does too.
import { setTimeout as sleep } from "node:timers/promises";
import { accessReview, binding, pod, role, SAR } from "../lib/objects.mjs";
import { creation, deletion, pathOf } from "./cluster.mjs";
import { attachment, slice, volume } from "./ties.mjs";
import { nodeUser } from "./words.mjs";

const TIMEOUT_MS = 60_000;
/** The longest chain of aggregation: sum1, sum2, view, edit, admin. The marker passes through as many roles. */
const DEPTH = 5;
let serial = 0;

function markers(name) {
  const rules = (verb) => [{ verbs: [verb], apiGroups: [""], resources: ["markers"] }];
  const link = (depth) => ({ [name]: `${depth}` });
  const chain = Array.from({ length: DEPTH + 1 }, (_, depth) =>
    role(null, `${name}-${depth}`, depth === 0 ? rules("get") : undefined, {
      metadata: { labels: link(depth) },
      aggregationRule: depth > 0 ? { clusterRoleSelectors: [{ matchLabels: link(depth - 1) }] } : undefined,
    }),
  );
  const [local, subjects] = [role("default", name, rules("list")), [{ kind: "User", name: nodeUser(name).user }]];
  return [
    ...chain,
    binding(null, name, chain.at(-1), subjects),
    local,
    binding("default", name, local, subjects),
    pod("default", name, { nodeName: name, volumes: [{ name, persistentVolumeClaim: { claimName: name } }] }),
    volume(name, { namespace: "default", name }),
    attachment(name, name),
    slice(name, name),
  ];
}

const PROBES = [
  { verb: "get", resource: "markers" },
  { verb: "list", resource: "markers", namespace: "default" },
  { verb: "get", resource: "persistentvolumes" },
  { verb: "get", resource: "volumeattachments", group: "storage.k8s.io" },
  { verb: "get", resource: "resourceslices", group: "resource.k8s.io" },
];

/** `slices` says whether upstream serves ResourceSlices. */
export async function catchUp(upstream, { slices = true } = {}) {
  const name = `marker-${serial++}`;
  const objects = markers(name).filter(({ kind }) => slices || kind !== "ResourceSlice");
  await Promise.all(objects.map((object) => upstream.write(creation(object))));
  const deadline = Date.now() + TIMEOUT_MS;
  for (const probe of PROBES.filter(({ resource }) => slices || resource !== "resourceslices")) {
    const body = accessReview({ ...nodeUser(name), resourceAttributes: { ...probe, name } });
    while (!(await upstream.ask({ method: "POST", path: SAR, body })).allowed) {
      if (Date.now() > deadline) throw new Error(`upstream never allowed the marker ${JSON.stringify(probe)}`);
      await sleep(10);
    }
  }
  await Promise.all(objects.map((object) => upstream.write(deletion(pathOf(object)))));
}
