import { describe, expect, it } from "vitest";
import { configMap, pod, secret } from "../../parity/lib/objects.mjs";
import { pathOf, testEngine } from "../../support/engine.ts";

const map = (data) => configMap("default", "one", { data });
const MAP = pathOf(map());

describe("patches", () => {
  it("all count when they race", async () => {
    const { admin, create } = await testEngine();
    await create(map({ a: "1" }));
    const keys = ["b", "c", "d", "e"];
    await Promise.all([
      ...keys.map((key) => admin.patch(MAP, [{ op: "add", path: `/data/${key}`, value: "1" }], "json")),
      admin.patch(`${MAP}?fieldManager=one`, map({ f: "1" }), "apply"),
    ]);
    expect(Object.keys((await admin.get(MAP)).body.data).sort()).toEqual(["a", ...keys, "f"]);
  });

  it.each(["/metadata/name", "/metadata/namespace", "/kind", "/metadata/labels/a", "/metadata/finalizers/0"])(
    "never quote a stored value that is copied to %s",
    async (path) => {
      const { admin, create } = await testEngine();
      const metadata = { labels: { a: "1" }, finalizers: ["example.com/a"] };
      const stored = await create(secret("default", "one", { stringData: { a: "hunter2" }, metadata }));
      const answer = await admin.patch(pathOf(stored), [{ op: "copy", from: "/data/a", path }], "json");
      expect([400, 422]).toContain(answer.code);
      expect(JSON.stringify(answer)).not.toContain(stored.data.a);
    },
  );

  it("show a node nothing of a pod that admission keeps from it", async () => {
    const { as, create } = await testEngine();
    const stored = await create(pod("default", "web", { nodeName: "node-b" }, { annotations: { hidden: "1" } }));
    const patch = [{ op: "copy", from: "/metadata/annotations", path: "/status" }];
    const answer = await as("node-a").patch(`${pathOf(stored)}/status`, patch, "json");
    expect(answer.code).toBe(403);
    expect(JSON.stringify(answer)).not.toContain("hidden");
  });
});

describe("apply", () => {
  it("keeps the time and the version when nothing changes, defaults apart", async () => {
    const { admin, clock } = await testEngine();
    const text = secret("default", "one", { stringData: { a: "1" } });
    const apply = () => admin.patch(`${pathOf(text)}?fieldManager=one`, text, "apply");
    const first = await apply();
    await clock.advance(5000);
    expect((await apply()).body).toEqual(first.body);
  });

  it("stores nothing in a dry run", async () => {
    const { admin } = await testEngine();
    expect((await admin.patch(`${MAP}?fieldManager=one&dryRun=All`, map({ a: "1" }), "apply")).code).toBe(201);
    expect((await admin.get(MAP)).code).toBe(404);
  });

  it("refuses an unknown field even when told to ignore them", async () => {
    const { admin } = await testEngine();
    const { code, body } = await admin.patch(
      `${MAP}?fieldManager=a&fieldValidation=Ignore`,
      { ...map(), x: 1 },
      "apply",
    );
    expect([code, body.message]).toEqual([400, expect.stringContaining('unknown field "x"')]);
  });

  it("does not let several managers grow an object without bound", async () => {
    const { admin } = await testEngine();
    const apply = (name) => {
      const containers = [{ name, image: "a", args: ["x".repeat(2 ** 21)] }];
      const template = {
        apiVersion: "v1",
        kind: "PodTemplate",
        metadata: { name: "one" },
        template: { spec: { containers } },
      };
      return admin.patch(`${pathOf(template)}?fieldManager=${name}`, template, "apply");
    };
    expect([(await apply("a")).code, (await apply("b")).code]).toEqual([201, 413]);
  });
});

describe("managed fields", () => {
  it("name the server and its controllers", async () => {
    const { admin } = await testEngine();
    const managerOf = async (path) => (await admin.get(path)).body.metadata.managedFields[0].manager;
    expect(await managerOf("/api/v1/namespaces/default")).toBe("kube-apiserver");
    expect(await managerOf("/api/v1/namespaces/default/configmaps/kube-root-ca.crt")).toBe("kube-controller-manager");
  });

  it("cut a long User-Agent", async () => {
    const { as } = await testEngine();
    const client = as("admin", { "user-agent": `a\tb${"é".repeat(200)}/1.0` });
    const { body } = await client.post("/api/v1/namespaces/default/configmaps", map({ a: "1" }));
    expect(body.metadata.managedFields[0].manager).toBe(`ab${"é".repeat(63)}`);
  });
});
