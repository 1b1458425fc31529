// Requests that make a server load each part that it loads late, from wherever the package is installed.
import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:https";
import { text } from "node:stream/consumers";

const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
const POLICIES = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolic";
const POLICY = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: { name: names }
spec:
  matchConstraints:
    resourceRules: [{ apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps] }]
  validations: [{ expression: "object.metadata.name.matches('^good-')" }]`;
const BINDING = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: { name: names }
spec: { policyName: names, validationActions: [Deny] }`;

/** Over 4 KiB, which is parsed on a worker thread, and over 16 KiB, which arrives in several chunks. */
const largeConfigMap = (name) =>
  `{ apiVersion: v1, kind: ConfigMap, metadata: { name: ${name} }, data: { a: ${"x".repeat(20_000)} } }`;

/** `options` are those of `https.request`, with an administrator's credential. */
export async function tryRequests(url, options) {
  async function expectCode(code, path, body) {
    const headers = { ...options.headers, "content-type": "application/yaml" };
    const sent = request(url + path, { ...options, headers, method: body ? "POST" : "GET", agent: false }).end(body);
    const [reply] = await once(sent, "response");
    const said = await text(reply);
    assert.equal(reply.statusCode, code, `${path}: ${said.slice(0, 500)}`);
  }
  await expectCode(201, `${POLICIES}ies`, POLICY);
  await expectCode(201, `${POLICIES}ybindings`, BINDING);
  await expectCode(201, CONFIG_MAPS, largeConfigMap("good-one"));
  await expectCode(422, CONFIG_MAPS, largeConfigMap("bad-one"));
  await expectCode(200, "/openapi/v3/api/v1");
}
