// Keeps the store's file longer than its content. LMDB needs new pages even to delete, and on a full disk it finds
// them there, where no other program can take them.
import { appendFileSync, statSync } from "node:fs";
import { RESERVE_BYTES } from "../journal.ts";
import type { StoreFile } from "./format.ts";
import { listReaders } from "./lock.ts";

/** The file grows by at least this, and its room is measured again when about this much may have been used. */
const STEP_BYTES = 256 * 1024;

interface TreeStatistics {
  readonly treeBranchPageCount: number;
  readonly treeLeafPageCount: number;
  readonly overflowPages: number;
}

interface Statistics extends TreeStatistics {
  readonly pageSize: number;
  readonly lastPageNumber: number;
  readonly free: TreeStatistics;
}

export class Room {
  /** The length of the file at the last look. */
  fileBytes = 0;
  readonly #path: string;
  /** At least this much lies unused at the end of the file. */
  #unused = 0;

  constructor(path: string) {
    this.#path = path;
  }

  /** As `Journal.makeRoom`. No write may be under way. */
  make({ root, commits }: StoreFile, bytes: number): number {
    let room = this.#unused;
    if (room < bytes + RESERVE_BYTES) {
      const statistics = commits.getStats() as Statistics;
      const end = (statistics.lastPageNumber + 1) * statistics.pageSize;
      this.#growTo(end + bytes + RESERVE_BYTES + STEP_BYTES);
      this.#unused = this.fileBytes - end;
      // Freed pages count too, or deleting would never make room. A backup keeps them from being used.
      const isPinned = listReaders(root).some((pid) => pid !== process.pid);
      const used = (pagesOf(statistics) + pagesOf(statistics.free)) * statistics.pageSize;
      room = isPinned ? this.#unused : this.fileBytes - used;
    }
    this.#unused -= bytes;
    return room;
  }

  #growTo(wanted: number): void {
    const { size } = statSync(this.#path);
    try {
      if (size < wanted) appendFileSync(this.#path, Buffer.alloc(wanted + STEP_BYTES - size));
    } catch {
      // The disk is full, and the length of the file tells how much it took.
    }
    this.fileBytes = statSync(this.#path).size;
  }
}

function pagesOf(tree: TreeStatistics): number {
  return tree.treeBranchPageCount + tree.treeLeafPageCount + tree.overflowPages;
}
