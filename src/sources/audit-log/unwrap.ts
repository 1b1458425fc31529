// Takes the events out of one file's records, and says why a record has none.
import { isJsonObject, type JsonObject, tryParseJson } from "../../base/json.ts";
import type { Caveats } from "./caveats.ts";
import type { SkipReason } from "./coverage.ts";
import { findEnvelope, LINE_PREFIXES, openList } from "./envelopes.ts";
import { type AuditEvent, toAuditEvent } from "./events.ts";
import { MAX_RECORD_LENGTH } from "./records.ts";

const MAX_DEPTH = 12;
/** Docker splits a line after this many bytes. */
const DOCKER_PART_BYTES = 2 ** 14;
/**
 * Signs that what could not be read may be about a request: an event's fields, the end of a JSON object, the legacy
 * format, gzip or JSON in base64, and bytes that are not text. Only a record with none is said to be from another log.
 */
const MAY_BE_EVENT =
  /auditID|requestURI|stageTimestamp|authorization.k8s.io\/decision|protoPayload|methodName|objectRef|user\.username|^username$|^verb$|"\}+$|\bAUDIT: |^H4sI|^eyJ[\w+/]{100,}=*$|[\0\ufffd]/i;

export interface EventSink {
  event(event: AuditEvent): void;
  skip(reason: SkipReason): void;
}

export class Unwrapper {
  readonly #sink: EventSink;
  readonly #caveats: Caveats;
  /** The start of each container stream's split line. */
  readonly #parts = new Map<string, string>();

  constructor(sink: EventSink, caveats: Caveats) {
    this.#sink = sink;
    this.#caveats = caveats;
  }

  add(value: unknown, depth = 0): void {
    if (depth > MAX_DEPTH) this.#sink.skip("unknown-format");
    else if (typeof value === "string") this.#addText(value, depth + 1);
    else if (Array.isArray(value)) for (const entry of openList(value)) this.add(entry, depth + 1);
    else if (isJsonObject(value)) this.#addRecord(value, depth + 1);
    else this.#sink.skip("other-log");
  }

  end(): void {
    for (const _ of this.#parts) this.#sink.skip("cut-off");
  }

  #addText(text: string, depth: number): void {
    for (const prefix of text.startsWith("{") ? [] : LINE_PREFIXES) {
      const match = prefix.exec(text);
      if (!match) continue;
      const [rest, { stream, tag } = {}] = [text.slice(match[0].length), match.groups];
      if (stream) this.#addPart(stream, rest.replace(/\r$/, ""), tag === "P", depth);
      else this.add(rest, depth);
      return;
    }
    const trimmed = text.trim();
    if (trimmed === "") return;
    const value = /^[[{"]/.test(trimmed) ? tryParseJson(trimmed) : undefined;
    if (value !== undefined) this.add(value, depth);
    else if (/^(?:\[[\d.]+, )?\{(?:"|$)|^"\{/.test(trimmed)) this.#sink.skip("cut-off");
    else this.#skipUnknown(trimmed);
  }

  #addRecord(record: JsonObject, depth: number): void {
    const found = findEnvelope(record);
    if (found) {
      const { envelope, contents } = found;
      const { open } = envelope;
      const opened = open ? contents.map((each) => open(each, record)) : contents;
      this.#caveats.add(envelope, record, opened);
      const { log, stream } = record;
      if (envelope.path === "log" && typeof log === "string" && (stream === "stdout" || stream === "stderr"))
        this.#addPart(stream, log, isPartial(record, log), depth);
      // A key such as `log` or `event` can mean something else, and the event be where no envelope has it.
      else if (!open && !envelope.path.endsWith("*") && !holdsEvent(opened[0]) && mayBeEvent(record, 0))
        this.#sink.skip("unknown-format");
      else for (const each of opened) this.add(each, depth);
    } else if ("auditID" in record) {
      const event = toAuditEvent(record);
      if (event) this.#sink.event(event);
      else this.#sink.skip("invalid-event");
    } else this.#skipUnknown(record);
  }

  #addPart(stream: string, text: string, continues: boolean, depth: number): void {
    const joined = (this.#parts.get(stream) ?? "") + text;
    this.#parts.delete(stream);
    if (joined.length > MAX_RECORD_LENGTH) this.#sink.skip("too-large");
    else if (continues) this.#parts.set(stream, joined);
    else this.add(joined, depth);
  }

  #skipUnknown(value: unknown): void {
    this.#sink.skip(mayBeEvent(value, 0) ? "unknown-format" : "other-log");
  }
}

/** Fluent Bit keeps the runtime's tag. Docker has none, and leaves the line break off a part. */
function isPartial(record: JsonObject, log: string): boolean {
  const tag = record.logtag ?? record._p;
  if (tag !== undefined) return tag === "P";
  const mayBePart = !log.endsWith("\n") && log.length * 3 >= DOCKER_PART_BYTES;
  // A character that the split breaks is replaced, which changes the size a little.
  return mayBePart && Math.abs(Buffer.byteLength(log) - DOCKER_PART_BYTES) <= 12;
}

function holdsEvent(value: unknown): boolean {
  return (typeof value === "string" && value.startsWith("{")) || mayBeEvent(value, 0);
}

function mayBeEvent(value: unknown, depth: number): boolean {
  if (typeof value === "string") return MAY_BE_EVENT.test(value);
  if (typeof value !== "object" || value === null) return false;
  return (
    depth > MAX_DEPTH ||
    Object.entries(value).some(([key, inner]) => MAY_BE_EVENT.test(key) || mayBeEvent(inner, depth + 1))
  );
}
