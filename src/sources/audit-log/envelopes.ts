// Where each log store puts an event. Nothing else in a record is looked at, because a tenant writes much of it.
import { isJsonObject, type JsonObject, own, tryParseJson, valueAt } from "../../base/json.ts";
import { fromGoogleEntry } from "./gke.ts";

export interface Envelope {
  /** The keys that lead to the event, to its text or to another envelope. `*` is each entry of a list. */
  readonly path: string;
  /** Makes an event or an envelope of what is there. Undefined means that it belongs to another log. */
  readonly open?: (found: unknown, record: JsonObject) => unknown;
  /** The least number of records that a query matched, of which it may have returned only some. */
  readonly total?: (record: JsonObject) => unknown;
  /** The keys of the token that each page but the last has. */
  readonly next?: readonly string[];
  /** Whether the store says that it did not finish the query. */
  readonly isUnfinished?: (record: JsonObject) => boolean;
  /** A query has several pages, each with the same total. */
  readonly isPaged?: boolean;
  /** Holds the server's own text, beside which the store may have put some of the event's fields. */
  readonly isOriginal?: boolean;
}

/** The first that a record has is used. */
export const ENVELOPES: readonly Envelope[] = [
  // An EventList
  { path: "items.*" },
  // CloudWatch: filter-log-events, a subscription such as Firehose, and Logs Insights. Splunk has `results` too.
  { path: "events.*", next: ["nextToken", "NextToken"] },
  { path: "logEvents.*" },
  {
    path: "results.*",
    total: (query) => valueAt(query, ["statistics", "recordsMatched"]),
    isUnfinished: ({ status, preview }) => preview === true || (typeof status === "string" && status !== "Complete"),
  },
  { path: "@message", isOriginal: true },
  // Cloud Logging
  { path: "entries.*", next: ["nextPageToken"] },
  { path: "protoPayload", open: fromGoogleEntry },
  // Azure Monitor: Event Hubs, a storage account, a query's tables, AzureDiagnostics and AKSAudit
  { path: "records.*" },
  { path: "properties.log" },
  {
    path: "tables.*.rows.*",
    open: (row, { tables }) => withColumns(row, tables),
    isUnfinished: ({ error }) => Boolean(error),
  },
  { path: "log_s", isOriginal: true },
  { path: "AuditId", open: (_, row) => fromAksRow(row) },
  // Loki: the query API and logcli
  { path: "data.result.*.values.*" },
  { path: "line" },
  // Elasticsearch, and Elastic's Kubernetes integration
  { path: "hits.hits.*", total: matchedHits, isPaged: true, isUnfinished: missesShards },
  { path: "_source" },
  { path: "kubernetes.audit", open: withDottedAnnotations },
  // Splunk
  { path: "result" },
  { path: "_raw", isOriginal: true },
  // Fluent Bit, Docker and most others. `event` is that of Splunk's HTTP Event Collector.
  { path: "log_processed" },
  { path: "message" },
  { path: "log" },
  { path: "event" },
];

/** The lists whose entries can be read one at a time: a bare array, and those in the table. */
export const LIST_PATHS: ReadonlySet<string> = new Set([
  "*",
  ...ENVELOPES.flatMap(({ path }) => [...path.matchAll(/\*/g)].map(({ index }) => path.slice(0, index + 1))),
]);

const TIME = String.raw`\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.,Z+-]*`;

