import { expect, test } from "vitest";
import { filterRows } from "../../../src/analysis/matrix/filter.ts";
import { matrix } from "../../../src/analysis/matrix/matrix.ts";
import { modelOf } from "../../support/access-model.ts";
import { granted, rule } from "../cluster-objects.ts";

const JANE = { kind: "User", name: "jane" };
const model = modelOf([
  ...granted("", "wide", JANE, rule("get", "secrets"), rule("get", "*", { apiGroups: ["example.com"] })),
  ...["team-15", "team-150"].flatMap((namespace) =>
    granted(namespace, "r", JANE, rule("list", "secrets"), rule("patch", "deployments/scale", { apiGroups: ["apps"] })),
  ),
]);
const whole = matrix(model, JANE, true);
const BOTH = "team-15,team-150";

test.each([
  ["secrets", [": secrets", `${BOTH}: secrets`]],
  ["team-15 secrets", [": secrets", "team-15: secrets"]],
  ["team-1* Secret", [": secrets", `${BOTH}: secrets`]],
  ["team-150* secr", [": secrets", ": *", "team-150: secrets"]],
  ["prod secrets", [": secrets"], "prod"],
  ["secrets team-1", [": secrets"], "team-1"],
  ["prod configmaps", []],
  ["configmaps", []],
  ["configm", [": *"]],
  ["list secrets", [`${BOTH}: secrets`]],
  ["credentials team-15", [": secrets", "team-15: secrets"]],
  ["deployments.apps/scale", [`${BOTH}: deployments/scale`]],
  ["deploy/scale", [`${BOTH}: deployments/scale`]],
  ["deployments/status", []],
  ["widgets.example.com", [": *"]],
])("%j leaves %j", (filter, expected, unknown?) => {
  const { rows, unknownNamespace } = filterRows(model, whole, filter);
  expect(rows.map(({ namespaces, target }) => `${namespaces}: ${target.resource}`)).toEqual(expected);
  expect(unknownNamespace).toBe(unknown);
});
