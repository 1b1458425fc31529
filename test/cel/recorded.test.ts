import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { CelCompileError, CelError, compile, types } from "../../src/cel/index.ts";
import { SUBJECT } from "../parity/scenarios/support/cel.mjs";

// The scenarios' pod and request, as a policy sees them.
const object = {
  apiVersion: "v1",
  kind: "Pod",
  metadata: {
    name: "web",
    namespace: "default",
    creationTimestamp: "2025-01-01T00:00:00Z",
    labels: { app: "web", "example.com/team": "red" },
  },
  spec: {
    automountServiceAccountToken: false,
    terminationGracePeriodSeconds: 5,
    containers: SUBJECT.spec.containers,
  },
};
const request = { userInfo: { username: "admin" } };
const userInfo = types.object("UserInfo", { username: types.string, extra: types.map(types.string, types.dyn) });
const variables = {
  object: types.dyn,
  oldObject: types.dyn,
  request: types.object("Request", { subResource: types.string, userInfo }),
};

function outcome(expression) {
  try {
    return compile(expression, { variables, result: types.bool }).evaluate({ object, request });
  } catch (thrown) {
    if (thrown instanceof CelCompileError) return "rejected";
    if (thrown instanceof CelError) return "error";
    throw thrown;
  }
}

describe.each(["admission-policy-cel", "admission-policy-cel-more"])("kube-apiserver's answers in %s", (name) => {
  const recording = JSON.parse(readFileSync(new URL(`../parity/recorded/${name}.json`, import.meta.url), "utf8"));
  test.each(Object.entries(recording))("%s", (expression, { value }) => {
    expect(outcome(expression)).toBe(value);
  });
});
