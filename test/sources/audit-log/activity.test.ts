import { join } from "node:path";
import { expect, test } from "vitest";
import { readActivity } from "../../../src/sources/audit-log/activity.ts";
import { readAllowedRequests } from "../../../src/sources/audit-log/requests.ts";
import { folderWith } from "../../support/folder.ts";

const PODS = "/api/v1/namespaces/a/pods";
const event = (verb, requestURI, rest = {}) => ({
  auditID: "chosen",
  stage: "ResponseComplete",
  verb,
  requestURI,
  user: { username: "jane" },
  responseStatus: { code: 200 },
  ...rest,
});
const lines = (events) => events.map((each) => `${JSON.stringify(each)}\n`).join("");
const logOf = (log) => [join(folderWith({ log }), "log")];
const readAll = (log, { username = "jane", ...options } = {}) =>
  readActivity(logOf(log), { word: username, has: (name) => name === username }, options);
const read = async (log, options = {}) => [...(await readAll(log, options)).users.values()][0];
const ANY_NAME = { keptNames: new Set() };
const asked = async (events, options = {}) =>
  (await read(lines(events), options)).actions.map(({ verb, path, resource, name }) =>
    `${verb} ${path ?? resource} ${name ?? ""}`.trim(),
  );

test("a request counts once, and for the impersonated user", async () => {
  const impersonatedUser = { username: "bob", groups: ["ops", "system:authenticated"] };
  const events = [
    event("watch", `${PODS}?watch=1`, { stage: "RequestReceived" }),
    ...["ResponseStarted", "ResponseComplete"].map((stage) =>
      event("watch", `${PODS}?watch=1`, { stage, impersonatedUser }),
    ),
    event("delete", `${PODS}/p`, { stage: "RequestReceived" }),
  ];
  expect(await asked(events, { username: "bob" })).toEqual(["watch pods"]);
  expect(await asked(events, ANY_NAME)).toEqual(["impersonate users bob", "impersonate groups ops"]);
  expect((await read(lines(events))).requests).toEqual({ allowed: 1, refused: 0, unknown: 1 });
});

test("names are those that the authorizer saw", async () => {
  const created = { responseStatus: { code: 201 }, objectRef: { name: "body" } };
  const events = [
    event("create", PODS, created),
    event("patch", `${PODS}/p`, created),
    event("list", `${PODS}?fieldSelector=metadata.name%3Dq`),
    event("post", "/x?y"),
  ];
  expect(await asked(events)).toEqual(["create pods", "patch pods p", "create pods p", "list pods q", "post /x"]);
  expect(await asked(events, ANY_NAME)).toEqual(["create pods", "patch pods", "list pods", "post /x"]);
});

test("what authorization refused counts only when asked for", async () => {
  const refused = (verb, decision, message = "") =>
    event(verb, PODS, {
      responseStatus: { code: 403, message },
      annotations: { "authorization.k8s.io/decision": decision },
    });
  const events = [
    refused("list", "forbid"),
    refused("create", "allow"),
    refused("watch", undefined, 'User "jane" cannot impersonate resource "users"'),
  ];
  expect(await asked(events)).toEqual(["create pods"]);
  expect(await asked(events, { includeRefused: true })).toEqual(["list pods", "create pods"]);
});

test("a watch that asks for the first state needs the list that its client falls back on", async () => {
  const watch = (query) => asked([event("watch", `${PODS}?watch=true&${query}`)]);
  expect(await watch("sendInitialEvents=true")).toEqual(["watch pods", "list pods"]);
  expect(await watch("sendInitialEvents=true&fieldSelector=metadata.name%3Dp")).toEqual([
    "watch pods p",
    "list pods p",
  ]);
  expect(await watch("sendInitialEvents=false")).toEqual(["watch pods"]);
  expect(await watch("resourceVersion=5")).toEqual(["watch pods"]);
});

test("the stages of a request may come in any order", async () => {
  const stages = ["ResponseComplete", "RequestReceived", "ResponseStarted"].map((stage) =>
    event("list", PODS, { stage }),
  );
  expect((await read(lines(stages))).requests).toEqual({ allowed: 1, refused: 0, unknown: 0 });
});

test("a name is dropped only if it is not to be kept", async () => {
  const events = ["p", "q", "r"].map((name) => event("get", `${PODS}/${name}`));
  expect(await asked(events, { keptNames: new Set(["q"]) })).toEqual(["get pods", "get pods q"]);
});

