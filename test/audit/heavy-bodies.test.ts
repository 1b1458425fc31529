import { expect, test } from "vitest";
import { auditedEngine } from "./support.ts";

const CORE = "/api/v1/namespaces/default";
const data = Object.fromEntries(Array.from({ length: 6000 }, (_, index) => [`k${index}`, "AA=="]));

test.each([false, true])("heavy bodies are recorded whole, with omitManagedFields %s", async (omitManagedFields) => {
  const { admin, last } = await auditedEngine([{ level: "RequestResponse", omitManagedFields }]);
  const shown = (object) =>
    omitManagedFields ? { ...object, metadata: { ...object.metadata, managedFields: undefined } } : object;
  const created = (await admin.post(`${CORE}/configmaps`, { metadata: { name: "a" }, data })).body;
  expect(last()).toMatchObject({ objectRef: { name: "a" }, requestObject: { data } });
  const updated = (await admin.put(`${CORE}/configmaps/a`, { ...created, immutable: false })).body;
  expect(last().requestObject).toEqual(shown({ ...created, immutable: false }));
  expect(last().responseObject).toEqual(shown(updated));
  expect(last().annotations).not.toHaveProperty(["audit.k8s.io/truncated"]);
});

test("the token of a heavy Secret is not recorded", async () => {
  const { admin, last } = await auditedEngine([{ level: "RequestResponse" }]);
  const token = Buffer.from("a-token-that-is-secret").toString("base64");
  const metadata = { name: "a", annotations: { "kubernetes.io/service-account.name": "default" } };
  const secret = { metadata, type: "kubernetes.io/service-account-token", data: { ...data, token } };
  expect((await admin.post(`${CORE}/secrets`, secret)).code).toBe(201);
  expect(last().requestObject.data.k1).toBe("AA==");
  expect(JSON.stringify(last())).not.toContain(token);
});
