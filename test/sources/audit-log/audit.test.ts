import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { readActivity } from "../../../src/sources/audit-log/activity.ts";
import { visitRecords } from "../../../src/sources/audit-log/records.ts";
import { folderWith } from "../../support/folder.ts";

const PODS = "/api/v1/namespaces/a/pods";
const event = (verb, requestURI, rest = {}) => ({
  auditID: "chosen",
  stage: "ResponseComplete",
  verb,
  requestURI,
  user: { username: "jane" },
  userAgent: 'odd "}] \\',
  responseStatus: { code: 200 },
  ...rest,
});
const lines = (events) => events.map((each) => `${JSON.stringify(each)}\n`).join("");
const read = (log, options = {}) => readActivity([join(folderWith({ log }), "log")], { username: "jane", ...options });
const asked = async (events, options = {}) =>
  (await read(lines(events), options)).actions.map(({ verb, path, resource, name }) =>
    `${verb} ${path ?? resource} ${name ?? ""}`.trim(),
  );

const EVENTS = [event("list", PODS), event("get", "/x", { user: { username: "bob" } }), event("get", `${PODS}/p`)];
const LIST = { kind: "EventList", items: EVENTS, metadata: { more: [{}] }, note: "]}" };

test.each(
  Object.entries({
    "an EventList": JSON.stringify(LIST),
    "EventLists on lines": lines([LIST, LIST]),
    "an indented array": JSON.stringify(EVENTS, null, 2),
    "indented events": EVENTS.map((each) => JSON.stringify(each, null, 2)).join("\n"),
    "a BOM and CRLF": `\ufeff${lines(EVENTS).replaceAll("\n", "\r\n")}`,
    "gzipped UTF-16": gzipSync(Buffer.from(`\ufeff${lines(EVENTS)}`, "utf16le")),
    "an escaped name": lines(EVENTS).replaceAll("jane", "j\\u0061ne"),
    CloudWatch: JSON.stringify({ events: EVENTS.map((each) => ({ message: JSON.stringify(each) })) }),
    Azure: lines(EVENTS.map((each) => ({ properties: { log: JSON.stringify(each) } }))),
  }),
)("reads %s", async (_, log) => {
  expect(await read(log)).toMatchObject({ actions: [{ verb: "list" }, { name: "p" }], requests: { allowed: 2 } });
});

test("a list is cut the same wherever its chunks end", async () => {
  const records = [];
  await visitRecords([...JSON.stringify(LIST, null, 1)], "log", (text) => records.push(JSON.parse(text)));
  expect(records).toEqual(EVENTS);
});

test.each([
  [/gzip data is cut off/, gzipSync(lines(EVENTS)).subarray(0, -12)],
  [/log:3: this event is cut off/, lines(EVENTS).slice(0, -30)],
  [/cut off/, JSON.stringify(EVENTS).slice(0, -1)],
  [/legacy text format/, '2017-03-21T03:57:09Z AUDIT: id="1" user="bob"\n'],
  [/Google Cloud/, lines([{ protoPayload: {} }])],
  [/log:4: this is not an audit event/, lines([...EVENTS, { kind: "Pod" }])],
  [/no valid user/, lines([event("get", "/x", { user: { username: "jane", groups: "dev" } })])],
  [/there is no event/, ""],
])("says %s", async (message, log) => {
  await expect(read(log)).rejects.toThrow(message);
});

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
  expect(await asked(events, { anyName: true })).toEqual(["impersonate users bob", "impersonate groups ops"]);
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
  expect(await asked(events, { anyName: true })).toEqual(["create pods", "patch pods", "list pods", "post /x"]);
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
