import { expect, test } from "vitest";
import { leastPrivilege, unusedGrants } from "../../../src/analysis/least-privilege/least-privilege.ts";
import { smallestRoles } from "../../../src/analysis/shared/smallest-roles.ts";
import { resourceAttributesFor } from "../../../src/model/attributes.ts";
import { withImpliedGroups } from "../../../src/model/users.ts";
import { modelOf } from "../../support/access-model.ts";

const user = withImpliedGroups("jane", []);
const rule = (resource, ...verbs) => ({ apiGroups: [""], resources: [resource], verbs });

test("what everybody has is left out", () => {
  const { objects } = leastPrivilege(
    modelOf([]),
    user,
    ["/api", "/metrics"].map((path) => ({ verb: "get", path })),
  );
  expect(objects[0].rules).toEqual([{ nonResourceURLs: ["/metrics"], verbs: ["get"] }]);
});

test("a grant is used only by a request in its namespace, and a wildcard never in full", () => {
  const granted = [
    { namespace: "a", rule: rule("pods", "get", "list") },
    { namespace: "a", rule: rule("secrets", "*") },
    { namespace: "b", rule: rule("pods", "get") },
    { namespace: "", rule: rule("services", "get") },
  ];
  const model = modelOf(smallestRoles(granted, { kind: "User", name: "jane" }).objects);
  const actions = ["pods", "secrets", "services"].map((resource) =>
    resourceAttributesFor("get", resource, { namespace: "a" }),
  );
  expect(unusedGrants(model, user, actions)).toMatchObject([
    { binding: { namespace: "a" }, rules: [rule("pods", "list")], wildcards: [rule("secrets", "*")] },
    { binding: { namespace: "b" }, rules: [rule("pods", "get")], wildcards: [] },
  ]);
});
