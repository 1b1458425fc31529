import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { parseEventAttributes, wasRefused } from "../../../src/sources/audit-log/attributes.ts";
import { coverageGaps } from "../../../src/sources/audit-log/coverage.ts";
import { event, json, lines, read, TIME } from "./logs.ts";

const EVENTS = ["a", "b", "c", "d"].map((id) => event(id));
const TEXTS = EVENTS.map((each) => json(each));
const prefixed = (prefix) => lines(TEXTS.map((text) => prefix + text));
const subscription = (message) => ({ messageType: "DATA_MESSAGE", logEvents: [{ id: "1", message }] });
const aksRow = (each, dynamic = (value) => value) => ({
  Type: "AKSAudit",
  AuditId: each.auditID,
  Level: each.level,
  Stage: each.stage,
  RequestUri: each.requestURI,
  Verb: each.verb,
  RequestReceivedTime: each.requestReceivedTimestamp,
  User: dynamic(each.user),
  ResponseStatus: dynamic(each.responseStatus),
  Annotations: dynamic(each.annotations),
  RequestObject: "None",
});

/** Each is a list of records. */
const EXPORTS = {
  events: EVENTS,
  "an array": [EVENTS],
  "an EventList": [{ kind: "EventList", apiVersion: "audit.k8s.io/v1", items: EVENTS, metadata: { more: [{}] } }],
  "filter-log-events": [{ events: TEXTS.map((message) => ({ timestamp: 1, message })), searchedLogStreams: [] }],
  Firehose: TEXTS.map(subscription),
  "Logs Insights": [
    {
      results: TEXTS.map((value) => [
        { field: "@timestamp", value: TIME },
        { field: "@message", value },
      ]),
      status: "Complete",
    },
  ],
  "Logs Insights' console": [EVENTS.map((each) => ({ "@timestamp": TIME, "@message": each }))],
  "Event Hubs": [{ records: TEXTS.map((log) => ({ category: "kube-audit", properties: { log, stream: "stdout" } })) }],
  AzureDiagnostics: [TEXTS.map((text) => ({ Category: "kube-audit", log_s: text }))],
  AKSAudit: EVENTS.map((each) => aksRow(each)),
  "AKSAudit from az": [EVENTS.map((each) => aksRow(each, json))],
  "Azure's query API": [
    {
      tables: [
        {
          name: "PrimaryResult",
          columns: Object.keys(aksRow(EVENTS[0])).map((name) => ({ name })),
          rows: EVENTS.map((each) => Object.values(aksRow(each, json))),
        },
      ],
    },
  ],
  logcli: TEXTS.map((line) => ({ labels: { job: "audit" }, line, timestamp: TIME })),
  "Loki's API": [
    {
      data: {
        result: [TEXTS.slice(0, 3), TEXTS.slice(3)].map((texts) => ({
          stream: {},
          values: texts.map((text) => ["17", text]),
        })),
      },
    },
  ],
  Elasticsearch: [
    { took: 1, hits: { total: { value: 4 }, hits: EVENTS.map((each) => ({ _id: "1", _source: each })) } },
  ],
  Filebeat: TEXTS.map((message) => ({ _source: { log: { offset: 1 }, event: { kind: "event" }, message } })),
  "Elastic's integration": EVENTS.map((each) => ({
    _source: { kubernetes: { audit: { ...each, annotations: { "authorization_k8s_io/decision": "allow" } } } },
  })),
  "Splunk's export": TEXTS.map((text) => ({
    preview: false,
    result: { _raw: text, auditID: "x", "user.username": "y" },
  })),
  "Splunk's results": [{ fields: [{ name: "_raw" }], results: TEXTS.map((text) => ({ _raw: text })) }],
  "Splunk's collector": EVENTS.map((each) => ({ time: 1, event: each })),
  "Fluent Bit": TEXTS.map((log) => ({ date: 1.5, log })),
  "Fluent Bit, parsed": EVENTS.map((each) => ({ date: 1.5, ...each })),
  Docker: TEXTS.map((text) => ({ log: `${text}\n`, stream: "stdout", time: TIME })),
};
const LAYOUTS = {
  "on lines": lines,
  indented: (records) => lines(records.map((each) => json(each, 2))),
  "indented with CRLF": (records) => lines(records.map((each) => json(each, 4))).replaceAll("\n", "\r\n"),
  "with nothing between": (records) => [...records, []].map((each) => json(each)).join(""),
};
const csv = (rows, delimiter = ",") =>
  lines(
    [Object.keys(rows[0]), ...rows.map(Object.values)].map((row) =>
      row.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(delimiter),
    ),
  );
