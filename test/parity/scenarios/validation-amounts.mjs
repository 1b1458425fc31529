// An update that only spells a quantity in another way changes nothing that is fixed, and no generation.
const podSpec = (amount, rest) => ({
  containers: [{ name: "c", image: "i", resources: { limits: { memory: amount } } }],
  volumes: [{ name: "v", emptyDir: { sizeLimit: amount } }],
  ...rest,
});
const selected = (amount) => ({
  selector: { matchLabels: { a: "b" } },
  template: { metadata: { labels: { a: "b" } }, spec: podSpec(amount) },
});
const claim = (storage) => ({
  metadata: { name: "data" },
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage } } },
});

const KINDS = [
  ["v1", "Pod", (amount) => podSpec(amount, { automountServiceAccountToken: false })],
  ["apps/v1", "Deployment", selected],
  ["apps/v1", "DaemonSet", selected],
  ["apps/v1", "StatefulSet", (amount) => ({ ...selected("1"), volumeClaimTemplates: [claim(amount)] })],
  ["batch/v1", "Job", (amount) => ({ template: { spec: podSpec(amount, { restartPolicy: "Never" }) } })],
];
const CHANGES = [
  ["1Gi", "1073741824"],
  ["1G", "1e9"],
  ["1Gi", "1073741825"],
];

export default async function (t) {
  for (const [apiVersion, kind, specOf] of KINDS)
    for (const [index, [before, after]] of CHANGES.entries()) {
      const object = { apiVersion, kind, metadata: { namespace: "default", name: `o${index}` }, spec: specOf(before) };
      await t.create(object);
      const patched = t.admin.patch(t.path(object), { spec: specOf(after) });
      await t.see(`a ${kind} from ${before} to ${after}`, patched, ({ metadata, spec }) => [
        metadata.generation,
        metadata.annotations?.["deprecated.daemonset.template.generation"],
        JSON.stringify(spec).includes(`"${after}"`),
      ]);
    }
}
