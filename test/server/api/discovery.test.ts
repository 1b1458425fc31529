import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { object } from "../../parity/lib/objects.mjs";
import { DEFINITIONS, definition } from "../../support/definitions.ts";
import { pathOf, testEngine } from "../../support/engine.ts";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";
import { startServer } from "../../support/server.ts";

const aggregated = (version) => `application/json;as=APIGroupDiscoveryList;v=${version};g=apidiscovery.k8s.io`;

test.for([
  [`${aggregated("v2")},application/json`, "APIGroupDiscoveryList"],
  [`${aggregated("v2beta1")},${aggregated("v2")}`, "APIGroupDiscoveryList"],
  [`${aggregated("v2beta1")},application/json`, "APIGroupList"],
  [`application/json,${aggregated("v2")}`, "APIGroupList"],
  [aggregated("v3"), "Status"],
])("/apis answers %s with %s", async ([accept, kind]) => {
  const { as } = await testEngine();
  expect((await as("alice", { accept }).get("/apis")).body.kind).toBe(kind);
});

test("a new definition shows at once, and ends the old ETag", async () => {
  const { as, admin, create } = await testEngine();
  const accept = aggregated("v2");
  const { etag } = (await as("alice", { accept }).get("/apis")).headers;
  const holder = as("alice", { accept, "if-none-match": etag });
  expect(await holder.get("/apis")).toMatchObject({ code: 304, body: "" });
  const openAPIV3Schema = { type: "object", properties: { size: { type: "integer" } } };
  const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema } }];
  const spec = { group: "example.com", scope: "Cluster", names: { plural: "planets", kind: "Planet" }, versions };
  await create(
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "planets.example.com", undefined, { spec }),
  );
  expect((await holder.get("/apis")).body.items.map(({ metadata }) => metadata.name)).toContain("example.com");
  const { components } = (await admin.get("/openapi/v3/apis/example.com/v1")).body;
  expect(components.schemas["com.example.v1.Planet"].properties.size).toEqual({ type: "integer" });
});

test("every reference of every OpenAPI document leads to a schema", async () => {
  const { admin } = await testEngine();
  const { paths } = (await admin.get("/openapi/v3")).body;
  expect(Object.keys(paths)).toContain("api/v1");
  for (const { serverRelativeURL } of Object.values(paths)) {
    const { body } = await admin.get(serverRelativeURL);
    const wanted = new Set(JSON.stringify(body).match(/(?<="#\/components\/schemas\/)[^"]+/g));
    expect(new Set(Object.keys(body.components.schemas))).toEqual(wanted);
  }
});

test("every reference of OpenAPI v2 leads to a definition", async () => {
  const { admin, create } = await testEngine();
  await create(definition());
  const { body } = await admin.get("/openapi/v2");
  const wanted = new Set(JSON.stringify(body).match(/(?<="#\/definitions\/)[^"]+/g));
  expect(wanted).toContain("com.example.v1.Widget");
  expect(Object.keys(body.definitions)).toEqual(expect.arrayContaining([...wanted]));
});

test("a CRD cannot replace a built-in definition of OpenAPI v2, and its own goes with it", async () => {
  const { admin, create } = await testEngine();
  const definitions = async () => (await admin.get("/openapi/v2")).body.definitions;
  const before = await definitions();
  const crd = await create(definition({ group: "core.api.k8s.io", names: { plural: "pods", kind: "Pod" } }));
  const after = await definitions();
  expect(after).toMatchObject(before);
  expect(after["io.k8s.api.core.v1.Pod_v2"]["x-kubernetes-group-version-kind"][0].group).toBe("core.api.k8s.io");
  await admin.delete(pathOf(crd));
  await expect.poll(definitions).toEqual(before);
});

test("OpenAPI v2 is JSON unless protobuf is asked for", async () => {
  const { as, admin } = await testEngine();
  expect((await admin.get("/openapi/v2")).body.swagger).toBe("2.0");
  const accept = "application/com.github.proto-openapi.spec.v2@v1.0+protobuf";
  expect((await as("admin", { accept }).get("/openapi/v2")).headers["content-type"]).toBe(accept.replace("@", "."));
  expect((await as("admin", { accept: "text/html" }).get("/openapi/v2")).code).toBe(406);
});

describeWith(["kubectl"], "kubectl", ({ kubectl }) => {
  const deployment = (strategy, ...names) => {
    const selector = { matchLabels: { a: "b" } };
    const template = {
      metadata: { labels: selector.matchLabels },
      spec: { containers: names.map((name) => ({ name, image: name })) },
    };
    return JSON.stringify({
      apiVersion: "v1",
      kind: "List",
      items: [object("apps/v1", "Deployment", "web", "default", { spec: { selector, strategy, template } })],
    });
  };

  test("explains fields, and patches lists by their keys without a warning", { timeout: 60_000 }, async () => {
    const server = await startServer();
    onTestFinished(() => server.stop());
    const cwd = folderWith({ "1.json": deployment({}, "a", "b"), "2.json": deployment({ type: "Recreate" }, "a") });
    const run = (...args) =>
      promisify(execFile)(kubectl, [`--kubeconfig=${server.kubeconfig}`, "--cache-dir=cache", ...args], { cwd });
    expect((await run("explain", "deployment.spec.template.spec.containers")).stdout).toContain("<[]Container>");
    // This form is read from OpenAPI v2 in protobuf.
    const explainV2 = async (field) => (await run("explain", field, "--output=plaintext-openapiv2")).stdout;
    expect(await explainV2("deployment.spec")).toMatch(/selector\s+<Object> -required-/);
    const crd = definition();
    const size = { type: "integer", description: "In métres.", minimum: 1, enum: [1, 2] };
    const labels = { type: "object", additionalProperties: { type: "string", maxLength: 9 } };
    crd.spec.versions[0].schema = { openAPIV3Schema: { type: "object", properties: { size, labels } } };
    await server.admin().post(DEFINITIONS, crd);
    expect(await explainV2("widget")).toMatch(/labels\s+<map\[string\]string>.*size\s+<integer>\s+In métres\./s);
    await run("apply", "-f", "1.json");
    await run(
      "patch",
      "deployment/web",
      "-p",
      JSON.stringify(JSON.parse(deployment({ rollingUpdate: { maxSurge: 1 } }, "injected")).items[0]),
    );
    expect((await run("apply", "-f", "2.json")).stderr).toBe("");
    const { spec } = JSON.parse((await run("get", "deployment/web", "-o", "json")).stdout);
    expect(spec.template.spec.containers.map(({ name }) => name).sort()).toEqual(["a", "injected"]);
    expect(spec.strategy).toEqual({ type: "Recreate" });
  });
});
