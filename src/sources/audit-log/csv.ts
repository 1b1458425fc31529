// The consoles of CloudWatch, Azure and Splunk save a query's result as CSV, whose columns are an envelope's keys.
import { finished } from "node:stream/promises";
import { Parser } from "csv-parse";
import { ENVELOPES } from "./envelopes.ts";
import { MAX_RECORD_LENGTH, type RecordSink } from "./records.ts";

const COLUMNS = new Set(ENVELOPES.map(({ path }) => path));
/** A spreadsheet can put a title above the header. */
const MAX_HEADER_LINE = 10;

export interface CsvHeader {
  readonly line: number;
  readonly delimiter: string;
}

/** Undefined unless a line before the first JSON names an envelope's column. */
export function findCsvHeader(text: string): CsvHeader | undefined {
  const [beforeJson = ""] = text.split(/[[{]\s*[["{]/, 1);
  for (const [index, row] of beforeJson
    .split(/\r\n?|\n/, MAX_HEADER_LINE + 1)
    .slice(0, -1)
    .entries()) {
    const delimiter = /[,;\t]/.exec(row)?.[0] ?? ",";
    const cells = row.replaceAll('"', "").split(delimiter);
    if (cells.some((cell) => COLUMNS.has(toKey(cell.trim())))) return { line: index + 1, delimiter };
  }
  return undefined;
}

/** Grafana, for one, writes `Line`. */
function toKey(column: string): string {
  return COLUMNS.has(column.toLowerCase()) ? column.toLowerCase() : column;
}

/** Works as a RecordSplitter does. */
export class CsvSplitter {
  recordLine = 1;
  readonly #sink: RecordSink;
  readonly #parser: Parser;
  /** The sink is called outside the parser, which would take its errors for its own. A damaged row has no value. */
  readonly #rows: { readonly line: number; readonly value?: unknown }[] = [];

  constructor(sink: RecordSink, { line, delimiter }: CsvHeader) {
    this.#sink = sink;
    this.#parser = new Parser({
      delimiter,
      from_line: line,
      columns: (names: string[]) => names.map(toKey),
      trim: true,
      record_delimiter: ["\r\n", "\n", "\r"],
      max_record_size: MAX_RECORD_LENGTH,
      skip_empty_lines: true,
      skip_records_with_empty_values: true,
      skip_records_with_error: true,
      on_record: (value, { lines }) => void this.#rows.push({ line: lines, value }),
      on_skip: () => {
        const line = this.#parser.info.lines;
        if (this.#rows.at(-1)?.line !== line) this.#rows.push({ line });
        return undefined;
      },
    });
  }

  async add(chunk: string): Promise<void> {
    await new Promise((resolve) => this.#parser.write(chunk, resolve));
    this.#visitRows();
  }

  async end(isCutOff = false): Promise<void> {
    await finished(this.#parser.end().resume());
    this.#visitRows();
    if (isCutOff) this.#sink.skip("cut-off");
  }

  #visitRows(): void {
    for (const { line, value } of this.#rows.splice(0)) {
      this.recordLine = line;
      if (value) this.#sink.value(value);
      else this.#sink.skip("cut-off");
    }
  }
}
