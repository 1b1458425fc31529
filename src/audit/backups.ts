// Rotated log files, named as upstream names them: `audit.log` becomes `audit-2025-01-31T12-00-00.000.log`.
import { createReadStream } from "node:fs";
import { open, readdir, rename, rm, writeFile } from "node:fs/promises";
import { join, type ParsedPath, parse, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { type Clock, DAY } from "../base/clock.ts";
import type { Log } from "../base/log.ts";
import { messageOf } from "../base/usage-error.ts";

/** 0 sets no limit. */
export interface Retention {
  readonly maxFiles: number;
  readonly maxDays: number;
  readonly compress: boolean;
}

const STAMP = /^(\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d\.\d{3})/;

export class Backups {
  readonly #file: ParsedPath;
  readonly #retention: Retention;
  readonly #clock: Clock;
  readonly #log: Log;
  #tidying = Promise.resolve();
  #lastTime = 0;

  constructor(path: string, retention: Retention, { clock, log }: { clock: Clock; log: Log }) {
    this.#file = parse(resolve(path));
    this.#retention = retention;
    this.#clock = clock;
    this.#log = log;
  }

  /** Renames the log file. It is no error if something else, such as logrotate, has already moved it. */
  async rotate(): Promise<void> {
    this.#lastTime = Math.max(this.#clock.now(), this.#lastTime + 1);
    try {
      await rename(join(this.#file.dir, this.#file.base), this.#pathAt(this.#lastTime));
    } catch (thrown) {
      if ((thrown as NodeJS.ErrnoException).code !== "ENOENT") throw thrown;
    }
    this.tidy();
  }

  /** Removes and compresses in the background, while events go on being written. */
  tidy(): void {
    this.#tidying = this.#tidying
      .then(() => this.#tidy())
      .catch((thrown) => this.#log.error("old audit logs could not be tidied", { error: messageOf(thrown) }));
  }

  idle(): Promise<void> {
    return this.#tidying;
  }

  async #tidy(): Promise<void> {
    const { maxFiles: mostFiles, maxDays: mostDays, compress } = this.#retention;
    if (!mostFiles && !mostDays && !compress) return;
    const paths = new Set((await readdir(this.#file.dir)).map((name) => join(this.#file.dir, name)));
    const times = [...new Set([...paths].flatMap((path) => this.#timeOf(path) ?? []))].sort((a, b) => b - a);
    const oldest = mostDays ? this.#clock.now() - mostDays * DAY : Number.NEGATIVE_INFINITY;
    const kept = times.slice(0, mostFiles || undefined).filter((time) => time >= oldest);
    for (const path of times.slice(kept.length).map((time) => this.#pathAt(time)))
      await Promise.all([rm(path, { force: true }), rm(`${path}.gz`, { force: true })]);
    for (const path of kept.map((time) => this.#pathAt(time))) if (compress && paths.has(path)) await gzip(path);
  }

  #pathAt(time: number): string {
    const { dir, name, ext } = this.#file;
    return join(dir, `${name}-${new Date(time).toISOString().slice(0, -1).replaceAll(":", "-")}${ext}`);
  }

  /** Undefined for every file that is not one of this log's backups. */
  #timeOf(path: string): number | undefined {
    const stamp = STAMP.exec(parse(path).base.slice(this.#file.name.length + 1));
    const time = stamp ? Date.parse(`${stamp[1]}:${stamp[2]}:${stamp[3]}Z`) : Number.NaN;
    if (Number.isNaN(time)) return undefined;
    return [this.#pathAt(time), `${this.#pathAt(time)}.gz`].includes(path) ? time : undefined;
  }
}

/** The original goes last, once its copy is on the disk, so an interrupted compression is simply done again. */
async function gzip(path: string): Promise<void> {
  const copy = await open(`${path}.gz`, "w", 0o600);
  try {
    await pipeline(createReadStream(path), createGzip(), (chunks) => writeFile(copy, chunks));
    await copy.sync();
  } catch (thrown) {
    await rm(`${path}.gz`);
    throw thrown;
  } finally {
    await copy.close();
  }
  await rm(path);
}
