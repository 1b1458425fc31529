// The audit log as a file that is set aside when it is full.
import { type FileHandle, mkdir, open } from "node:fs/promises";
import { dirname } from "node:path";
import type { Backups } from "./backups.ts";
import type { Sink } from "./writer.ts";

const LINE_BREAK = 0x0a;

export class LogFile implements Sink {
  readonly #path: string;
  readonly #mostBytes: number;
  readonly #backups: Backups;
  #handle: FileHandle | undefined;
  #size = 0;
  /** A pipe or a device is never renamed or cut. */
  #isRegular = true;
  /** The file ends in part of a line that could not be cut off, as when it is append-only. */
  #isTorn = false;

  constructor(path: string, mostBytes: number, backups: Backups) {
    this.#path = path;
    this.#mostBytes = mostBytes;
    this.#backups = backups;
  }

  async open(): Promise<FileHandle> {
    await mkdir(dirname(this.#path), { recursive: true, mode: 0o700 });
    const handle = await open(this.#path, "a", 0o600);
    this.#handle = handle;
    const stats = await handle.stat();
    this.#size = stats.size;
    this.#isRegular = stats.isFile();
    return handle;
  }

  async append(lines: readonly string[]): Promise<void> {
    let fitting = "";
    let bytes = 0;
    for (const line of lines) {
      const length = Buffer.byteLength(line);
      if (this.#isRegular && this.#size + bytes > 0 && this.#size + bytes + length > this.#mostBytes) {
        await this.#write(fitting);
        await this.#rotate();
        [fitting, bytes] = ["", 0];
      }
      fitting += line;
      bytes += length;
    }
    await this.#write(fitting);
  }

  async close(): Promise<void> {
    await this.#release();
    await this.#backups.idle();
  }

  async #write(text: string): Promise<void> {
    const handle = this.#handle ?? (await this.open());
    const bytes = Buffer.from(this.#isTorn ? `\n${text}` : text);
    let done = 0;
    try {
      while (done < bytes.length) done += (await handle.write(bytes, done)).bytesWritten;
      this.#size += done;
      this.#isTorn = false;
    } catch (thrown) {
      if (done > 0 && this.#isRegular) await this.#takeBack(handle, done, bytes[done - 1] === LINE_BREAK);
      throw thrown;
    }
  }

  /** Half a line would spoil the next one too. */
  async #takeBack(handle: FileHandle, bytes: number, endsLine: boolean): Promise<void> {
    try {
      await handle.truncate((await handle.stat()).size - bytes);
    } catch {
      this.#size += bytes;
      this.#isTorn = !endsLine;
    }
  }

  async #rotate(): Promise<void> {
    await this.#release();
    await this.#backups.setAside();
    await this.open();
  }

  async #release(): Promise<void> {
    const handle = this.#handle;
    this.#handle = undefined;
    await handle?.close();
  }
}
