import { expect, test } from "vitest";
import { canI, canIByEitherVerb } from "../../src/analysis/can-i/can-i.ts";
import { userOf } from "../../src/analysis/shared/subjects.ts";
import { whereCan } from "../../src/analysis/where-can/where-can.ts";
import { whoCan, withOtherReaders } from "../../src/analysis/who-can/who-can.ts";
import { modelOf } from "../support/access-model.ts";
import { grant, rule } from "../support/reach.ts";

const user = (name) => ({ kind: "User", name });
const holding = (rules, version = "1.34") =>
  modelOf(
    Object.entries(rules).flatMap(([name, each]) => grant(user(name), "shop", ...[each].flat())),
    version,
  );
/** Such as `ann by get only db`. The default roles' subjects are left out. */
const marked = (entries) =>
  entries
    .filter(({ subject }) => subject.kind === "User" && !subject.name.startsWith("system:"))
    .map(({ subject, paths, names }) =>
      [
        subject.name,
        ...paths.flatMap(({ verb }) => (verb ? `by ${verb}` : [])),
        ...(names ? [`only ${names}`] : []),
      ].join(" "),
    );

test.each(
  ["exec", "attach", "portforward"].flatMap((subresource) => [
    [subresource, "create", "1.34", ["both", "creator", "getter by get"]],
    [subresource, "create", "1.35", ["both", "creator"]],
    [subresource, "get", "1.34", ["both", "creator by create", "getter"]],
    [subresource, "get", "1.35", ["both", "creator by create", "getter"]],
  ]),
)("%s asked as %s on %s: the three questions agree", (subresource, verb, version, expected) => {
  const verbs = { both: "create get", creator: "create", getter: "get", lister: "list" };
  const rules = Object.entries(verbs).map(([name, each]) => [name, rule(each, `pods/${subresource}`)]);
  const model = holding(Object.fromEntries(rules), version);
  const question = { verb, target: "pods", subresource, namespace: "shop" };
  expect(marked(whoCan(model, question).subjects)).toEqual(expected);
  for (const [name, held] of Object.entries(verbs)) {
    const opens = expected.some((line) => line.startsWith(name));
    expect(canIByEitherVerb(model, userOf(user(name)), question).allowed).toBe(opens);
    expect(whereCan(model, userOf(user(name)), question).namespaces.length > 0).toBe(opens);
    expect(canI(model, userOf(user(name)), question).allowed).toBe(held.includes(verb));
  }
});

test("each answer says why the other verb counts, or why get does not", () => {
  const ask = (how, verb, version) =>
    how(holding({ ann: rule("get", "pods/exec") }, version), userOf(user("ann")), {
      verb,
      target: "pods",
      subresource: "exec",
      namespace: "shop",
    });
  expect(ask(canIByEitherVerb, "create", "1.34")).toMatchObject({
    action: { verb: "create" },
    path: { verb: "get" },
    notes: [expect.stringMatching(/get alone opens/)],
  });
  expect(ask(canI, "create", "1.34").notes).toEqual(["get is allowed, and that alone opens it"]);
  expect(ask(canIByEitherVerb, "get", "1.35").notes).toEqual([expect.stringMatching(/only together with create/)]);
});

test("other subresources, and those of other groups, have one verb", () => {
  const model = holding({ ann: [rule("get", "pods/eviction"), rule("get", "pods.example.com/exec")] });
  for (const [target, subresource] of [
    ["pods", "eviction"],
    ["pods.example.com", "exec"],
  ])
    expect(marked(whoCan(model, { verb: "create", target, subresource, namespace: "shop" }).subjects)).toEqual([]);
});

test("a grant of the other verb in another namespace is named", () => {
  const question = { verb: "create", target: "pods", subresource: "exec", namespace: "other" };
  expect(whoCan(holding({ ann: rule("get", "pods/exec") }), question).otherNamespaces).toEqual(["shop"]);
});

test("the other readers of Secrets are those who get more than the asked verb gives them", () => {
  const model = holding({
    deleter: rule("delete", "secrets"),
    getter: rule("get patch", "secrets"),
    narrow: [rule("get", "secrets", "db"), rule("list", "secrets")],
    patcher: rule("patch", "secrets", "tls"),
    same: rule("get watch", "secrets", "db"),
    sweeper: rule("deletecollection", "secrets"),
    unable: [rule("deletecollection", "secrets", "db"), rule("create update", "secrets")],
  });
  const ask = (verb, target) => withOtherReaders(model, whoCan(model, { verb, target, namespace: "shop" }));
  const [deleter, sweeper] = ["deleter by delete", "sweeper by deletecollection"];
  expect(marked(ask("get", "secrets").otherReaders)).toEqual([
    deleter,
    "narrow by list",
    "patcher by patch only tls",
    sweeper,
  ]);
  expect(marked(ask("get", "secrets/db").otherReaders)).toEqual([deleter, sweeper]);
  expect(ask("get", "secrets").notes.join()).toContain("list, watch, patch, delete, deletecollection");
  expect([ask("create", "secrets").otherReaders, ask("get", "configmaps").otherReaders]).toEqual([
    undefined,
    undefined,
  ]);
});
