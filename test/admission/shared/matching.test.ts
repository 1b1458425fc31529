import { expect, test } from "vitest";
import { matchResources } from "../../../src/admission/shared/matching.ts";
import { MemoryCluster } from "../../../src/store/memory-cluster.ts";
import { pod, write } from "../support.ts";

const objects = new MemoryCluster();
objects.put("namespaces", { metadata: { name: "shop", labels: { team: "red" } } });

const rule = (rest = {}) => [{ operations: ["*"], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], ...rest }];
const address = { group: "", version: "v1", resource: "pods", namespaced: true };
const matches = (match, target = "pods", object = pod()) =>
  Boolean(matchResources({ objects, equivalents: () => [] }, match, write("CREATE", target, { object, address })));

test.each([
  ["*", true, false],
  ["*/*", true, true],
  ["pods/*", true, true],
  ["*/binding", false, true],
  ["pods/status", false, false],
  ["pod", false, false],
])("the resource %s covers pods: %s, and pods/binding: %s", (entry, ...expected) => {
  const match = { resourceRules: rule({ resources: [entry] }) };
  expect([matches(match), matches(match, "pods/binding")]).toEqual(expected);
});

test.each([
  [{}, true],
  [{ resourceRules: rule({ resourceNames: ["web"] }) }, true],
  [{ resourceRules: rule({ resourceNames: ["*"] }) }, false],
  [{ resourceRules: rule({ scope: "Cluster" }) }, false],
  [{ resourceRules: rule(), excludeResourceRules: rule({ resourceNames: ["web"] }) }, false],
  [{ excludeResourceRules: rule({ resourceNames: ["other"] }) }, true],
  [{ namespaceSelector: { matchLabels: { team: "red" } } }, true],
  [{ objectSelector: { matchLabels: { team: "red" } } }, false],
])("%j matches a pod of a red namespace: %s", (match, expected) => {
  expect(matches(match)).toBe(expected);
});

test("a missing namespace is an error only where its labels would decide", () => {
  const lost = pod({}, { namespace: "gone" });
  const namespaceSelector = { matchLabels: { team: "red" } };
  expect(() => matches({ namespaceSelector }, "pods", lost)).toThrow('"gone" not found');
  expect(matches({ namespaceSelector, resourceRules: rule({ operations: ["DELETE"] }) }, "pods", lost)).toBe(false);
});
