// The audit log as a file that is set aside when it is full.
import { type FileHandle, mkdir, open } from "node:fs/promises";
import { dirname } from "node:path";
import type { Backups } from "./backups.ts";
import type { Sink } from "./writer.ts";

export class LogFile implements Sink {
  readonly #path: string;
  readonly #mostBytes: number;
  readonly #backups: Backups;
  #handle: FileHandle | undefined;
  #size = 0;
  /** A pipe or a device is never renamed or cut. */
  #isRegular = true;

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
        await this.#write(Buffer.from(fitting));
        await this.#rotate();
        [fitting, bytes] = ["", 0];
      }
      fitting += line;
      bytes += length;
    }
    await this.#write(Buffer.from(fitting));
  }

  async close(): Promise<void> {
    await this.#release();
    await this.#backups.idle();
  }

  async #write(bytes: Buffer): Promise<void> {
    const handle = this.#handle ?? (await this.open());
    let done = 0;
    try {
      while (done < bytes.length) done += (await handle.write(bytes, done)).bytesWritten;
      this.#size += done;
    } catch (thrown) {
      // Half a line would spoil the next one too.
      if (done > 0 && this.#isRegular) await handle.truncate((await handle.stat()).size - done);
      throw thrown;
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
