// Defaulting and validation of webhook configurations, policies and policy bindings. Everything is a dry run.
import { intercept, policy, seeFaults, webhooks } from "./support/access.mjs";

const URL = "https://127.0.0.1/hook";
const rules = (rest) => ({ rules: [intercept(rest)] });
const conditions = (...pairs) => ({ matchConditions: pairs.map(([name, expression]) => ({ name, expression })) });
const checks = (expression, rest) => ({ validations: [{ expression, ...rest }] });

const HOOKS = {
  "no sideEffects": { sideEffects: undefined },
  "sideEffects Some": { sideEffects: "Some" },
  "sideEffects Unknown": { sideEffects: "Unknown" },
  "no review versions": { admissionReviewVersions: [] },
  "only unknown review versions": { admissionReviewVersions: ["v9"] },
  "timeout 0": { timeoutSeconds: 0 },
  "timeout 30": { timeoutSeconds: 30 },
  "timeout 31": { timeoutSeconds: 31 },
  "unknown failure policy": { failurePolicy: "Deny" },
  "plain HTTP": { clientConfig: { url: "http://127.0.0.1/hook" } },
  "a query in the URL": { clientConfig: { url: `${URL}?a=b` } },
  "no address": { clientConfig: {} },
  "a service": { clientConfig: { service: { namespace: "a", name: "b" } } },
  "a URL and a service": { clientConfig: { url: URL, service: { namespace: "a", name: "b" } } },
  "operation PATCH": rules({ operations: ["PATCH"] }),
  "* beside an operation": rules({ operations: ["*", "CREATE"] }),
  "* beside a group": rules({ apiGroups: ["*", ""] }),
  "* beside a resource": rules({ resources: ["*", "pods"] }),
  "* beside a subresource": rules({ resources: ["*", "pods/log"] }),
  "no versions": rules({ apiVersions: [] }),
  "unknown scope": rules({ scope: "All" }),
  "a bad selector": { objectSelector: { matchExpressions: [{ key: "a", operator: "In" }] } },
  "a good condition": conditions(["a", "true"]),
  "a condition that does not parse": conditions(["a", "1 +"]),
  "a condition that is not boolean": conditions(["a", "'text'"]),
  "a condition name twice": conditions(["a", "true"], ["a", "true"]),
};
const POLICIES = {
  "no validations": { validations: [] },
  "audit annotations alone": { validations: [], auditAnnotations: [{ key: "a", valueExpression: "'v'" }] },
  "no match constraints": { matchConstraints: undefined },
  "no resource rules": { matchConstraints: {} },
  "unknown failure policy": { failurePolicy: "Deny" },
  "an empty expression": checks(""),
  "a syntax error": checks("1 +"),
  "not boolean": checks("1 + 1"),
  "a field of the object alone": checks("object.immutable"),
  "an unknown variable": checks("thing == 1"),
  "an unknown function": checks("'a'.frob()"),
  "mismatched types": checks("1 + 'a' == 2"),
  "a mixed list": checks("[1, 'a'].size() == 2"),
  "an unknown field of request": checks("request.absent == 'a'"),
  "an unknown field of object": checks("object.absent == 'a'"),
  "params without paramKind": checks("params == null"),
  "params with paramKind": { ...checks("params == null"), paramKind: { apiVersion: "v1", kind: "ConfigMap" } },
  "reason Forbidden": checks("true", { reason: "Forbidden" }),
  "reason Unauthorized": checks("true", { reason: "Unauthorized" }),
  "reason Conflict": checks("true", { reason: "Conflict" }),
  "a message of two lines": checks("true", { message: "a\nb" }),
  "a messageExpression that is not a string": checks("true", { messageExpression: "1" }),
  "authorizer in a messageExpression": checks("true", {
    messageExpression: "authorizer.path('/').check('get').reason()",
  }),
  "a variable that uses a later one": {
    variables: [
      { name: "a", expression: "variables.b" },
      { name: "b", expression: "1" },
    ],
  },
  "a bad variable name": { variables: [{ name: "a-b", expression: "1" }] },
  "an undeclared variable": checks("variables.a == 1"),
};
const deny = { parameterNotFoundAction: "Deny" };
const BINDINGS = {
  "no actions": { validationActions: [] },
  "Deny and Warn": { validationActions: ["Deny", "Warn"] },
  "Warn and Audit": { validationActions: ["Warn", "Audit"] },
  "an unknown action": { validationActions: ["Block"] },
  "no policy name": { policyName: "" },
  "a parameter by name": { paramRef: { name: "a", ...deny } },
  "no parameterNotFoundAction": { paramRef: { name: "a" } },
  "name and selector": { paramRef: { name: "a", selector: {}, ...deny } },
  "neither name nor selector": { paramRef: deny },
};

export default async function (t) {
  const attempt = (label, body, pick) =>
    seeFaults(t, `${body.kind}: ${label}`, t.admin.post(`${t.collection(body)}?dryRun=All`, body), pick);
  for (const type of ["Validating", "Mutating"]) {
    const config = (...hooks) =>
      webhooks(type, "it", {}, ...hooks.map((hook) => ({ name: "a", clientConfig: { url: URL }, ...hook })));
    await attempt("defaults", config({}), (body) => body.webhooks);
    await attempt("a name twice", config({}, {}));
    await attempt("a name of two parts", {
      ...config(),
      webhooks: [{ ...config({}).webhooks[0], name: "example.com" }],
    });
    await attempt("unknown reinvocation policy", config({ reinvocationPolicy: "Always" }));
    if (type === "Validating")
      for (const [label, hook] of Object.entries(HOOKS))
        await attempt(label, config(hook), (body) => body.webhooks[0].clientConfig);
  }
  const [plain, bound] = policy("it", checks("true"), { matchResources: {} });
  for (const body of [plain, bound]) await attempt("defaults", body, ({ spec }) => spec);
  for (const [label, spec] of Object.entries(POLICIES))
    await attempt(label, policy("it", { ...checks("true"), ...spec })[0]);
  for (const [label, spec] of Object.entries(BINDINGS)) await attempt(label, policy("it", {}, spec)[1]);
}
