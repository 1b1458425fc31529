// DefaultTolerationSeconds: which tolerations of a pod's own stand in for the two defaults.
import { pod } from "../lib/objects.mjs";
import { merge, tryOut } from "./support/resources.mjs";

export const prepare = async () => ({ flags: { "default-unreachable-toleration-seconds": 20 } });

export default async function (t) {
  const key = "node.kubernetes.io/not-ready";
  const cases = {
    none: undefined,
    everything: [{ operator: "Exists" }],
    "every NoSchedule": [{ operator: "Exists", effect: "NoSchedule" }],
    "one key": [{ key, operator: "Exists" }],
    "one key for a while": [{ key, operator: "Exists", effect: "NoExecute", tolerationSeconds: 5 }],
    "another effect": [{ key, operator: "Exists", effect: "NoSchedule" }],
    "another key": [{ key: "other", operator: "Exists", effect: "NoExecute" }],
  };
  const picked = ({ spec }) => spec.tolerations;
  for (const [name, tolerations] of Object.entries(cases))
    await t.see(name, tryOut(t, pod("default", "p", { tolerations })), picked);
  const stored = await t.create(pod("default", "p"));
  await t.see("an update without them", merge(t.admin, t.path(stored), { spec: { tolerations: null } }), picked);
}
