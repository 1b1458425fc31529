import { expect, test } from "vitest";
import { call, granted, MAPS, RBAC, rule, started, WEB, whoAmI } from "./support.ts";

const ROLES = `/apis/${RBAC}/v1/namespaces/shop/roles`;
const MAP = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" } };
const apply = (server, web) =>
  call(server, web, "PATCH", `${MAPS}/a?fieldManager=test`, MAP, "application/apply-patch+yaml");
const createRole = (server, web, query = "") =>
  call(server, web, "POST", ROLES + query, { metadata: { name: "made" }, rules: [rule(["get"], "secrets")] });

async function withRules(...rules) {
  const server = await started({ manifests: granted(...rules) });
  return [server, await server.credentials(WEB)];
}

test("a refusal is explained and counted, and its caller is told nothing of policy", async () => {
  const [server, web] = await withRules(rule(["get"], "configmaps"));
  await call(server, web, "GET", MAPS);
  expect((await call(server, web, "GET", MAPS)).body.message).not.toContain("Near miss");
  expect((await call(server, web, "GET", `${MAPS}/absent`)).code).toBe(404);
  expect(server.refusals()).toMatchObject([{ by: "authorization", code: 403, count: 2, request: { verb: "list" } }]);
  expect(server.refusals(WEB)[0].explanation).toMatch(/Near miss: .*Role shop\/web\)\nMissing: list on configmaps/);
  expect(server.refusals({ user: "ada" })).toEqual([]);
});

test("the create of an apply, an escalation and a bad credential are refusals", async () => {
  const [server, web] = await withRules(rule(["patch"], "configmaps"), rule(["create"], "roles", RBAC));
  await apply(server, web);
  await createRole(server, web);
  await whoAmI(server, { https: { headers: { authorization: "Bearer wrong" } } });
  expect(server.refusals()).toMatchObject([
    { by: "authorization", request: { verb: "create", resource: "configmaps" } },
    { by: "escalation", explanation: expect.stringContaining("secrets") },
    { by: "authentication", username: undefined, code: 401 },
  ]);
});

test("the smallest roles allow the same work again, and no more", async () => {
  const work = async (server, web) => [(await apply(server, web)).code, (await createRole(server, web)).code];
  const [wide, web] = await withRules(rule(["*"], "*"), rule(["create"], "roles", RBAC));
  await whoAmI(wide, web);
  expect(await work(wide, web)).toEqual([201, 201]);
  expect(wide.smallestRoles(WEB).map(({ kind }) => kind)).toEqual(["Role", "RoleBinding"]);

  const narrow = await started({ manifests: wide.smallestRoles(WEB) });
  const again = await narrow.credentials(WEB);
  expect(await work(narrow, again)).toEqual([201, 201]);
  expect(narrow.refusals()).toEqual([]);
  expect((await call(narrow, again, "GET", MAPS)).code).toBe(403);
});

test("what a review asks about is neither a refusal nor a need", async () => {
  const [server, web] = await withRules(rule(["get"], "pods"));
  for (const verb of ["get", "delete"]) {
    const spec = { resourceAttributes: { verb, resource: "pods", namespace: "shop" } };
    await call(server, web, "POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", { spec });
  }
  expect([server.refusals(), server.smallestRoles(WEB)]).toEqual([[], []]);
});

const rulesOf = (server) => server.smallestRoles(WEB).flatMap(({ rules = [] }) => rules);

test("a watch needs the list that clients fall back on", async () => {
  const [server, web] = await withRules(rule(["watch"], "configmaps"));
  // Authorized, and then ended at once by its selector.
  expect((await call(server, web, "GET", `${MAPS}?watch=1&labelSelector=!`)).code).toBe(400);
  expect(rulesOf(server)).toEqual([rule(["list", "watch"], "configmaps")]);
});

test.each([
  ["holds them", [rule(["get"], "secrets"), rule(["create"], "roles", RBAC)]],
  ["may escalate", [rule(["*"], "*", "*")]],
])("the dry run of a role needs the role's rules, for an author who %s", async (_, rules) => {
  const [server, web] = await withRules(...rules);
  expect((await createRole(server, web, "?dryRun=All")).code).toBe(201);
  expect(rulesOf(server)).toEqual([rule(["get"], "secrets"), rule(["create"], "roles", RBAC)]);
});

test("a binding to a role that is not there needs bind, on that name", async () => {
  const [server, web] = await withRules(rule(["*"], "*", "*"));
  const binding = { metadata: { name: "early" }, roleRef: { apiGroup: RBAC, kind: "Role", name: "later" } };
  await call(server, web, "POST", `/apis/${RBAC}/v1/namespaces/shop/rolebindings`, binding);
  expect(rulesOf(server)).toContainEqual({ ...rule(["bind"], "roles", RBAC), resourceNames: ["later"] });
});
