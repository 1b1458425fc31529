import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { RISKS } from "../../../../src/analysis/reach/rights/risks.ts";
import { CLASSIFIED_RIGHTS } from "../../../../src/analysis/reach/rights/table.ts";
import { IDENTITY_GROUP, IDENTITY_RESOURCES } from "../../../../src/analysis/shared/constrained-impersonation.ts";
import { subresourcesOf, VIRTUAL_RESOURCES } from "../../../../src/analysis/shared/resource-names.ts";
import { grouped } from "../../../../src/base/collections.ts";
import { KNOWN_KUBE_VERSIONS } from "../../../../src/model/kube-version.ts";
import { resourceId } from "../../../../src/model/objects.ts";
import { knownTypes } from "../../../../src/model/versions/resources.ts";

const [OLDEST, NEWEST] = KNOWN_KUBE_VERSIONS.match(/(?<=\.)\d+/g).map(Number);
const TYPES = Array.from({ length: NEWEST - OLDEST + 1 }, (_, i) => knownTypes(`1.${OLDEST + i}`)).flat();
const KUBELET_VERBS = ["get", "create", "update", "patch", "delete"];
const CLASSES = grouped(
  CLASSIFIED_RIGHTS.flatMap((right) => right.verbs.map((verb) => ({ ...right, verb }))),
  ({ verb, resource }) => `${verb} ${resource}`,
);

function rightsOf(type) {
  const subresources = subresourcesOf(type).flatMap((name) => {
    const verbs = type.subresources.find((each) => each.name === name)?.verbs ?? KUBELET_VERBS;
    return verbs.map((verb) => `${verb} ${type.id}/${name}`);
  });
  return [...type.verbs.map((verb) => `${verb} ${type.id}`), ...subresources];
}

test("every verb on every resource and subresource of every known version is classified", () => {
  const rights = [...new Set(TYPES.flatMap(rightsOf))];
  expect(rights).toEqual(
    expect.arrayContaining(["create nodes/checkpoint", "list clustertrustbundles.certificates.k8s.io"]),
  );
  expect(rights.filter((right) => !CLASSES.has(right))).toEqual([]);
});

test("so is every resource that only authorizers are asked about", () => {
  const virtual = [
    ...VIRTUAL_RESOURCES.map(({ group, resource }) => resourceId(group, resource)),
    ...IDENTITY_RESOURCES.map((resource) => resourceId(IDENTITY_GROUP, resource)),
  ];
  expect(virtual.filter((id) => !CLASSIFIED_RIGHTS.some(({ resource }) => resource === id))).toEqual([]);
});

test("no right is harmless and something else", () => {
  const torn = [...CLASSES].filter(([, all]) => all.length > 1 && all.some((each) => each.class === "harmless"));
  expect(torn.map(([right]) => right)).toEqual([]);
});

test("the manual lists every risk", () => {
  const manual = readFileSync("docs/questions/reach.md", "utf8");
  expect(Object.keys(RISKS).filter((kind) => !manual.includes(`\`${kind}\``))).toEqual([]);
});
