import { expect, test } from "vitest";
import { ADMIN, call, granted, RBAC, rule, started } from "./support.ts";

async function policyOf(server) {
  const admin = await server.credentials(ADMIN);
  const lists = ["clusterroles", "roles", "clusterrolebindings", "rolebindings"].map((resource) =>
    call(server, admin, "GET", `/apis/${RBAC}/v1/${resource}`),
  );
  return (await Promise.all(lists)).flatMap(({ body }) => body.items);
}

const comparable = (objects) =>
  JSON.parse(JSON.stringify(objects), (key, value) =>
    ["uid", "resourceVersion", "creationTimestamp", "time"].includes(key) ? undefined : value,
  );

test("a further server has the first one's default policy under new uids, and none of its manifests", async () => {
  const first = await policyOf(await started({ manifests: granted(rule(["get"], "pods")) }));
  const second = await policyOf(await started());
  expect(comparable(second)).toEqual(comparable(first.filter(({ metadata }) => metadata.namespace !== "shop")));
  expect(new Set([...first, ...second].map(({ metadata }) => metadata.uid)).size).toBe(2 * second.length + 2);
});