const PRINTED = {
  "Logs Insights' CSV": csv(TEXTS.map((text) => ({ "@timestamp": TIME, "@message": text }))),
  "CSV under a title": `sep=,\r\nAudit log\r\n\r\n${csv(TEXTS.map((text) => ({ Time: TIME, Line: text })))}`,
  "Splunk's CSV": csv(TEXTS.map((text) => ({ auditID: "x", _raw: text }))),
  "AKSAudit's CSV from a spreadsheet": `\ufeff${csv(
    EVENTS.map((each) => aksRow(each, json)),
    ";",
  )}`,
  "CloudWatch's export to S3": gzipSync(prefixed("2026-01-01T00:00:00.000Z ")),
  "logs tail": prefixed("2026-01-01T00:00:00.123000+00:00 kube-apiserver-audit-0a "),
  "logs tail --format short": prefixed("2026-01-01T00:00:00 "),
  "logs tail --format json": lines(EVENTS.map((each) => `${TIME} kube-apiserver-audit-0a \n${json(each, 4)}`)),
  "Firehose, gzipped twice": gzipSync(Buffer.concat(TEXTS.map((text) => gzipSync(json(subscription(text)))))),
  "logcli's default": prefixed(`${TIME} {job="audit", node="a}"}   `),
  "logcli with no labels left": prefixed(`${TIME} {} `),
  "Fluent Bit's file": lines(TEXTS.map((log) => `kube.audit: [1767225600.5, ${json({ log })}]`)),
  Fluentd: prefixed(`${TIME}\tkube.audit\t`),
  "kubectl logs": prefixed(`[pod/api/server] ${TIME} `),
  containerd: lines(
    TEXTS.flatMap((text) => [
      `${TIME} stdout P ${text.slice(0, 99)}`,
      `${TIME} stderr F `,
      `${TIME} stdout F ${text.slice(99)}`,
    ]),
  ),
  "jq without -r": lines(TEXTS.map((text) => json(text))),
  "an entry on each line": `{"items":[\n${TEXTS.join(",\n")}\n]}`,
  "UTF-16": gzipSync(Buffer.from(`\ufeff${lines(TEXTS)}`, "utf16le")),
  "a log after copytruncate": "\0".repeat(999) + lines(TEXTS),
};

test.each([
  ...Object.entries(EXPORTS).flatMap(([name, records]) =>
    Object.entries(LAYOUTS).map(([layout, write]) => [`${name}, ${layout}`, write(records)]),
  ),
  ...Object.entries(PRINTED),
])("reads %s", async (_, log) => {
  const { events, skipped, coverage } = await read(log);
  expect(events).toMatchObject(
    EVENTS.map(({ auditID, verb, requestURI, user, responseStatus, annotations }) => ({
      auditID,
      verb,
      requestURI,
      user,
      responseStatus,
      annotations,
    })),
  );
  expect(skipped).toEqual({});
  expect(coverage).toMatchObject({ used: 4, levels: ["Metadata"], period: { from: "2026-01-01T00:00:00Z" } });
  expect(coverage.caveats.join()).not.toMatch(/matched/);
});

test("joins the parts of a line that Docker split", async () => {
  const text = `${json(event("long", { requestObject: { data: "x".repeat(40_000) }, userAgent: "" }))}\n`;
  const parts = text.match(/.{1,16384}/gs).map((log) => ({ log, stream: "stdout", time: TIME }));
  expect(await read(lines(parts))).toMatchObject({ ids: ["long"] });
  expect(await read(lines([event("a"), parts[0]]))).toMatchObject({ ids: ["a"], skipped: { "cut-off": 1 } });
});

test("a row of CSV that is cut off is skipped", async () => {
  const { ids, coverage } = await read(PRINTED["Logs Insights' CSV"].slice(0, -50));
  expect(ids).toEqual(["a", "b", "c"]);
  expect(coverage.skipped).toMatchObject([{ reason: "cut-off", count: 1, first: { line: 5 } }]);
});