/** What a tool prints before each event's text. */
export const LINE_PREFIXES: readonly RegExp[] = [
  // A container runtime, which splits a long line into parts
  new RegExp(`^${TIME} (?<stream>stdout|stderr) (?<tag>[PF])(?::\\S*)? `),
  // logcli
  new RegExp(String.raw`^${TIME} \{(?:\w+="[^"]*"(?:, )?){0,100}\} +`),
  // CloudWatch's export to S3 and `kubectl logs --timestamps`; with a stream or a tag, `aws logs tail` and Fluentd
  new RegExp(String.raw`^${TIME}\s+(?:(?!AUDIT:)[a-z][^\s"]*\s+)?`, "i"),
  // `kubectl logs --prefix`
  /^\[pod\/\S+\] /,
  // Fluent Bit's file output
  /^[^\s"]+: (?=\[\d)/,
];

/** What a list that is not a plain one holds: a row of Logs Insights, or a time and a record as in Loki and Fluent Bit. */
export function openList(list: readonly unknown[]): readonly unknown[] {
  const [first] = list;
  const isTime = typeof first === "number" || (typeof first === "string" && /^\d+$/.test(first));
  // Loki can put metadata after the text.
  if (isTime && list.length === (typeof list[1] === "string" && isJsonObject(list[2]) ? 3 : 2)) return [list[1]];
  if (!isJsonObject(first) || typeof first.field !== "string") return list;
  return [Object.fromEntries(list.filter(isJsonObject).map(({ field, value }) => [field, value]))];
}

/** Elasticsearch stops counting at 10,000 and then says "gte". Before version 7 the total is a plain number. */
function matchedHits(answer: JsonObject): unknown {
  const total = valueAt(answer, ["hits", "total"]);
  return isJsonObject(total) ? Number(total.value) + Number(total.relation === "gte") : total;
}

function missesShards(answer: JsonObject): boolean {
  return (
    answer.timed_out === true || answer.terminated_early === true || Number(valueAt(answer, ["_shards", "failed"])) > 0
  );
}

function withColumns(row: unknown, tables: unknown): unknown {
  const table = (tables as unknown[]).find((each) =>
    (valueAt(each, ["rows"]) as unknown[] | undefined)?.includes?.(row),
  );
  const columns = valueAt(table, ["columns"]);
  if (!Array.isArray(columns) || !Array.isArray(row)) return {};
  return Object.fromEntries(columns.map((column, index) => [valueAt(column, ["name"]), row[index]]));
}

/** A dynamic column is JSON text in a query's result, and an object in an export. */
function fromAksRow(row: JsonObject): JsonObject {
  const dynamic = (value: unknown): unknown => (typeof value === "string" ? tryParseJson(value) : value);
  return {
    auditID: row.AuditId,
    level: row.Level,
    stage: row.Stage,
    verb: row.Verb,
    requestURI: row.RequestUri,
    requestReceivedTimestamp: row.RequestReceivedTime ?? row.TimeGenerated,
    userAgent: row.UserAgent,
    user: dynamic(row.User),
    objectRef: dynamic(row.ObjectRef),

    responseStatus: dynamic(row.ResponseStatus),
    annotations: dynamic(row.Annotations),
    requestObject: dynamic(row.RequestObject),
    responseObject: dynamic(row.ResponseObject),
  };
}

/** Elastic replaces the dots in an annotation's key. */
function withDottedAnnotations(event: unknown): unknown {
  if (!isJsonObject(event) || !isJsonObject(event.annotations)) return event;
  const entries = Object.entries(event.annotations).map(([key, value]) => [key.replace("_k8s_io/", ".k8s.io/"), value]);
  return { ...event, annotations: Object.fromEntries(entries) };
}

const ALL = ENVELOPES.map((envelope) => ({ envelope, steps: envelope.path.split(".") }));
const ORIGINALS = ALL.filter(({ envelope }) => envelope.isOriginal);

/** The envelope that a record is, and what it holds. */
export function findEnvelope(record: JsonObject): { envelope: Envelope; contents: unknown[] } | undefined {
  // An event is never an envelope, and nor is an object of a cluster, such as a core Event with its `message`.
  const isObject =
    "auditID" in record || ("apiVersion" in record && record.kind !== "EventList" && record.kind !== "List");
  const keys = Object.keys(record);
  for (const { envelope, steps } of isObject ? ORIGINALS : ALL) {
    const contents = keys.includes(steps[0] as string) && select(record, steps, 0);
    if (contents) return { envelope, contents };
  }
  return undefined;
}

function select(value: unknown, steps: readonly string[], index: number): unknown[] | undefined {
  const step = steps[index];
  if (step === undefined) return value === undefined || value === null || value === "" ? undefined : [value];
  if (step !== "*") return isJsonObject(value) ? select(own(value, step), steps, index + 1) : undefined;
  return Array.isArray(value) ? value.flatMap((each) => select(each, steps, index + 1) ?? []) : undefined;
}
