// The audit log file, which is rotated when it is full.
// Upstream: k8s.io/apiserver/plugin/pkg/audit/log/backend.go.
import { type FileHandle, mkdir, open } from "node:fs/promises";
import { dirname } from "node:path";
import type { Backups } from "./backups.ts";
import type { Sink } from "./writer.ts";

const LINE_BREAK = 0x0a;

export class LogFile implements Sink {
  readonly #path: string;
  readonly #maxBytes: number;
  readonly #backups: Backups;
  #handle: FileHandle | undefined;
  #size = 0;
  /** A pipe or a device is never renamed or truncated. */
  #isRegular = true;
  /** The file ends in part of a line that could not be cut off, as when it is append-only. */
  #endsMidLine = false;

  constructor(path: string, maxBytes: number, backups: Backups) {
    this.#path = path;
    this.#maxBytes = maxBytes;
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
      if (this.#isRegular && this.#size + bytes > 0 && this.#size + bytes + length > this.#maxBytes) {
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
    const bytes = Buffer.from(this.#endsMidLine ? `\n${text}` : text);
    let done = 0;
    try {
      while (done < bytes.length) done += (await handle.write(bytes, done)).bytesWritten;
      this.#size += done;
      this.#endsMidLine = false;
    } catch (thrown) {
      if (done > 0 && this.#isRegular) await this.#undoPartialWrite(handle, done, bytes[done - 1] === LINE_BREAK);
      throw thrown;
    }
  }

  /** Half a line would spoil the next one too. */
  async #undoPartialWrite(handle: FileHandle, bytes: number, endsLine: boolean): Promise<void> {
    try {
      await handle.truncate((await handle.stat()).size - bytes);
    } catch {
      this.#size += bytes;
      this.#endsMidLine = !endsLine;
    }
  }

  async #rotate(): Promise<void> {
    await this.#release();
    await this.#backups.rotate();
    await this.open();
  }

  async #release(): Promise<void> {
    const handle = this.#handle;
    this.#handle = undefined;
    await handle?.close();
  }
}
