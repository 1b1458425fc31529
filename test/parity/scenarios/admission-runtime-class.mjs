// RuntimeClass: the overhead and the scheduling rules that a class gives its pods.
import { object, pod } from "../lib/objects.mjs";
import { tryOut } from "./support/resources.mjs";

export default async function (t) {
  const runtimeClass = (name, rest) =>
    object("node.k8s.io/v1", "RuntimeClass", name, undefined, { handler: name, ...rest });
  const toleration = { key: "sandbox", operator: "Equal", value: "yes", effect: "NoSchedule" };
  await t.create(
    runtimeClass("plain"),
    runtimeClass("heavy", { overhead: { podFixed: { cpu: "250m", memory: "1Mi" } } }),
    runtimeClass("placed", { scheduling: { nodeSelector: { sandbox: "yes" }, tolerations: [toleration] } }),
  );
  const specs = {
    "a missing class": { runtimeClassName: "missing" },
    "a plain class": { runtimeClassName: "plain" },
    overhead: { runtimeClassName: "heavy" },
    "the same overhead": { runtimeClassName: "heavy", overhead: { cpu: "0.25", memory: "1Mi" } },
    "another overhead": { runtimeClassName: "heavy", overhead: { cpu: "250m" } },
    "overhead that the class lacks": { runtimeClassName: "plain", overhead: { cpu: "1" } },
    "overhead without a class": { overhead: { cpu: "1" } },
    scheduling: { runtimeClassName: "placed", nodeSelector: { zone: "a" } },
    "a conflicting selector": { runtimeClassName: "placed", nodeSelector: { sandbox: "no" } },
    "the same toleration": { runtimeClassName: "placed", tolerations: [toleration] },
    "a wider toleration": { runtimeClassName: "placed", tolerations: [{ key: "sandbox", operator: "Exists" }] },
    "another value": { runtimeClassName: "placed", tolerations: [{ ...toleration, value: "no" }] },
  };
  for (const [name, sent] of Object.entries(specs))
    await t.see(name, tryOut(t, pod("default", "p", sent)), ({ spec: { overhead, nodeSelector, tolerations } }) => ({
      overhead,
      nodeSelector,
      tolerations,
    }));
}