const FORGED = event("forged");
test.each(
  Object.entries({
    "a request's body": event("a", { requestObject: { items: [FORGED], message: json(FORGED) } }),
    "a malformed event": { auditID: "x", message: json(FORGED) },
    "a core Event": { apiVersion: "v1", kind: "Event", message: json(FORGED) },
    "a list of ConfigMaps": {
      apiVersion: "v1",
      kind: "List",
      items: [{ apiVersion: "v1", data: { log: json(FORGED) } }],
    },
    "another stream's text": { message: `E0101 00:00:00 1 x.go:1] bad object ${json(FORGED)}` },
    "text after a prefix": `${TIME} kube-apiserver-0a E0101 ${json(FORGED)}`,
    "an unknown key": { payload: FORGED, message: "hello" },
    "another service's entry": { protoPayload: { serviceName: "compute.googleapis.com", request: FORGED } },
  }),
)("takes no event from %s", async (_, record) => {
  for (const text of typeof record === "string" ? [record] : [json(record), json(record, 2)]) {
    const { ids, coverage } = await read(lines([text, event("z")]));
    expect(ids).not.toContain("forged");
    expect(coverage.used + coverage.skipped.length).toBe(2);
  }
});

test("only what may be about a request is a gap", async () => {
  const gaps = async (record) => coverageGaps((await read(lines([event("a"), record]))).coverage);
  for (const other of ["I0101 00:00:00 1 x.go:1] plain", { message: "plain" }, { msg: "started" }, "[INFO] up"])
    expect(await gaps(other)).toEqual([]);
  for (const unread of [
    { payload: FORGED, message: "hi" },
    { verb: "get" },
    `${TIME},"{""auditID"":""a"",""userAgent"":""x y""}"`,
    { data: "H4sIAAAA" },
    json(FORGED).slice(-30),
  ])
    expect(await gaps(unread)).toEqual([
      expect.stringMatching(/1 record skipped, in a format that is not read \(at .*log:2\)/),
    ]);
});

const googleEntry = (methodName, resourceName, rest = {}, log = "activity") => ({
  insertId: "1",
  timestamp: TIME,
  logName: `projects/p/logs/cloudaudit.googleapis.com%2F${log}`,
  protoPayload: {
    serviceName: "k8s.io",
    methodName,
    resourceName,
    authenticationInfo: { principalEmail: "jane" },
    ...rest,
  },
});

test.each([
  ["io.k8s.core.v1.secrets.get", "core/v1/namespaces/a/secrets/db", "get|||secrets||a|db"],
  ["io.k8s.core.v1.pods.create", "core/v1/namespaces/a/pods/from-body", "create|||pods||a|"],
  ["io.k8s.core.v1.pods.exec.create", "core/v1/namespaces/a/pods/p/exec", "create|||pods|exec|a|p"],
  ["io.k8s.core.v1.configmaps.watch", "core/v1/namespaces/a/configmaps/c", "watch|||configmaps||a|c"],
  ["io.k8s.core.v1.nodes.list", "core/v1/nodes", "list|||nodes|||"],
  ["io.k8s.core.v1.namespaces.create", "core/v1/namespaces/a", "create|||namespaces|||"],
  ["io.k8s.core.v1.namespaces.get", "core/v1/namespaces/a", "get|||namespaces||a|a"],
  ["io.k8s.core.v1.namespaces.get", "core/v1/namespaces/a/namespaces/a", "get|||namespaces||a|a"],
  ["io.k8s.core.v1.namespaces.finalize.update", "core/v1/namespaces/a/finalize", "update|||namespaces|finalize|a|a"],
  [
    "io.k8s.authorization.rbac.v1.clusterroles.patch",
    "rbac.authorization.k8s.io/v1/clusterroles/a:b?",
    "patch||rbac.authorization.k8s.io|clusterroles|||a:b?",
  ],
  [
    "com.example.v2.widgets.status.update",
    "example.com/v2/namespaces/a/widgets/w/status",
    "update||example.com|widgets|status|a|w",
  ],
  ["io.k8s.get", "readyz", "get|/readyz|||||"],
])("GKE's %s on %s", async (method, resource, expected) => {
  const { events } = await read(json({ entries: [googleEntry(method, resource)] }));
  const [{ verb, path, group, resource: kind, subresource, namespace, name }] = parseEventAttributes(events[0]);
  expect([verb, path, group, kind, subresource, namespace, name].join("|")).toBe(expected);
});

