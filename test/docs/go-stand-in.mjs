#!/usr/bin/env node
// Takes the place of `go` in the operator guide, since the tests have no Go modules. For `go test` it starts the
// programs as envtest does, and sends the requests of examples/operator/greeter_test.go. It compiles no Go.
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { ControlPlane } from "../parity/lib/envtest.mjs";
import { Workspace } from "../parity/lib/workspace.mjs";

const GREETINGS = "/apis/example.com/v1/namespaces/greetings/greetings";
const CONFIG_MAPS = "/api/v1/namespaces/greetings/configmaps";
const metadata = { name: "hello" };

async function must(request, expected = [200, 201]) {
  const reply = await request;
  if (!expected.includes(reply.code)) throw new Error(`a request got ${reply.code}`);
  return reply;
}

async function testGreeter(admin) {
  const definition = parse(readFileSync("deploy/definition.yaml", "utf8"));
  // Like envtest, it accepts a CRD that is already there.
  await must(admin.post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition), [201, 409]);
  await must(admin.post("/api/v1/namespaces", { metadata: { name: "greetings" } }));
  const user = process.env.KUBEVOUCH_AS;
  const manager = user ? admin.with({ "impersonate-user": user }) : admin;
  await must(
    admin.post(GREETINGS, { apiVersion: "example.com/v1", kind: "Greeting", metadata, spec: { name: "Ada" } }),
  );
  await must(manager.get(GREETINGS));
  (await must(manager.watch(`${GREETINGS}?watch=true`))).close();
  await must(manager.get(`${CONFIG_MAPS}/hello`), [404]);
  await must(manager.post(CONFIG_MAPS, { metadata, data: { message: "Hello, Ada!" } }));
  await must(manager.patch(`${GREETINGS}/hello/status`, { status: { observedGeneration: 1 } }));
  await must(manager.put(`${CONFIG_MAPS}/hello`, { metadata, data: { message: "Hello, Bo!" } }));
}

if (process.argv[2] === "test") {
  const space = new Workspace();
  const plane = new ControlPlane(process.env.KUBEBUILDER_ASSETS, space);
  try {
    await plane.start();
    await testGreeter(plane.addUser("admin", ["system:masters"]));
    console.log("ok  \texample.com/greeter");
  } catch (error) {
    console.log(`--- FAIL: TestGreeter\n    ${error.message}\nFAIL`);
    process.exitCode = 1;
  } finally {
    await plane.stop();
    space.remove();
  }
}
