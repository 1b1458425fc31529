import { describe, expect, test, vi } from "vitest";
import {
  AUTHORIZER_VARIABLES,
  authorizerBindings,
  Budget,
  CelCostError,
  CelError,
  compile,
  types,
  withVariables,
} from "../../src/cel/index.ts";

const run = (expression, type, x) => compile(expression, { variables: { x: type } }).evaluate({ x });

describe("bindings", () => {
  test("whole numbers are ints, except in claims", () => {
    expect(run("type(x.a[0]) == int", types.dyn, { a: [1] })).toBe(true);
    expect(run("type(x.a.b[0]) == double", types.map(types.string, types.claim), { a: { b: [1] } })).toBe(true);
  });

  test("JavaScript's own names are ordinary keys, on the way in and out", () => {
    expect(run("has(x.__proto__) || has(x.constructor) || has(x.a.length)", types.dyn, { a: "" })).toBe(false);
    const result = run("x.transformMap(k, v, v)", types.dyn, JSON.parse('{"__proto__": {"admin": true}}'));
    expect(JSON.stringify(result)).toBe('{"__proto__":{"admin":true}}');
    expect(() => run("constructor", types.dyn, {})).toThrow(/undeclared/);
    expect(() => run("x.toString()", types.dyn, {})).toThrow(/undeclared/);
  });

  test("an object's fields are escaped and typed, and a null one is absent", () => {
    const { string, timestamp, duration, bytes, double } = types;
    const type = types.object("self", { "a-b": timestamp, namespace: duration, "c.d": bytes, e: double, f: string });
    const self = { "a-b": "2024-01-02", namespace: "1h", "c.d": "YQ==", e: 1, f: null };
    const rule = "x.a__dash__b + x.__namespace__ == timestamp('2024-01-02T01:00:00Z') && x.c__dot__d == b'a'";
    expect(run(`${rule} && x.e + 0.5 == 1.5 && !has(x.f)`, type, self)).toBe(true);
  });

  test("an optional variable may be left unbound", () => {
    expect([undefined, 1].map((x) => run("x.orValue(7)", types.optional(types.int), x))).toEqual([7, 1]);
  });

  test("a function is called only if it is read", () => {
    const read = vi.fn(() => 2);
    expect(run("true || x == 1", types.dyn, read)).toBe(true);
    expect(read).not.toHaveBeenCalled();
    expect(run("x + x", types.dyn, read)).toBe(4);
    expect(read).toHaveBeenCalledOnce();
  });
});

test.each([
  ["1 +", /syntax error.*line 1, column 4/],
  ["true &&\n  usr.name", /undeclared reference to 'usr'; the variables are user \(line 2, column 3\)/],
  ["user.nmae == ''", /undefined field 'nmae' of User/],
  ["user.name + 1 == 2", /'\+' applied to \(string, int\)/],
  ["user.name", /must evaluate to bool, not string/],
  ["user.name.matches('(')", /invalid RE2 regular expression: missing closing \)/],
])("the compile error of %j names its cause", (expression, message) => {
  const variables = { user: types.object("User", { name: types.string }) };
  expect(() => compile(expression, { variables, result: types.bool })).toThrow(message);
});

function policy(definitions, expression, bindings) {
  const programs = new Map();
  const compileNext = (text) => {
    const known = Object.fromEntries([...programs].map(([name, program]) => [name, program.resultType]));
    return compile(text, {
      variables: { x: types.dyn, ...AUTHORIZER_VARIABLES, variables: types.object("variables", known) },
    });
  };
  for (const [name, text] of Object.entries(definitions)) programs.set(name, compileNext(text));
  return compileNext(expression).evaluate(withVariables(bindings, programs), new Budget(10_000_000));
}

describe("variables", () => {
  test("keep their CEL types, and are worked out once and only on use", () => {
    const x = vi.fn(() => "1Ki");
    const definitions = { broken: "1 / 0", size: "quantity(x)", twice: "variables.size.add(variables.size)" };
    expect(policy(definitions, "variables.twice.asInteger() + variables.size.asInteger()", { x })).toBe(3072);
    expect(x).toHaveBeenCalledOnce();
    expect(() => policy(definitions, "variables.broken", { x })).toThrow("division by zero");
  });

  test("cannot reach themselves", () => {
    expect(() => policy({ a: "dyn(variables).a" }, "variables.a", {})).toThrow(/depends on itself/);
  });
});

describe("authorizer", () => {
  const user = { username: "ann", groups: [] };
  const request = { group: "apps", resource: "deployments", subresource: "", namespace: "n", name: "web" };
  const ask = (expression, authorize, definitions = {}) =>
    policy(definitions, expression, authorizerBindings(user, request, authorize));
  const check = (verb) => `authorizer.requestResource.check('${verb}')`;

  test.each([
    [check("get"), user, { ...request, verb: "get" }],
    ["authorizer.path('/healthz').check('get')", user, { path: "/healthz", verb: "get" }],
    [
      "authorizer.serviceAccount('n', 's').group('').resource('pods').subresource('log').check('get')",
      { username: "system:serviceaccount:n:s", groups: ["system:serviceaccounts", "system:serviceaccounts:n"] },
      { group: "", resource: "pods", subresource: "log", namespace: "", name: "" },
    ],
    [
      "authorizer.group('').resource('pods').fieldSelector('a=b').labelSelector('!!').check('list')",
      user,
      { fieldSelector: [{ key: "a", operator: "In", values: ["b"] }], labelSelector: [] },
    ],
  ])("%s asks its question", (expression, asker, action) => {
    const authorize = vi.fn(() => ({ allowed: true }));
    expect(ask(`${expression}.allowed()`, authorize)).toBe(true);
    expect(authorize.mock.calls).toMatchObject([[asker, action]]);
  });

  test("waits for late answers, also in a variable, and asks each question once", async () => {
    const authorize = vi.fn(async (_, { verb }) => ({ allowed: verb === "get" }));
    const expression = `[${check("get")}.allowed(), variables.put.allowed(), ${check("get")}.allowed()]`;
    expect(await ask(expression, authorize, { put: check("put") })).toEqual([true, false, true]);
    expect(authorize).toHaveBeenCalledTimes(2);
  });

  test("a failed answer does not allow", async () => {
    const expression = `[${check("get")}].map(d, [d.allowed(), d.errored()])[0]`;
    expect(await ask(expression, () => Promise.reject(new Error("down")))).toEqual([false, true]);
  });

  test("an expression can afford two checks", async () => {
    const authorize = vi.fn(async () => ({ allowed: true }));
    const expression = "['a', 'b', 'c'].all(v, authorizer.path('/').check(v).allowed())";
    await expect(ask(expression, authorize)).rejects.toThrow(CelCostError);
    expect(authorize).toHaveBeenCalledTimes(2);
  });

  test("an empty resource is an error", () => {
    expect(() => ask("authorizer.group('').resource(' ').check('get').allowed()", vi.fn())).toThrow(CelError);
  });
});
