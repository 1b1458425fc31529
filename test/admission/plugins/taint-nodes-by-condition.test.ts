import { expect, it } from "vitest";
import { taintNodesByCondition } from "../../../src/admission/plugins/taint-nodes-by-condition.ts";
import { write } from "../support.ts";

const notReady = { key: "node.kubernetes.io/not-ready", effect: "NoSchedule" };
const evicting = { ...notReady, effect: "NoExecute" };

it.each([
  ["CREATE", undefined, [notReady]],
  ["CREATE", [notReady], [notReady]],
  ["CREATE", [evicting], [evicting, notReady]],
  ["UPDATE", undefined, undefined],
])("%s of a Node with the taints %j", (operation, taints, expected) => {
  const object = { metadata: { name: "a" }, spec: { taints } };
  taintNodesByCondition().mutate(write(operation, "nodes", { object }));
  expect(object.spec.taints).toEqual(expected);
});
