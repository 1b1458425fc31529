import { expect, test } from "vitest";
import { DEFAULT_POLICY } from "../../../src/model/default-policy.ts";
import { BUILT_IN_TYPES } from "../../../src/model/kinds.ts";
import { nearestKnownVersion } from "../../../src/model/kube-version.ts";
import { policyKey } from "../../../src/model/versions/differences.ts";
import { hasFeature } from "../../../src/model/versions/features.ts";
import { defaultPolicy } from "../../../src/model/versions/policy.ts";
import { servedTypes } from "../../../src/model/versions/resources.ts";
import { modelOf } from "../../support/access-model.ts";

const VERSIONS = Array.from({ length: 9 }, (_, index) => `1.${29 + index}`);
const having = (isThere) => VERSIONS.filter(isThere);
const from = (first) => VERSIONS.slice(VERSIONS.indexOf(first));

test("1.34 is what the server has, even after a caller changes a later version's policy", () => {
  for (const { object } of defaultPolicy("1.37")) object.metadata.name = "changed";
  expect(defaultPolicy("1.34")).toEqual(DEFAULT_POLICY);
  expect(servedTypes("1.34")).toEqual(BUILT_IN_TYPES);
});

test.each([
  ["1.4", "1.29"],
  ["0.40", "1.29"],
  ["1.32", "1.32"],
  ["1.100", "1.37"],
  ["2.0", "1.37"],
])("%s is judged as %s", (version, nearest) => {
  expect(nearestKnownVersion(version)).toBe(nearest);
  expect(defaultPolicy(version)).toEqual(defaultPolicy(nearest));
});

test("a feature holds from its version on", () => {
  expect(having((each) => hasFeature(each, "AuthorizePodWebsocketUpgradeCreatePermission"))).toEqual(from("1.35"));
  expect(having((each) => hasFeature(each, "ConstrainedImpersonation"))).toEqual(from("1.36"));
});

test.each([
  ["validatingadmissionpolicy-status-controller", "1.30"],
  ["service-cidrs-controller", "1.33"],
  ["resource-claim-controller", "1.34"],
  ["device-taint-eviction-controller", "1.36"],
  ["storage-version-migrator-controller", "1.37"],
])("%s is bound from %s", (name, first) => {
  const key = `ClusterRoleBinding system:controller:${name}`;
  expect(having((each) => defaultPolicy(each).map(policyKey).includes(key))).toEqual(from(first));
});

test.each([
  ["validatingadmissionpolicies", "1.30"],
  ["resourceclaims", "1.34"],
  ["mutatingadmissionpolicies", "1.36"],
  ["clustertrustbundles", "1.37"],
])("%s are served from %s", (name, first) => {
  expect(having((each) => servedTypes(each).some(({ plural }) => plural === name))).toEqual(from(first));
});

test.each(VERSIONS)("the policy of %s is valid, and binds no missing role", (version) => {
  const objects = defaultPolicy(version).map(({ object }) => object);
  const { problems, blindSpots } = modelOf(objects, version).inventory;
  expect([problems, blindSpots]).toEqual([[], []]);
});
