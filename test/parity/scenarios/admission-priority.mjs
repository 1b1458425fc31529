// Priority: the system classes, the default class, and what a pod may say of its own priority.
import { pod } from "../lib/objects.mjs";
import { merge, message, priorityClass, tryOut } from "./support/resources.mjs";

const picked = ({ spec }) => [spec.priorityClassName ?? null, spec.priority, spec.preemptionPolicy];

export default async function (t) {
  const system = priorityClass("system-node-critical");
  await t.see("the system classes", t.admin.get(t.collection(system)), ({ items }) =>
    items.map(({ metadata, value, preemptionPolicy }) => [metadata.name, value, preemptionPolicy]),
  );
  await t.see("deleting one", t.admin.delete(t.path(system)));
  await t.see("labelling one", merge(t.admin, t.path(system), { metadata: { labels: { a: "b" } } }));
  await t.see("making one the default", merge(t.admin, `${t.path(system)}?dryRun=All`, { globalDefault: true }));
  await t.see("a reserved name", tryOut(t, priorityClass("system-mine", 1)));
  await t.see("the highest value", tryOut(t, priorityClass("top", 1e9)));
  await t.see("a higher value", tryOut(t, priorityClass("top", 1e9 + 1)));
  await t.see("an unknown policy", tryOut(t, priorityClass("odd", 1, { preemptionPolicy: "Always" })));

  const polite = await t.create(priorityClass("polite", -5, { preemptionPolicy: "Never" }));
  const specs = {
    "no class": {},
    "a class": { priorityClassName: "polite" },
    "a system class": { priorityClassName: "system-cluster-critical" },
    "a missing class": { priorityClassName: "missing" },
    "the class's own value": { priorityClassName: "polite", priority: -5 },
    "another value": { priorityClassName: "polite", priority: 0 },
    "a value without a class": { priority: 7 },
    "another policy": { priorityClassName: "polite", preemptionPolicy: "PreemptLowerPriority" },
    "a policy without a class": { preemptionPolicy: "Never" },
  };
  for (const [name, spec] of Object.entries(specs)) await t.see(name, tryOut(t, pod("default", "p", spec)), picked);
  await t.see("the message", message(tryOut(t, pod("default", "p", specs["a missing class"]))));

  const usual = await t.create(priorityClass("usual", 100, { globalDefault: true }));
  await t.see("a second default", tryOut(t, priorityClass("other", 1, { globalDefault: true })));
  await t.see("a second default by update", merge(t.admin, t.path(polite), { globalDefault: true }));
  await t.see("an update of the default", merge(t.admin, t.path(usual), { description: "usual" }));
  const stored = await t.create(pod("default", "p"));
  await t.see("the default", picked(stored));
  await t.must(t.admin.delete(t.path(usual)));
  await t.settle();
  const without = { spec: { priority: null, preemptionPolicy: null } };
  await t.see("an update keeps it", merge(t.admin, t.path(stored), without), picked);
  await t.see("an update cannot change it", merge(t.admin, t.path(stored), { spec: { priority: 1 } }));
  await t.see("after the default is gone", tryOut(t, pod("default", "q")), picked);
  await t.see("deleting all", t.admin.delete(t.collection(system)));
}
