// The bounded queue between audit events and their file. An event that does not fit is counted and lost.
// Upstream: k8s.io/apiserver/plugin/pkg/audit/buffered/buffered.go.
import { type Clock, SECOND } from "../base/clock.ts";
import type { Log } from "../base/log.ts";
import type { Counter, MetricFamily, Metrics } from "../base/metrics.ts";
import { messageOf } from "../base/usage-error.ts";

export interface Sink {
  /** Each line ends in a line break. One call at a time. */
  append(lines: readonly string[]): Promise<void>;
  close(): Promise<void>;
}

interface Batch {
  readonly lines: string[];
  readonly written: Promise<boolean>;
  settle(written: boolean): void;
}

/** In characters. */
export const MAX_QUEUE_LENGTH = 32 * 2 ** 20;
const ERROR_LOG_INTERVAL = 10 * SECOND;
const CLOSE_TIMEOUT = 10 * SECOND;

export class AuditWriter {
  readonly #sink: Sink;
  readonly #clock: Clock;
  readonly #log: Log;
  readonly #events: Counter;
  readonly #levels: MetricFamily<Counter>;
  readonly #lost: Counter;
  #next: Batch | undefined;
  #flushing: Promise<void> | undefined;
  #queuedLength = 0;
  #quietUntil = 0;

  constructor(sink: Sink, { clock, log, metrics }: { clock: Clock; log: Log; metrics: Metrics }) {
    this.#sink = sink;
    this.#clock = clock;
    this.#log = log;
    const counter = (name: string, help: string, ...labels: string[]): MetricFamily<Counter> =>
      metrics.counter({ name: `apiserver_audit_${name}_total`, help, labels });
    this.#events = counter("event", "Audit events made.").with();
    this.#levels = counter("level", "Audit events made, by level.", "level");
    this.#lost = counter("error", "Audit events that could not be written.", "plugin").with("log");
  }

  /** Resolves to whether the line was written. Lines that arrive during one write share the next. */
  write(line: string, level: string): Promise<boolean> {
    this.#events.add();
    this.#levels.with(level).add();
    if (this.#queuedLength + line.length >= MAX_QUEUE_LENGTH) {
      this.#countLost(1, "the log takes events more slowly than they come");
      return Promise.resolve(false);
    }
    this.#queuedLength += line.length + 1;
    const batch = this.#next ?? newBatch();
    batch.lines.push(`${line}\n`);
    this.#next = batch;
    this.#flushing ??= this.#flush();
    return batch.written;
  }

  /** Writes what is waiting, unless the file hangs. */
  close(): Promise<void> {
    return new Promise((resolve) => {
      const cancel = this.#clock.after(CLOSE_TIMEOUT, () => {
        this.#log.error("the audit log did not take its last events in time");
        resolve();
      });
      void Promise.resolve(this.#flushing)
        .then(() => this.#sink.close())
        .catch((thrown) => this.#log.error("the audit log could not be closed", { error: messageOf(thrown) }))
        .then(cancel)
        .then(resolve);
    });
  }

  async #flush(): Promise<void> {
    for (let batch = this.#next; batch; batch = this.#next) {
      this.#next = undefined;
      batch.settle(await this.#append(batch.lines));
    }
    this.#flushing = undefined;
  }

  async #append(lines: readonly string[]): Promise<boolean> {
    try {
      await this.#sink.append(lines);
      return true;
    } catch (thrown) {
      this.#countLost(lines.length, messageOf(thrown));
      return false;
    } finally {
      for (const line of lines) this.#queuedLength -= line.length;
    }
  }

  #countLost(events: number, error: string): void {
    this.#lost.add(events);
    if (this.#clock.now() < this.#quietUntil) return;
    this.#quietUntil = this.#clock.now() + ERROR_LOG_INTERVAL;
    this.#log.error("audit events are being lost", { error, lostSinceStart: this.#lost.value });
  }
}

function newBatch(): Batch {
  let settle = (_written: boolean): void => {};
  const written = new Promise<boolean>((resolve) => (settle = resolve));
  return { lines: [], written, settle };
}

export function standardOutput(): Sink {
  // Each write hears of its own failure. Without a listener, a reader that goes away would end the process.
  process.stdout.on("error", () => {});
  const append = (lines: readonly string[]): Promise<void> =>
    new Promise((resolve, reject) => {
      process.stdout.write(lines.join(""), (error) => (error ? reject(error) : resolve()));
    });
  return { append, async close() {} };
}
