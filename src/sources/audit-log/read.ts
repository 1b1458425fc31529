// Reads audit logs of any size, and says what it could not read.
import { tryParseJson } from "../../base/json.ts";
import { UsageError } from "../../base/usage-error.ts";
import { findFiles, isFolder, refuseRepeatedStdin, STANDARD_INPUT } from "../manifests/files.ts";
import { Caveats } from "./caveats.ts";
import { CoverageCounter, describeSkipped, type LogCoverage, type SkipReason } from "./coverage.ts";
import { CsvSplitter, findCsvHeader } from "./csv.ts";
import { type AuditEvent, EVENT_START } from "./events.ts";
import { type RecordSink, RecordSplitter } from "./records.ts";
import { DamagedFileError, streamLogText } from "./text.ts";
import { Unwrapper } from "./unwrap.ts";

const FORMAT_ADVICE =
  "give audit.k8s.io events or a log store's export of them, as JSON or CSV, and not as YAML or in the legacy text format";

export interface Mention {
  readonly word: string;
  /** The word does not count if this text follows it in the event. */
  readonly unless?: string;
}

export interface LogOptions {
  /** The time window in milliseconds since 1970, with both ends included. An event with no time is inside. */
  readonly since?: number;
  readonly until?: number;
  /**
   * Spares parsing: an event whose text has none of these words may be counted in the coverage and not visited.
   * It is asked again for each chunk of a log, and undefined means that every event is wanted.
   */
  readonly mentioning?: () => readonly Mention[] | undefined;
}

const NOT_HIDDEN = /^[^.]/;
/** These start with a rare letter, which makes the search several times as fast. */
const [TIME_KEY_END, NEXT_EVENT] = ['ReceivedTimestamp":"', 'Event","apiVersion":"audit'];
/** An event's time, and what a server writes after it. */
const EVENT_END =
  /(?<=,"requestReceivedTimestamp":")([^"]*)"(?:,"stageTimestamp":"[^"]*")?(?:\}$|(,"annotations":\{))/y;

/**
 * A path is a file, a folder or "-". Visits the events in the order of the files, and throws a UsageError if there is
 * no event at all.
 */
export async function readAuditLogs(
  paths: readonly string[],
  options: LogOptions,
  visit: (event: AuditEvent) => void,
): Promise<LogCoverage> {
  refuseRepeatedStdin(paths);
  const [counter, caveats] = [new CoverageCounter(options.since, options.until), new Caveats()];
  for (const path of paths) {
    const files = path !== "-" && (await isFolder(path)) ? findFiles(path, NOT_HIDDEN) : [path];
    for await (const file of files) await readFile(file, { ...options, counter, caveats, visit });
  }
  const coverage = counter.coverage([...caveats.sentences()]);
  if (coverage.used + coverage.outsideWindow > 0) return coverage;
  const reasons = [...coverage.skipped.map(describeSkipped), FORMAT_ADVICE];
  throw new UsageError(`there is no event in ${paths.join(" or ")}; ${reasons.join("; ")}`);
}

interface Reading extends LogOptions {
  readonly counter: CoverageCounter;
  readonly caveats: Caveats;
  readonly visit: (event: AuditEvent) => void;
}

async function readFile(path: string, { counter, caveats, visit, mentioning }: Reading): Promise<void> {
  const file = path === "-" ? STANDARD_INPUT : path;
  const skip = (reason: SkipReason): void => counter.addSkipped(reason, file, splitter?.recordLine ?? 1);
  const event = (event: AuditEvent): void => {
    if (counter.addEvent(event.requestReceivedTimestamp, event.level)) visit(event);
  };
  const unwrapper = new Unwrapper({ event, skip }, caveats);
  let wanted: RegExp | undefined;
  let splitter: RecordSplitter | CsvSplitter | undefined;
  const sink: RecordSink = {
    line(text, isJson) {
      if (wanted && !wanted.test(text) && countUnparsed(text.trimEnd(), counter)) return true;
      const value = isJson ? tryParseJson(text) : text;
      if (value !== undefined) unwrapper.add(value);
      return value !== undefined;
    },
    value: (value) => unwrapper.add(value),
    skip,
  };
  counter.files++;
  try {
    for await (const chunk of streamLogText(path, file)) {
      const mentions = mentioning?.();
      wanted = mentions && buildMentionPattern(mentions);
      if (chunk === "") continue;
      splitter ??= createSplitter(chunk, sink);
      await splitter.add(chunk);
    }
    await splitter?.end();
  } catch (thrown) {
    if (!(thrown instanceof DamagedFileError)) throw thrown;
    await (splitter ?? new RecordSplitter(sink)).end(true);
  }
  unwrapper.end();
}

function createSplitter(start: string, sink: RecordSink): RecordSplitter | CsvSplitter {
  const header = findCsvHeader(start);
  return header ? new CsvSplitter(sink, header) : new RecordSplitter(sink);
}

/**
 * Matches every text that has one of the words, however JSON escapes it. One pattern is several times as fast as a
 * search for each word.
 */
function buildMentionPattern(mentions: readonly Mention[]): RegExp {
  const literal = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  const patterns = mentions.map(({ word, unless }) => {
    // JSON can escape this part only as `\u00XX`.
    const plainPart = word.split(/[^\w:@.-]/).reduce((a, b) => (b.length > a.length ? b : a));
    return literal(plainPart) + (unless ? `(?!.*${literal(unless)})` : "");
  });
  return new RegExp([...patterns, String.raw`\\u00(?:2[deDE]|3[\daA]|[4-7][\da-fA-F])`].join("|"));
}

/** Counts a line that starts and ends as one event of a server does. Returns false for any other, which must be parsed. */
function countUnparsed(text: string, counter: CoverageCounter): boolean {
  const start = EVENT_START.exec(text);
  // A server that restarts appends to the line at which it was cut off.
  if (!start || text.includes(NEXT_EVENT, start[0].length)) return false;
  const timeAt = text.indexOf(TIME_KEY_END) + TIME_KEY_END.length;
  EVENT_END.lastIndex = timeAt;
  const end = EVENT_END.exec(text);
  // A second time would mean that the first is an object's content.
  if (!end || (end[2] && !text.endsWith('"}}')) || text.includes(TIME_KEY_END, timeAt)) return false;
  counter.addEvent(end[1], start[1]);
  return true;
}
