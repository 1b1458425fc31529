// ValidatingAdmissionPolicy: validations, messages, reasons, actions, variables, failure policy and parameters.
import { configMap, namespace, object } from "../lib/objects.mjs";
import { echoed, inCase, policy } from "./support/access.mjs";

const GOOD = "object.data.value == 'good'";
const FAILS = "object.data.absent == 'a'";
const check = (expression, rest) => ({ validations: [{ expression, message: "FIRST", ...rest }] });
const two = {
  validations: [
    { expression: GOOD, message: "FIRST", reason: "Forbidden" },
    { expression: GOOD, message: "SECOND" },
  ],
};
const conditions = (...expressions) => ({
  matchConditions: expressions.map((expression, i) => ({ name: `c${i}`, expression })),
});
const warn = { validationActions: ["Warn"] };
const ignore = { failurePolicy: "Ignore" };
const withParams = {
  ...check("object.data.value == params.data.want"),
  paramKind: { apiVersion: "v1", kind: "ConfigMap" },
};
const param = (ref, parameterNotFoundAction = "Deny") => ({ paramRef: { parameterNotFoundAction, ...ref } });

// Policy and binding. Each is tried with a config map in shop whose value is good, then bad.
const CASES = {
  plain: [check(GOOD)],
  "no-message": [check(GOOD, { message: undefined })],
  "two-validations": [two],
  forbidden: [check(GOOD, { reason: "Forbidden" })],
  "too-large": [check(GOOD, { reason: "RequestEntityTooLarge" })],
  "message-expression": [check(GOOD, { messageExpression: "'COMPUTED ' + object.data.value" })],
  "message-expression-fails": [check(GOOD, { messageExpression: "'COMPUTED ' + object.data.absent" })],
  "message-expression-blank": [check(GOOD, { messageExpression: "' '" })],
  "message-expression-two-lines": [check(GOOD, { messageExpression: "'COMPUTED bad\\n.'" })],
  warn: [two, warn],
  audit: [two, { validationActions: ["Audit"] }],
  "deny-and-audit": [two, { validationActions: ["Audit", "Deny"] }],
  error: [check(FAILS, { reason: "Forbidden" })],
  "error-ignored": [{ ...check(FAILS), ...ignore }],
  "error-warned": [check(FAILS), warn],
  "error-ignored-beside-a-check": [
    { validations: [{ expression: FAILS }, { expression: GOOD, message: "SECOND" }], ...ignore },
  ],
  "error-absorbed-by-or": [check(`${FAILS} || ${GOOD}`)],
  variables: [
    {
      ...check("variables.ok", { messageExpression: "'COMPUTED ' + variables.value" }),
      variables: [
        { name: "value", expression: "object.data.value" },
        { name: "ok", expression: "variables.value == 'good'" },
      ],
    },
  ],
  "variable-fails-unused": [{ ...check(GOOD), variables: [{ name: "broken", expression: FAILS }] }],
  "variable-fails-used": [{ ...check("variables.broken"), variables: [{ name: "broken", expression: FAILS }] }],
  condition: [{ ...check("false"), ...conditions(`!(${GOOD})`, "true") }],
  "condition-fails": [{ ...check("true"), ...conditions(FAILS) }],
  "condition-fails-ignored": [{ ...check("false"), ...conditions(FAILS), ...ignore }],
  "condition-fails-beside-false": [{ ...check("false"), ...conditions(FAILS, "false") }],
  "param-by-name": [withParams, param({ name: "good", namespace: "lab" })],
  "param-in-request-namespace": [withParams, param({ name: "local" })],
  "param-by-selector": [withParams, param({ selector: { matchLabels: { want: "good" } }, namespace: "lab" })],
  "params-must-all-pass": [withParams, param({ selector: { matchLabels: { param: "yes" } }, namespace: "lab" })],
  "param-missing": [withParams, param({ name: "good" })],
  "param-missing-allowed": [withParams, param({ name: "good" }, "Allow")],
  "param-missing-ignored": [{ ...withParams, ...ignore }, param({ name: "good" })],
  "param-missing-warned": [withParams, { ...param({ name: "good" }), ...warn }],
  "param-selects-nothing": [withParams, param({ selector: { matchLabels: { want: "nothing" } } })],
  "param-not-referenced": [{ ...withParams, ...check(`params == null && ${GOOD}`) }],
  "param-without-kind": [check(GOOD), param({ name: "absent" })],
  "param-cluster-scoped": [
    {
      ...check("object.data.value == params.metadata.labels.want"),
      paramKind: { apiVersion: "v1", kind: "Namespace" },
    },
    param({ name: "lab" }),
  ],
  "param-cluster-scoped-with-namespace": [
    { ...check("true"), paramKind: { apiVersion: "v1", kind: "Namespace" } },
    param({ name: "lab", namespace: "lab" }),
  ],
  "param-kind-unknown": [
    { ...check("true"), paramKind: { apiVersion: "example.com/v1", kind: "Absent" } },
    param({ name: "a" }, "Allow"),
  ],
};

export default async function (t) {
  const wanting = (ns, name, want) =>
    configMap(ns, name, { data: { want }, metadata: { labels: { want, param: "yes" } } });
  await t.create(
    namespace("shop"),
    object("v1", "Namespace", "lab", undefined, { metadata: { labels: { want: "good" } } }),
  );
  await t.create(wanting("lab", "good", "good"), wanting("lab", "other", "other"), wanting("shop", "local", "bad"));
  await t.create(
    Object.entries(CASES).flatMap(([name, parts]) => policy(name, ...parts)),
    policy("unbound", check("false"))[0],
    policy("dangling", {})[1],
  );
  await t.settle(3500);

  const write = (name, value) =>
    t.admin.post(
      "/api/v1/namespaces/shop/configmaps?dryRun=All",
      configMap("shop", "it", inCase(name, { data: { value } })),
    );
  const both = async (name, label = name) => {
    await t.see(`${label}: good`, write(name, "good"));
    return t.see(`${label}: bad`, write(name, "bad"));
  };
  for (const name of Object.keys(CASES)) {
    const reply = await both(name);
    if (!/^(param|condition)/.test(name))
      await t.see(`${name}: texts passed on`, {
        ...echoed(reply, "FIRST", "SECOND", "COMPUTED bad"),
        warned: "warning" in reply.headers,
      });
  }
  for (const name of ["unbound", "dangling"]) await both(name);

  const [plain, plainBinding] = policy("plain", {});
  await t.must(t.admin.patch(t.path(plain), { spec: check(`!(${GOOD})`) }));
  await t.must(t.admin.patch(t.path(wanting("lab", "good")), { data: { want: "bad" } }));
  await t.must(t.admin.patch(t.path(policy("warn", {})[1]), { spec: { validationActions: ["Deny"] } }));
  await t.settle(2500);
  await both("plain", "policy changed");
  await both("param-by-name", "parameter changed");
  await both("warn", "binding changed to Deny");
  await t.must(t.admin.delete(t.path(plainBinding)));
  await t.settle(2500);
  await both("plain", "binding deleted");
}