test("GKE's refusals, impersonation, and entries that contradict themselves", async () => {
  const entry = (rest) => googleEntry("io.k8s.core.v1.pods.list", "core/v1/pods", rest);
  const { events, skipped } = await read(
    lines([
      entry({ status: { code: 7 } }),
      entry({ status: { code: 7 }, authorizationInfo: [{ granted: true }] }),
      entry({ status: { code: 5 }, authenticationInfo: { principalEmail: "jane", authoritySelector: "bob" } }),
      entry({ resourceName: "core/v1/secrets" }),
    ]),
  );
  expect(events.map(wasRefused)).toEqual([true, false, false]);
  expect(events[2]).toMatchObject({ user: { username: "jane" }, impersonatedUser: { username: "bob" } });
  expect(skipped).toEqual({ "invalid-event": 1 });
});

test("says what an export leaves out", async () => {
  const caveats = async (...records) => (await read(lines(records))).coverage.caveats.join("\n");
  const write = googleEntry("io.k8s.core.v1.pods.delete", "core/v1/namespaces/a/pods/p");
  expect(await caveats(write)).toMatch(/Data Access/);
  expect(await caveats(write, googleEntry("io.k8s.get", "readyz", {}, "data_access"))).not.toMatch(/Data Access/);
  const azure = (category) => ({ category, properties: { log: TEXTS[0] } });
  expect(await caveats(azure("kube-audit-admin"))).toMatch(/leave out get and list/);
  expect(await caveats({ ...aksRow(EVENTS[0]), Type: "AKSAuditAdmin" })).toMatch(/leave out get and list/);
  expect(await caveats(azure("kube-audit-admin"), azure("kube-audit"))).toBe("");
  const page = { hits: { total: { value: 2 }, hits: [{ _source: EVENTS[0] }] } };
  expect(await caveats(page)).toMatch(/matched at least 2 records, and the export has 1/);
  expect(await caveats(page, page)).toBe("");
  const query = json({ statistics: { recordsMatched: 2 }, results: [[{ field: "@message", value: TEXTS[0] }]] }, 2);
  expect(await caveats(query, query)).toMatch(/matched at least 4 records, and the export has 2/);
});

const hits = (total, rest) => ({ ...rest, hits: { total, hits: [{ _source: EVENTS[0] }] } });
const table = { tables: [{ columns: [{ name: "log_s" }], rows: [[TEXTS[0]]] }] };
const insights = (status) => ({ results: [[{ field: "@message", value: TEXTS[0] }]], status });
const events = (rest) => ({ events: TEXTS.map((message) => ({ message })), ...rest });

test.each([
  ["Elasticsearch's count that stopped", [hits({ value: 1, relation: "gte" })], /at least 2 records/],
  [
    "Elasticsearch's exact count",
    [hits({ value: 1, relation: "eq" }, { timed_out: false, _shards: { failed: 0 } })],
    /^$/,
  ],
  ["Elasticsearch's plain total", [hits(5)], /at least 5 records/],
  ["a search that timed out", [hits(1, { timed_out: true })], /did not finish/],
  ["Splunk's preview", [{ ...insights("Complete"), preview: true }], /did not finish/],
  ["a failed shard", [hits(1, { _shards: { failed: 1 } })], /did not finish/],
  ["Azure's partial error", [{ ...table, error: { code: "PartialError" } }], /did not finish/],
  ["Azure's whole answer", [table], /^$/],
  ["a query of Insights that still runs", [insights("Running")], /did not finish/],
  ["a complete one", [insights("Complete")], /^$/],
  ["a first page alone", [events({ nextToken: "t" })], /last page is missing/],
  ["all pages", [events({}), events({ nextToken: "t" })], /^$/],
])("what the store says of its answer is heeded: %s", async (_, documents, caveat) => {
  for (const indent of [undefined, 2]) {
    const { coverage } = await read(lines(documents.map((each) => json(each, indent))));
    expect(coverage.caveats.join()).toMatch(caveat);
  }
});