const GROUP = "authentication.k8s.io";
test.each([
  [
    "user-info",
    "bob",
    ["ops"],
    [
      { resource: "users", name: "bob" },
      { resource: "groups", name: "ops" },
    ],
  ],
  [
    "serviceaccount",
    "system:serviceaccount:b:web",
    ["system:serviceaccounts", "system:serviceaccounts:b"],
    [{ resource: "serviceaccounts", namespace: "b", name: "web" }],
  ],
  ["arbitrary-node", "system:node:n1", ["system:nodes"], [{ resource: "nodes", name: "n1" }]],
  ["associated-node", "system:node:n1", ["system:nodes"], [{ resource: "nodes", name: "*" }]],
])("an impersonation in the mode %s stays constrained", async (mode, username, groups, identity) => {
  const log = lines([
    event("patch", `${PODS}/p`, {
      impersonatedUser: { username, groups: [...groups, "system:authenticated"] },
      authenticationMetadata: { impersonationConstraint: `impersonate:${mode}` },
      responseStatus: { code: 201 },
    }),
  ]);
  const checks = identity.map((each) => ({ ...each, verb: `impersonate:${mode}`, group: GROUP }));
  const request = { verb: `impersonate-on:${mode}:patch`, group: "", resource: "pods", namespace: "a" };
  expect((await read(log)).actions).toMatchObject([...checks, { ...request, name: "p" }]);
  expect((await read(log, ANY_NAME)).actions).toMatchObject([...checks, { ...request, name: "" }]);
  expect((await read(log, { username })).actions).toMatchObject([{ verb: "patch" }, { verb: "create" }]);
});

test("a refused constrained impersonation is not the caller's own request", async () => {
  const responseStatus = { code: 403, message: 'User "jane" cannot impersonate-on:user-info:list resource "pods"' };
  expect(await asked([event("list", PODS, { responseStatus })], { includeRefused: true })).toEqual([]);
});

const REVIEWS = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
const SPEC = { user: "jane", resourceAttributes: { verb: "get", resource: "nodes", subresource: "metrics" } };
const answered = (allowed, spec = SPEC) => ({ requestObject: { spec }, responseObject: { spec, status: { allowed } } });
const review = (rest, uri = REVIEWS) =>
  event("create", uri, { user: { username: "kubelet" }, responseStatus: { code: 201 }, ...rest });

test.each([
  ["an allowed one", review(answered(true)), [true]],
  ["a refused one", review(answered(false)), [false]],
  ["a local one", review(answered(true), REVIEWS.replace("subject", "namespaces/a/localsubject")), [true]],
  [
    "one whose asker wrote the answer",
    review({ requestObject: { spec: SPEC, status: { allowed: true } } }),
    [undefined],
  ],
  ["one about somebody else", review(answered(true, { ...SPEC, user: "janet" })), []],
  ["a self review", review(answered(true), REVIEWS.replace("subject", "selfsubject")), []],
  ["one that the server did not answer", review({ requestObject: { spec: SPEC }, responseStatus: { code: 422 } }), []],
  ["a custom resource of that name", review(answered(true), "/apis/example.com/v1/subjectaccessreviews"), []],
  ["an object that looks like one", review(answered(true), `${PODS}?x=${REVIEWS}`), []],
  ["one with a malformed body", review(answered(true, { user: "jane", resourceAttributes: 7 })), []],
])("reviews: %s", async (_, logged, answers) => {
  const { users, hidesReviews } = await readAll(lines([logged]));
  expect(users.get("jane")?.reviews.map(({ allowed }) => allowed) ?? []).toEqual(answers);
  expect(hidesReviews).toBe(false);
});

test("a review without a body is noticed, however late it comes", async () => {
  const others = Array.from({ length: 3000 }, () => event("get", "/x", { user: { username: "bob" } }));
  const start = [event("list", PODS), ...others];
  expect((await readAll(lines([...start, review({})]))).hidesReviews).toBe(true);
  expect((await readAll(lines([...start, review({}, REVIEWS.replace("subject", "selfsubject"))]))).hidesReviews).toBe(
    false,
  );
});

test("the allowed requests of all users include the reviewed ones", async () => {
  const log = lines([review(answered(true)), review(answered(false, { ...SPEC, user: "bob" })), review({})]);
  const { requests, gaps } = await readAllowedRequests(logOf(log), new Set());
  expect(requests.map(({ user, action }) => `${user.username} ${action.resource}`)).toEqual([
    "kubelet subjectaccessreviews",
    "jane nodes",
  ]);
  expect(gaps).toEqual([expect.stringMatching(/without their bodies/)]);
});
